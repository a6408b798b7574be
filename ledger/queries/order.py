"""Which todos come after which."""

from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter

from django.db import connection
from django.db.models import Exists, OuterRef, QuerySet

from ledger.models import ACTIVE_STATES, LIVE_STATES, Assignment, Child, Dependency, Dispatch, Todo
from ledger.queries.prepared import prepared

# A todo, and one that it comes after.
Pair = tuple[int, int]

# The dependencies downstream of the new ones, but only if they lead back to one of them.
_SUSPECTS = """
    WITH RECURSIVE downstream(id) AS (
        SELECT todo_id FROM ledger_dependency WHERE id > %s
        UNION
        SELECT todo_id FROM ledger_dependency, downstream WHERE predecessor_id = downstream.id
    )
    SELECT todo_id, predecessor_id FROM ledger_dependency
    WHERE predecessor_id IN (SELECT id FROM downstream) AND EXISTS (
        SELECT 1 FROM ledger_dependency
        WHERE id > %s AND predecessor_id IN (SELECT id FROM downstream)
    )
"""


def cycle_in(pairs: Iterable[Pair]) -> list[int]:
    """A cycle, each todo after the next and the first repeated at the end; or nothing."""
    graph: TopologicalSorter[int] = TopologicalSorter()
    for todo_id, predecessor_id in pairs:
        graph.add(todo_id, predecessor_id)
    try:
        graph.prepare()
    except CycleError as found:
        return list(reversed(found.args[1]))
    return []


def cycle_since(dependency_id: int) -> list[int]:
    """A cycle through any dependency that is newer than this one."""
    with connection.cursor() as cursor:
        cursor.execute(_SUSPECTS, [dependency_id, dependency_id])
        return cycle_in(cursor.fetchall())


def unmet() -> QuerySet[Dependency]:
    """Only a completed predecessor lets its followers start. A dropped one does not."""
    return Dependency.objects.exclude(predecessor__outcome=Todo.Outcome.COMPLETED)


def blocked(todos: QuerySet[Todo]) -> QuerySet[Todo]:
    """It starts from the dependencies and parts, so a ledger without any pays nothing."""
    waiting = unmet().filter(todo__status=Todo.Status.OPEN).values("todo")
    planned = Child.objects.filter(
        kind=Child.Kind.PART, parent__status=Todo.Status.OPEN, parent__closed_by__isnull=False
    )
    return todos.filter(pk__in=waiting.union(planned.values("parent")))


def ready(todos: QuerySet[Todo]) -> QuerySet[Todo]:
    return unclaimed(todos).filter(~Exists(unmet().filter(todo=OuterRef("pk"))))


def unclaimed(todos: QuerySet[Todo]) -> QuerySet[Todo]:
    """Those that are open, have no plan, and are not on their way to a chat."""
    return (
        todos.filter(status=Todo.Status.OPEN, closed_by=None)
        .exclude(pk__in=Assignment.objects.filter(state__in=ACTIVE_STATES).values("todo"))
        .exclude(pk__in=Dispatch.objects.filter(state__in=LIVE_STATES).values("todo"))
    )


def blockers(todo_ids: Iterable[int]) -> dict[int, list[int]]:
    """For each of these todos that is blocked, the predecessors that are not completed."""
    found: dict[int, list[int]] = {}
    for todo_id, predecessor_id in sorted(_unmet_among(list(todo_ids))):
        found.setdefault(todo_id, []).append(predecessor_id)
    return found


@prepared
def _unmet_among(todo_ids: list[int]) -> QuerySet[Dependency, Pair]:
    return unmet().filter(todo__in=todo_ids).values_list("todo", "predecessor")


def predecessors(todo_id: int) -> QuerySet[Todo]:
    return Todo.objects.filter(dependents__todo=todo_id).defer("body", "search_text").order_by("id")


def followers(todo_id: int) -> QuerySet[Todo]:
    todos = Todo.objects.filter(dependencies__predecessor=todo_id)
    return todos.defer("body", "search_text").order_by("id")
