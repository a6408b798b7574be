"""Filing a todo under another, and shaping a plan's parts."""

from collections.abc import Collection
from typing import Any

from ledger.commands import order, overrides, todos
from ledger.commands.core import Origin, command, record
from ledger.models import Child, Dispatch, Todo
from ledger.queries.children import order_of_parts, parts_of, planning_of
from ledger.queries.order import predecessors, unclaimed
from ledger.queries.queue import queued
from ledger.wire.refusals import Conflict, Refused

MOST_PARTS = 50


@command
def add(origin: Origin, under: Dispatch, kind: Child.Kind, title: str, **fields: Any) -> Todo:
    """In the scope of that dispatch's todo, and in the project where it was worked on."""
    parent, project = under.todo, under.project
    named = project.name if project and not project.archived else None
    todo = todos.add(origin, title, scope=parent.scope.name, project=named, **fields)
    record(origin, "filed", Child.objects.create(todo=todo, parent=parent, kind=kind))
    return todo


@command
def propose(
    origin: Origin, planner: Dispatch, title: str, body: str, after: Collection[int]
) -> Todo:
    parent = planner.todo
    if parts_of(parent.pk).count() >= MOST_PARTS:
        raise Refused(f"A plan has {MOST_PARTS} parts at most. Make them larger.")
    # The parent ends after its parts, so a part that waited for it would wait for ever.
    earlier = set(after) - {parent.pk}
    fields = {"body": body, "priority": parent.priority_name, "after": earlier}
    return add(origin, planner, Child.Kind.PART, title, **fields)


def unstarted_parts(todo_id: int) -> list[Todo]:
    return list(unclaimed(parts_of(todo_id)).exclude(pk__in=queued().values("todo")))


@command
def withdraw(origin: Origin, planner: Dispatch, part_id: int, reason: str) -> None:
    if not (planner.holds and planning_of(planner)):
        raise Conflict("Only a chat that is making a plan can drop one of its parts.")
    drop_parts(origin, planner.todo_id, [part_id], reason)


@command
def drop_parts(origin: Origin, todo_id: int, part_ids: Collection[int], reason: str) -> None:
    unstarted = {part.pk for part in unstarted_parts(todo_id)}
    if others := set(part_ids) - unstarted:
        raise Conflict(
            f"#{min(others)} is not a part of #{todo_id} that has yet to be queued, "
            "so nothing was dropped."
        )
    for part_id in part_ids:
        overrides.close(origin, part_id, reason, dropped=True)


@command
def put_in_order(origin: Origin, todo_id: int, parts: Collection[Todo]) -> None:
    """They wait for what their parent waits for, and not for a part that was dropped."""
    wanted = order_of_parts(todo_id)
    inherited = {each.pk for each in predecessors(todo_id).exclude(as_child__parent=todo_id)}
    for part in parts:
        after = inherited.union(wanted.get(part.pk, ()))
        present = set(part.dependencies.values_list("predecessor", flat=True))
        order.reorder(origin, part, after, present - after)
