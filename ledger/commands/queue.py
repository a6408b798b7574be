"""Putting todos in the queue, steering it, and following what it has started."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet

from ledger import clock
from ledger.commands import assignments, todos
from ledger.commands.assignments import Plan
from ledger.commands.core import COOP, Origin, command, record, update
from ledger.commands.notifications import notify
from ledger.commands.queue_entries import move, withdraw_notices
from ledger.models import (
    ACTIVE_STATES,
    QUEUED_STATES,
    Assignment,
    Dispatch,
    Host,
    Limit,
    Notification,
    Project,
    QueueEntry,
    RateLimit,
    Todo,
)
from ledger.models.queue import Look
from ledger.queries.lookups import todo_numbered
from ledger.queries.order import unclaimed, unmet
from ledger.queries.queue import queued, the_queue, waiting
from ledger.wire.fields import storable
from ledger.wire.refusals import Conflict, Refused

State = QueueEntry.State


class Obstacle(NamedTuple):
    """What a look at an entry's checkout found in the way."""

    text: str
    needs_owner: bool
    predecessor_id: int | None = None
    holds_all_changes: bool = False  # and not just this entry, or this predecessor's followers


@contextmanager
def naming(todo_id: int, selection: Collection[int]) -> Iterator[None]:
    """Of several todos, a refusal names the one that it is for."""
    try:
        yield
    except Refused as refusal:
        if len(selection) == 1:
            raise
        message = f"Nothing was queued, because of #{todo_id}. {refusal.message}"
        raise type(refusal)(message, todo_id=todo_id) from None


@command
def enqueue(
    origin: Origin, plans: Mapping[int, Plan], at: datetime | None = None
) -> list[QueueEntry]:
    """Each todo with its plan, in that order. All of them or none."""
    free = unclaimed(Todo.objects.filter(pk__in=plans)).exclude(pk__in=queued().values("todo"))
    for todo_id in sorted(plans.keys() - set(free.values_list("pk", flat=True))):
        with naming(todo_id, plans):
            _make_room(todo_id)
    QueueEntry.objects.bulk_create(
        entry_for(todo_id, plan, created_at=clock.now(), source=origin.source, not_before=at)
        for todo_id, plan in plans.items()
    )
    entries = list(waiting().filter(todo__in=plans).order_by("id"))
    for entry in entries:
        record(origin, "added", entry)
    return entries


def entry_for(todo_id: int, plan: Plan, **more: Any) -> QueueEntry:
    """It is not saved."""
    place = {name: getattr(plan, name) for name in ("project", "host", "any_host", "any_vendor")}
    return QueueEntry(todo_id=todo_id, **plan.options._asdict(), **place, **more)


def _make_room(todo_id: int) -> None:
    todo = todo_numbered(todo_id)
    assignments.require_free(todo)
    if earlier := todo.queue_entries.filter(state__in=QUEUED_STATES).first():
        if not earlier.assignment:
            raise Conflict(
                f"#{todo_id} is already in the queue. To run it another way, cancel its entry "
                f"first: `coop queue cancel {todo_id}`."
            )
        _conclude(earlier, earlier.assignment)


@command
def start(entry: QueueEntry, plan: Plan) -> Assignment:
    """The assignment is stamped with the source of the request that queued it."""
    message = dict(entry.source)
    origin = Origin(message.pop("actor"), message.pop("surface"), message)
    assignment = assignments.prepare(origin, entry.todo_id, plan, by_hand=False)
    move(COOP, entry, State.STARTED, assignment=assignment)
    return assignment


