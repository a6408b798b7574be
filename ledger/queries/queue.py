"""The queue's rows."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from ledger.models import (
    LIVE_STATES,
    PENDING_STATES,
    QUEUED_STATES,
    UNSETTLED_STATES,
    Dispatch,
    Message,
    Queue,
    QueueEntry,
    Session,
    Shelf,
)
from ledger.queries.lookups import bindings_in
from ledger.queries.prepared import prepared
from ledger.wire.refusals import NotFound

# For dispatches: the worker has given up its place, or is invited back and has none yet.
ON_STANDBY = Q(state__in=LIVE_STATES, standby__isnull=False)
# For dispatches: the chat's turn is over, and no dialog is open.
AT_REST = Q(session__episode_activity__in=[Session.Activity.IDLE, Session.Activity.STOPPED]) | Q(
    session__episode_activity=Session.Activity.NEEDS_INPUT, session__asks_in_words=True
)


def the_queue() -> Queue:
    return Queue.objects.first() or Queue(pk=1)


def entries() -> QuerySet[QueueEntry]:
    """In the order in which they get a place: by priority, and then as queued or moved."""
    rows = QueueEntry.objects.select_related("todo", "project", "host", "assignment__host")
    rows = rows.defer("todo__body", "todo__search_text")
    return rows.order_by("-todo__priority", "position", "id")


def waiting() -> QuerySet[QueueEntry]:
    return entries().filter(state=QueueEntry.State.WAITING)


@prepared
def waiting_among(todo_ids: list[int]) -> QuerySet[QueueEntry, tuple[int, int]]:
    """Each todo that waits, with its entry."""
    rows = QueueEntry.objects.filter(state=QueueEntry.State.WAITING, todo__in=todo_ids)
    return rows.values_list("todo", "id")


def queued() -> QuerySet[QueueEntry]:
    return entries().filter(state__in=QUEUED_STATES)


@prepared
def queued_for(todo_id: int) -> QuerySet[QueueEntry]:
    return queued().filter(todo=todo_id)


def entry_numbered(entry_id: int) -> QueueEntry:
    if not (entry := entries().filter(pk=entry_id).first()):
        raise NotFound(f"There is no queue entry {entry_id}. List the queue to find its number.")
    return entry


def on_standby() -> QuerySet[Dispatch]:
    return Dispatch.objects.filter(ON_STANDBY)


def queue_has_workers() -> bool:
    """Whether a todo that the queue started is under way, in its first round or a later one."""
    live = Dispatch.objects.filter(state__in=LIVE_STATES).values("todo")
    started = QueueEntry.objects.exclude(assignment=None)
    return (
        started.filter(state=QueueEntry.State.STARTED).exists()
        or started.filter(todo__in=live).exists()
    )


def pending_messages() -> QuerySet[Message]:
    """A subquery, for dispatches."""
    return Message.objects.filter(dispatch=OuterRef("pk"), state__in=PENDING_STATES)


def resting() -> QuerySet[Dispatch]:
    """The workers that have a place, do nothing, and have no message to come."""
    placed = Dispatch.objects.filter(state=Dispatch.State.ACCEPTED, standby=None)
    return placed.filter(AT_REST, ~Exists(pending_messages()))


def at_work_beside(dispatch: Dispatch) -> QuerySet[Dispatch]:
    """The other workers that may be changing its checkout now."""
    there = bindings_in(dispatch.session.host_id, dispatch.folder)
    return there.filter(changes=True, standby=None).exclude(pk=dispatch.pk)


def unsettled_shelves() -> QuerySet[Shelf]:
    """Each has its checkout, so that nothing else starts there."""
    return Shelf.objects.filter(state__in=UNSETTLED_STATES).order_by("id")


def rate_limited() -> QuerySet[Session]:
    """The chats that have work, and stand at a rate limit."""
    return Session.objects.filter(
        watched=True,
        activity=Session.Activity.ERROR,
        rate_limited=True,
        gone=False,
        stopped_by_owner=False,
        stop_due_at=None,
    )
