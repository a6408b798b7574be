"""Todos as rows and cards show them, at a fixed number of queries."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import QuerySet

from ledger.models import Dispatch, Todo
from ledger.queries import order
from ledger.queries.lookups import starting_assignments
from ledger.queries.matches import lines_for
from ledger.queries.shapes import title_of
from ledger.queries.standing import Facts, Standing, derive, facts_of
from ledger.queries.todos import page_of
from ledger.wire.fields import Json

BLOCKERS_NAMED = 2


class Card(NamedTuple):
    id: int
    title: str
    scope: str
    priority: str
    standing: Standing
    vendor: str
    host: str
    blocked_by: tuple[int, ...]
    queued: bool
    # The line that a search found.
    match: str = ""

    @property
    def since(self) -> datetime:
        return self.standing.since

    @property
    def turn(self) -> str:
        """Such as "Queued, after #3 #4 +2"."""
        named, more = self.blocked_by[:BLOCKERS_NAMED], len(self.blocked_by) - BLOCKERS_NAMED
        after = " ".join(f"#{todo_id}" for todo_id in named) + (f" +{more}" if more > 0 else "")
        return ", ".join(["queued"] * self.queued + [f"after {after}"] * bool(named)).capitalize()


def _on_their_way() -> QuerySet[Any]:
    invited = Dispatch.objects.filter(state=Dispatch.State.INVITED)
    return starting_assignments().values("todo").union(invited.values("todo"))


def _only_starting(todos: QuerySet[Todo]) -> QuerySet[Todo]:
    return todos.filter(pk__in=_on_their_way())


def _only_blocked(todos: QuerySet[Todo]) -> QuerySet[Todo]:
    return order.blocked(todos).exclude(pk__in=_on_their_way())


# Each column of the board, "active" for all but done, and "any", as the ledger's filters.
STAGE_FILTERS: dict[str, Json] = {
    "active": {},
    "open": {"status": "open", "ready": True},
    "blocked": {"among": _only_blocked},
    "starting": {"among": _only_starting},
    "working": {"status": "taken"},
    "done": {"status": "done"},
    "any": {"status": "any"},
}


def in_stage(stage: str, limit: int, **filters: Any) -> tuple[list[Todo], str | None]:
    """A page of todos, and the cursor of the next if there is one."""
    return page_of(limit, **STAGE_FILTERS[stage], **filters)


def cards_of(todos: Iterable[Todo], q: str = "") -> list[Card]:
    found = facts_of(todos)
    lines = lines_for((facts.todo for facts in found.values()), q)
    return [card_of(facts)._replace(match=lines.get(pk, "")) for pk, facts in found.items()]


def card_of(facts: Facts) -> Card:
    todo, place = facts.todo, facts.session or facts.starting
    is_under_way = todo.status != Todo.Status.DONE
    return Card(
        todo.pk,
        title_of(todo),
        todo.scope.name,
        todo.priority_name,
        derive(facts),
        *((place.vendor, place.host.name) if place and is_under_way else ("", "")),
        facts.blocked_by,
        facts.queue_entry is not None,
    )