@command
def note_look(
    entry_id: int, host: Host, folder: str, obstacle: Obstacle | None, seconds: float
) -> None:
    """What one look finds, or no longer finds, is true of all that wait there for the same."""
    if not (entry := waiting().filter(pk=entry_id).first()):
        return
    text, before = storable(obstacle.text) if obstacle else "", entry.text_in(host.name, folder)
    if text != before:
        record(COOP, "obstructed" if obstacle else "unobstructed", entry)
    elif not obstacle:
        return
    rows = QueueEntry.objects.filter(state=State.WAITING, project=entry.project)
    rows = rows.filter(Q(host=host) | Q(any_host=True))
    alike, changed = _held_alike(rows, obstacle) if obstacle else set(), []
    until = clock.after(seconds).timestamp()
    for each in rows.only("obstacles"):
        known = each.text_in(host.name, folder)
        # One that lacks two things keeps to one cause, or each look would tell the owner anew.
        if obstacle and (each == entry or (each.pk in alike and known in ("", before, text))):
            each.note(host.name, folder, Look(text, obstacle.needs_owner, until))
        elif known and known == before != text:
            each.note(host.name, folder, None)
        else:
            continue
        changed.append(each)
    _save_obstacles(changed)


def _held_alike(rows: QuerySet[QueueEntry], obstacle: Obstacle) -> set[int]:
    alike = Q(changes=True) if obstacle.holds_all_changes else Q(pk__in=[])
    if obstacle.predecessor_id:
        blocked = unmet().filter(todo__in=rows.values("todo")).values("todo")
        alike |= Q(todo__dependencies__predecessor=obstacle.predecessor_id) & ~Q(todo__in=blocked)
    return set(rows.filter(alike, paused=False).values_list("pk", flat=True))


def _save_obstacles(entries: Iterable[QueueEntry]) -> None:
    """With one statement for all that have the same."""
    same = defaultdict(list)
    for entry in entries:
        same[json.dumps(entry.obstacles, sort_keys=True)].append(entry.pk)
    for obstacles, entry_ids in same.items():
        QueueEntry.objects.filter(pk__in=entry_ids).update(obstacles=json.loads(obstacles))


@command
def hold_back(assignment_id: int, obstacle: Obstacle, seconds: float) -> None:
    """Its checkout is not fit to start in. An entry waits again, and a run by hand fails."""
    if not (entry := queued().filter(assignment=assignment_id).first()):
        assignments.fail(assignment_id, obstacle.text, expected=Assignment.State.PREPARED)
    elif (held := entry.assignment) and held.state == Assignment.State.PREPARED:
        assignments.cancel(COOP, assignment_id, obstacle.text)
        move(COOP, entry, State.WAITING, assignment=None)
        note_look(entry.pk, held.host, held.folder, obstacle, seconds)


def follow_up() -> None:
    """End each started entry whose assignment has ended."""
    over = queued().filter(state=State.STARTED).exclude(assignment__state__in=ACTIVE_STATES)
    for entry_id in over.order_by("assignment__ended_at").values_list("pk", flat=True):
        _follow_up(entry_id)


@command
def _follow_up(entry_id: int) -> None:
    entry = queued().filter(pk=entry_id).first()
    if not (entry and entry.assignment):
        return
    ended = entry.assignment
    if _came_to_nothing(ended) and (_was_only_unlucky(ended) or _pass_over(entry, ended)):
        move(COOP, entry, State.WAITING, assignment=None)
    else:
        _conclude(entry, ended)


def _came_to_nothing(assignment: Assignment) -> bool:
    todo = assignment.todo
    untouched = (
        todo.status == Todo.Status.OPEN
        and not todo.assignments.filter(pk__gt=assignment.pk).exists()
        and not todo.dispatches.filter(ended_at=None).exists()
    )
    return untouched and assignment.state in (Assignment.State.FAILED, Assignment.State.EXPIRED)


def _was_only_unlucky(assignment: Assignment) -> bool:
    """Its host left, or a rate limit came, before a chat could accept."""
    limit = RateLimit.objects.filter(vendor=assignment.vendor).first()
    return not assignment.host.reachable or bool(limit and assignment.session_id in limit.stalled)


def _pass_over(entry: QueueEntry, assignment: Assignment) -> bool:
    """Whether it tries another checkout or vendor. It has none left once it is back at this."""
    since = entry.todo.assignments.filter(created_at__gte=entry.created_at, passed_over=True)
    same = since.filter(host=assignment.host_id, folder=assignment.folder, vendor=assignment.vendor)
    had_a_choice = entry.any_vendor or assignment.chosen_because
    if had_a_choice and not assignment.session_id and not same.exists():
        update(assignment, passed_over=True)
    return assignment.passed_over


