"""Todos as rows and cards show them, at a fixed number of queries."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import QuerySet

from control.workspace.standing import BLOCKED, OPEN, Standing, standing_of
from ledger.models import LIVE_STATES, Assignment, Dispatch, Todo
from ledger.queries import order
from ledger.queries.lookups import starting_assignments
from ledger.queries.queue import waiting_among
from ledger.queries.shapes import title_of
from ledger.queries.todos import page_of
from ledger.wire.fields import Json

BLOCKERS_NAMED = 2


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

    @property
    def turn(self) -> str:
        """Such as "Queued, after #3 #4 +2"."""
        named, more = self.blocked_by[:BLOCKERS_NAMED], len(self.blocked_by) - BLOCKERS_NAMED
        after = " ".join(f"#{todo_id}" for todo_id in named) + (f" +{more}" if more > 0 else "")
        return ", ".join(["queued"] * self.queued + [f"after {after}"] * bool(named)).capitalize()


def _only_starting(todos: QuerySet[Todo]) -> QuerySet[Todo]:
    return todos.filter(pk__in=starting_assignments().values("todo"))


def _only_blocked(todos: QuerySet[Todo]) -> QuerySet[Todo]:
    return order.blocked(todos).exclude(pk__in=starting_assignments().values("todo"))


# Each column of the board, and "active" for all but the last, as the ledger's filters.
STAGE_FILTERS: dict[str, Json] = {
    "active": {},
    "open": {"status": "open", "ready": True},
    "blocked": {"among": _only_blocked},
    "starting": {"among": _only_starting},
    "working": {"status": "taken"},
    "done": {"status": "done"},
}


def in_stage(stage: str, limit: int, **filters: Any) -> tuple[list[Todo], str | None]:
    """A page of todos, and the cursor of the next if there is one."""
    return page_of(limit, **STAGE_FILTERS[stage], **filters)


def cards_of(todos: Iterable[Todo]) -> list[Card]:
    todos = list(todos)
    ids = [todo.pk for todo in todos if todo.status != Todo.Status.DONE]
    starting = starting_assignments().filter(todo__in=ids).select_related("host", "session")
    live = Dispatch.objects.filter(todo__in=ids, state__in=LIVE_STATES)
    assignments = {row.todo_id: row for row in starting}
    dispatches = {row.todo_id: row for row in live.select_related("session__host")}
    cards = [card_of(todo, assignments.get(todo.pk), dispatches.get(todo.pk)) for todo in todos]
    return with_turns(cards)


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
