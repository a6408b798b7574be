"""Putting todos in order."""

from collections.abc import Collection, Iterable

from django.db import transaction
from django.db.models import Max

from ledger.commands.core import Origin, command, record
from ledger.models import Dependency, Todo
from ledger.queries.lookups import todo_numbered
from ledger.queries.order import Pair, cycle_since
from ledger.wire.refusals import Conflict, Refused

# Of a longer cycle, a message names both ends.
NAMED_IN_A_CYCLE = 20


@command
def link(pairs: Iterable[Pair]) -> None:
    """Put each todo after its predecessor, or none if that makes a cycle. It records no event."""
    rows = [Dependency(todo_id=todo, predecessor_id=predecessor) for todo, predecessor in pairs]
    for row in rows:
        if row.todo_id == row.predecessor_id:
            raise _cycle_refusal([row.todo_id, row.todo_id])
    newest = Dependency.objects.aggregate(id=Max("id"))["id"] or 0
    with transaction.atomic():
        Dependency.objects.bulk_create(rows, ignore_conflicts=True)
        if cycle := cycle_since(newest):
            raise _cycle_refusal(_beginning_with(cycle, {row.todo_id for row in rows}))


def _beginning_with(cycle: list[int], todo_ids: set[int]) -> list[int]:
    start = next(place for place, todo_id in enumerate(cycle) if todo_id in todo_ids)
    return cycle[start:-1] + cycle[: start + 1]


def _cycle_refusal(cycle: list[int]) -> Conflict:
    names = [f"#{todo_id}" for todo_id in cycle]
    if len(names) > NAMED_IN_A_CYCLE + 2:
        end = NAMED_IN_A_CYCLE // 2
        names[end:-end] = [f"{len(names) - NAMED_IN_A_CYCLE:,} others"]
    return Conflict(
        f"That would make a cycle, in which nothing could start: {' after '.join(names)}. "
        "Nothing was saved. Remove one of those dependencies first.",
        cycle=cycle,
    )


@command
def reorder(
    origin: Origin, todo: Todo, after: Collection[int] = (), not_after: Collection[int] = ()
) -> None:
    """Add and remove predecessors. Those not named stay."""
    if both := set(after) & set(not_after):
        raise Refused(f"#{todo.pk} cannot be both after and not after #{min(both)}.")
    _require_todos({*after, *not_after})
    present = set(todo.dependencies.values_list("predecessor", flat=True))
    added, removed = sorted(set(after) - present), sorted(present.intersection(not_after))
    if added or removed:
        todo.dependencies.filter(predecessor__in=removed).delete()
        link((todo.pk, predecessor_id) for predecessor_id in added)
        record(origin, "ordered", todo, after=added, not_after=removed)


def _require_todos(todo_ids: set[int]) -> None:
    known = Todo.objects.filter(pk__in=todo_ids).values_list("pk", flat=True)
    if missing := todo_ids.difference(known):
        todo_numbered(min(missing))