def _conclude(entry: QueueEntry, assignment: Assignment) -> None:
    if assignment.state in (
        Assignment.State.FAILED,
        Assignment.State.EXPIRED,
        Assignment.State.DECLINED,
    ):
        state = State.FAILED
    elif assignment.state == Assignment.State.RESOLVED and (
        assignment.dispatch.state == Dispatch.State.RESOLVED
        or entry.todo.outcome == Todo.Outcome.COMPLETED
    ):
        state = State.COMPLETED
    else:
        state = State.CANCELLED
    move(COOP, entry, state, reason=assignment.reason)


def _waiting_for(todo_ids: Collection[int]) -> list[QueueEntry]:
    found = {entry.todo_id: entry for entry in queued().filter(todo__in=todo_ids)}
    for todo_id in todo_ids:
        if not (entry := found.get(todo_id)):
            raise Conflict(f"#{todo_numbered(todo_id).pk} is not in the queue.")
        if entry.state == State.STARTED:
            raise Conflict(f"#{todo_id} has already started. Stop, steal or close the todo.")
    return list(found.values())


@command
def cancel(origin: Origin, todo_ids: Collection[int] | None) -> list[QueueEntry]:
    """With None, every entry that waits. The todos stay open."""
    chosen = list(waiting()) if todo_ids is None else _waiting_for(todo_ids)
    for entry in chosen:
        move(origin, entry, State.CANCELLED, reason=f"Cancelled by {origin.actor}.")
    return chosen


@command
def move_before(origin: Origin, todo_id: int, other_id: int) -> None:
    """Priority goes first in the order, so the todo takes that of the other."""
    if todo_id == other_id:
        raise Refused(f"#{todo_id} cannot go before itself. Name another todo that waits.")
    [entry], [other] = _waiting_for([todo_id]), _waiting_for([other_id])
    if entry.todo.priority != other.todo.priority:
        todos.edit(origin, todo_id, priority=other.todo.priority_name)
    line = list(waiting().filter(todo__priority=other.todo.priority).exclude(pk=entry.pk))
    ahead = [*line[: line.index(other)], entry]
    for position, each in enumerate(ahead, other.position - len(ahead)):
        each.position = position
    QueueEntry.objects.bulk_update(ahead, ["position"])
    record(origin, "moved", entry, before=other_id)


@command
def set_paused(origin: Origin, todo_ids: Collection[int], paused: bool) -> None:
    for entry in _waiting_for(todo_ids):
        if entry.paused != paused:
            update(entry, paused=paused)
            record(origin, "paused" if paused else "resumed", entry)


@command
def pause(origin: Origin, reason: str, tell_owner: bool = False) -> None:
    """Nothing more starts. Workers that have started go on."""
    queue = the_queue()
    if queue.paused:
        return
    queue.paused = reason
    queue.save()
    event = record(origin, "paused", queue, reason=reason)
    if tell_owner and (last := waiting().last()):
        text = (
            f"The queue is paused, with {waiting().count()} waiting. {reason}\n\n"
            "`coop queue resume` goes on."
        )
        notify(event, Notification.Type.FAILURE, last.todo, last.host, text)


@command
def resume(origin: Origin) -> None:
    """It also tries again at once whatever waits for a rate limit or for another look."""
    queue, now = the_queue(), clock.now()
    queue.paused, queue.resumed_at = "", now
    queue.save()
    withdraw_notices(queue)
    RateLimit.objects.filter(nudged_at=None).update(retry_at=now)
    obstructed = list(QueueEntry.objects.filter(state=State.WAITING).exclude(obstacles={}))
    for entry in obstructed:
        entry.obstacles = {key: {**look, "until": 0} for key, look in entry.obstacles.items()}
    _save_obstacles(obstructed)
    record(origin, "resumed", queue)


@command
def set_limit(origin: Origin, place: Host | Project, **numbers: int | None) -> None:
    """A number of None goes back to the default."""
    where: dict[str, Any] = {str(place._meta.model_name): place}
    limit, _ = Limit.objects.update_or_create(numbers, **where)
    record(origin, "set", limit, **numbers)
