"""The todos that came out of another: a plan's parts, follow-ups, second opinions and reverts."""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import QuerySet

from ledger.models import Assignment, Child, Dependency, Dispatch, Entry, Todo
from ledger.queries.shapes import mention_json, title_of
from ledger.wire.fields import Json
from ledger.wire.masking import excerpt, mask

Kind = Child.Kind


def children_of(todo_id: int, kind: Kind) -> QuerySet[Todo]:
    todos = Todo.objects.filter(as_child__parent=todo_id, as_child__kind=kind)
    return todos.select_related("scope", "project").defer("search_text").order_by("id")


def parts_of(todo_id: int) -> QuerySet[Todo]:
    return children_of(todo_id, Kind.PART).exclude(outcome=Todo.Outcome.DROPPED)


def planning_of(dispatch: Dispatch) -> Assignment | None:
    """The request for a plan that its chat works on, also when a reply has invited it back."""
    if dispatch.changes:
        return None
    asked = Assignment.objects.filter(todo=dispatch.todo_id, session=dispatch.session_id)
    newest = asked.order_by("id").last()
    return newest if newest and newest.plan else None


def order_of_parts(todo_id: int) -> dict[int, list[int]]:
    """What each part comes after. A dropped part passes on what it came after itself."""
    dropped = {part.pk for part in children_of(todo_id, Kind.PART) if part.outcome == "dropped"}
    direct: dict[int, set[int]] = defaultdict(set)
    rows = Dependency.objects.filter(
        todo__as_child__parent=todo_id, todo__as_child__kind=Kind.PART
    ).values_list("todo", "predecessor")
    for part, predecessor in rows:
        direct[part].add(predecessor)

    def without_dropped(part: int) -> list[int]:
        found = set(direct[part])
        while gone := found & dropped:
            found = (found - gone).union(*(direct.get(each, ()) for each in gone))
        return sorted(found)

    return {part: without_dropped(part) for part in direct.keys() - dropped}


def outline(todo_id: int) -> str:
    """A plan's parts as a Markdown list."""
    order = order_of_parts(todo_id)
    return "\n".join(
        f"- #{part.pk} {excerpt(title_of(part), 80)}{after_in_words(order.get(part.pk, ()))}"
        for part in parts_of(todo_id)
    )


def after_in_words(predecessors: Iterable[int]) -> str:
    named = ", ".join(f"#{each}" for each in predecessors)
    return f" (after {named})" if named else ""


def reports_of(todos: Iterable[Todo]) -> dict[int, str]:
    """The report with which its worker closed each, masked."""
    closers = [todo.closed_by_id for todo in todos if todo.closed_by_id]
    reports = Entry.objects.filter(dispatch__in=closers, type=Entry.Type.REPORT).order_by("id")
    return {todo_id: mask(body) for todo_id, body in reports.values_list("todo", "body")}


def children_json(todo_id: int) -> list[Json]:
    rows = list(Child.objects.filter(parent=todo_id).select_related("todo").order_by("id"))
    verdicts = reports_of(row.todo for row in rows if row.kind == Kind.SECOND_OPINION)
    return [
        {**mention_json(row.todo), "relation": row.kind, "verdict": verdicts.get(row.todo_id)}
        for row in rows
    ]
