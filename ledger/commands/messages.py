"""What chats have to be told, and how far each message has got."""

from datetime import datetime
from typing import Any

from django.db.models import F, QuerySet

from ledger import clock
from ledger.commands.core import COOP, command, record, update
from ledger.models import PENDING_STATES, Dispatch, Entry, Message, Session

SHOWN = "It was shown in an answer."


def queue(session: Session, kind: Message.Kind, todo_id: int, **about: Any) -> Message:
    now = clock.now()
    message = Message.objects.create(
        session=session, kind=kind, todo_id=todo_id, created_at=now, due_at=now, **about
    )
    record(COOP, "queued", message, about=kind.value)
    return message


def tell(dispatch: Dispatch, kind: Message.Kind, **about: Any) -> Message | None:
    """Queue a message for a dispatch's chat, unless that is gone or was stopped on purpose."""
    if not dispatch.session.can_be_reached:
        return None
    return queue(dispatch.session, kind, dispatch.todo_id, dispatch=dispatch, **about)


@command
def prompt(dispatch: Dispatch, words: str) -> Message | None:
    """Ask a chat to act, waking it if need be."""
    return tell(dispatch, Message.Kind.PROMPT, detail=words)


def pending(message_id: int) -> Message | None:
    rows = Message.objects.select_related("session__host", "dispatch", "todo")
    return rows.filter(pk=message_id, state__in=PENDING_STATES).first()


@command
def claim_for_sending(message: Message) -> bool:
    """Committed before the message leaves, so that a crash reads as "perhaps sent"."""
    claimed = Message.objects.filter(
        pk=message.pk, state__in=PENDING_STATES, attempts=message.attempts
    ).update(state=Message.State.SENT, attempts=F("attempts") + 1, sent_at=clock.now())
    if claimed:
        record(COOP, "sent", message)
    return bool(claimed)


@command
def look_again(messages: QuerySet[Message], due_at: datetime, problem: str) -> None:
    messages.update(due_at=due_at, problem=problem)


@command
def mark_delivered(message_id: int) -> None:
    if not (message := pending(message_id)):
        return
    update(message, state=Message.State.DELIVERED, problem="")
    Entry.objects.filter(pk=message.entry_id or 0, delivered_at=None).update(
        delivered_at=clock.now()
    )
    if dispatch := message.dispatch:
        _advance_revision(dispatch)
    record(COOP, "delivered", message)


def _advance_revision(dispatch: Dispatch) -> None:
    """A revision counts as seen only when every one before it has been."""
    delivered = dispatch.messages.filter(
        state=Message.State.DELIVERED, revision__gt=dispatch.revision
    )
    revision = dispatch.revision
    for conveyed in delivered.order_by("revision").values_list("revision", flat=True):
        if conveyed <= max(revision, dispatch.shown_revision) + 1:
            revision = conveyed
    update(dispatch, revision=revision)


def mark_shown(dispatch: Dispatch) -> None:
    """The chat is being shown the todo as it stands, so what has not left need not be sent."""
    todo = dispatch.todo
    unsent = dispatch.messages.filter(state=Message.State.QUEUED, revision__gt=0)
    unsent.update(state=Message.State.DROPPED, problem=SHOWN)
    todo.thread.filter(type=Entry.Type.REPLY, delivered_at=None).update(delivered_at=clock.now())
    update(dispatch, shown_revision=todo.revision)


def doubt_shown(dispatch: Dispatch) -> None:
    """The answer that showed the news may have been lost, so its messages leave after all."""
    if dispatch.session.can_be_reached:
        for message in dispatch.messages.filter(problem=SHOWN, revision__gt=dispatch.revision):
            update(message, state=Message.State.QUEUED, problem="")
            record(COOP, "queued", message, about=message.kind)
    unseen = dispatch.todo.thread.filter(type=Entry.Type.REPLY, revision__gt=dispatch.revision)
    unseen.exclude(message__state=Message.State.DELIVERED).update(delivered_at=None)
    update(dispatch, shown_revision=min(dispatch.shown_revision, dispatch.revision))


@command
def drop(messages: QuerySet[Message], why: str) -> None:
    for message in messages.filter(state__in=PENDING_STATES):
        update(message, state=Message.State.DROPPED, problem=why)
        record(COOP, "dropped", message, why=why)
