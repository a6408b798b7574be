"""Todos as rows and cards show them, at a fixed number of queries."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from django.db.models import QuerySet

from control.almanac.standing import BLOCKED, OPEN, Standing, standing_of
from ledger.models import ACTIVE_STATES, LIVE_STATES, Assignment, Dispatch, Todo
from ledger.queries import order
from ledger.queries.prepared import prepared
from ledger.queries.queue import waiting_among
from ledger.queries.shapes import title_of
from ledger.queries.todos import matching


class Card(NamedTuple):
    id: int
    title: str
    scope: str
    priority: str
    standing: Standing
    since: datetime
    vendor: str = ""
    host: str = ""
    blocked_by: tuple[int, ...] = ()
    queued: bool = False

    @property
    def can_run(self) -> bool:
        return self.standing in (OPEN, BLOCKED)


def in_stage(stage: str, scope: str | None = None, q: str = "") -> QuerySet[Todo]:
    """A column of the board, or with "active" those that are not done."""
    starting = _starting().values("todo")
    if stage == "starting":
        return matching("active", scope, q).filter(pk__in=starting)
    if stage == "open":
        return matching("open", scope, q, ready=True)
    if stage == "blocked":
        return order.blocked(matching("active", scope, q)).exclude(pk__in=starting)
    return matching("taken" if stage == "working" else stage, scope, q)


def cards_of(todos: Iterable[Todo]) -> list[Card]:
    todos = list(todos)
    ids = [todo.pk for todo in todos if todo.status != Todo.Status.DONE]
    assignments = {row.todo_id: row for row in _starting_among(ids)}
    dispatches = {row.todo_id: row for row in _live_among(ids)}
    cards = [card_of(todo, assignments.get(todo.pk), dispatches.get(todo.pk)) for todo in todos]
    return with_turns(cards)


def _starting() -> QuerySet[Assignment]:
    return Assignment.objects.filter(state__in=ACTIVE_STATES, accepted_at=None)


@prepared
def _starting_among(todo_ids: list[int]) -> QuerySet[Assignment]:
    return _starting().filter(todo__in=todo_ids).select_related("host", "session")


@prepared
def _live_among(todo_ids: list[int]) -> QuerySet[Dispatch]:
    live = Dispatch.objects.filter(todo__in=todo_ids, state__in=LIVE_STATES)
    return live.select_related("session__host")


def with_turns(cards: list[Card]) -> list[Card]:
    """With what each open one comes after, and whether it is queued."""
    ids = {card.id for card in cards if card.standing == OPEN}
    blockers, queued = order.blockers(ids), waiting_among(ids)

    def with_turn(card: Card) -> Card:
        if card.id in blockers:
            card = card._replace(standing=BLOCKED, blocked_by=tuple(blockers[card.id]))
        return card._replace(queued=True) if card.id in queued else card

    return list(map(with_turn, cards))


def card_of(todo: Todo, assignment: Assignment | None, dispatch: Dispatch | None) -> Card:
    since, vendor, host = todo.closed_at or todo.created_at, "", ""
    if dispatch and dispatch.holds:
        session = dispatch.session
        since, vendor, host = session.activity_since, session.vendor, session.host.name
    elif assignment:
        since, vendor, host = assignment.created_at, assignment.vendor, assignment.host.name
    standing = standing_of(todo, assignment, dispatch)
    title = title_of(todo)
    return Card(todo.pk, title, todo.scope.name, todo.priority_name, standing, since, vendor, host)
