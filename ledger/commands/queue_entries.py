"""How a queue entry stops waiting."""

from typing import Any

from ledger import clock
from ledger.commands.core import Origin, record, update
from ledger.commands.notifications import mark_passed
from ledger.models import Notification, Queue, QueueEntry
from ledger.queries.queue import queued_for

State = QueueEntry.State


def move(origin: Origin, entry: QueueEntry, state: State, **values: Any) -> None:
    if entry.told:
        withdraw_notices(entry)
    if state not in (State.WAITING, State.STARTED):
        values["ended_at"] = clock.now()
    update(entry, state=state.value, told="", obstacles={}, **values)
    record(origin, state.value, entry)


def withdraw_notices(subject: QueueEntry | Queue) -> None:
    """What the owner was told of it no longer holds."""
    about = {"event__table": subject._meta.model_name, "event__row": subject.pk}
    mark_passed(Notification.objects.filter(type=Notification.Type.FAILURE, **about))


def leave_queue(origin: Origin, todo_id: int, reason: str) -> None:
    """The todo has been dealt with in another way, so its entry no longer waits."""
    for entry in queued_for(todo_id):
        if entry.state == State.WAITING:
            move(origin, entry, State.CANCELLED, reason=reason)
