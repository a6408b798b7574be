"""What follows when a message does not reach its chat."""

from ledger.commands import assignments, invitations, messages
from ledger.commands.core import COOP, command, record, update
from ledger.commands.notifications import notify
from ledger.models import Message, Notification


@command
def report_late(message_id: int, why: str) -> None:
    """Tell the owner, once, that words of his have not reached the chat yet."""
    message = messages.pending(message_id)
    if message and not message.reported_late:
        update(message, reported_late=True)
        _tell_owner(message, f"has not reached the worker yet. {why} Coop keeps trying.")


@command
def give_up(message_id: int, why: str) -> None:
    if not (message := messages.pending(message_id)):
        return
    messages.drop(Message.objects.filter(pk=message_id), why)
    if message.kind == Message.Kind.SET_UP and message.assignment_id:
        assignments.expire(message.assignment_id, f"{why} Run the todo with another chat.")
    elif message.kind == Message.Kind.INVITATION and message.dispatch_id:
        invitations.lapse(message.dispatch_id, why)
    elif message.revision:
        _tell_owner(message, f"is in the thread, but did not reach the worker. {why}")


def _tell_owner(message: Message, fate: str) -> None:
    what = "edit" if message.kind == Message.Kind.EDIT else "reply"
    event = record(COOP, "undelivered", message)
    notify(
        event, Notification.Type.FAILURE, message.todo, message.session.host, f"Your {what} {fate}"
    )
