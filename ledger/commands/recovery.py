"""Making a ledger from the past safe to run."""

from ledger import numbering
from ledger.commands import assignments, invitations, messages, queue
from ledger.commands.core import COOP, command
from ledger.models import (
    ACTIVE_STATES,
    Assignment,
    Dispatch,
    Message,
    Notification,
    Outbox,
    Session,
    Todo,
)

RESTORED = "The ledger was restored from a backup."


@command
def after_restore(highest_todo_id: int) -> None:
    """Whatever the backup was about to do may have been done since, so none of it is done again."""
    for assignment in Assignment.objects.filter(state__in=ACTIVE_STATES, accepted_at=None):
        assignments.cancel(COOP, assignment.pk, f"{RESTORED} Run the todo again if it is not done.")
    for dispatch in Dispatch.objects.filter(state=Dispatch.State.INVITED):
        invitations.withdraw(COOP, dispatch, RESTORED)
    messages.drop(Message.objects.all(), RESTORED)
    if newest := Notification.objects.order_by("id").last():
        Outbox.objects.update(handled_to=newest.pk, attempts=0)
    # A chat that was only starting then may be deep in its work by now.
    Assignment.objects.filter(searching=True).update(searching=False)
    Session.objects.exclude(stop_due_at=None).update(stop_due_at=None)
    queue.pause(COOP, f"{RESTORED} Cancel the entries that have run since.", tell_owner=True)
    numbering.skip_past(Todo._meta.db_table, highest_todo_id)
