"""Listing and showing todos."""

from datetime import UTC, datetime, timedelta

from django.db.models import Q, QuerySet

from ledger.models import (
    ACTIVE_STATES,
    LIVE_STATES,
    Assignment,
    Dispatch,
    Entry,
    Scope,
    Todo,
)
from ledger.queries import order, shapes
from ledger.queries.lookups import assignments, todo_numbered
from ledger.queries.queue import waiting_among
from ledger.search.words import holding
from ledger.wire.fields import Json, fold
from ledger.wire.refusals import Refused

PAGE = 40
THREAD_TAIL = 20
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)


def matching(
    status: str = "active", scope: str | None = None, q: str = "", ready: bool = False
) -> QuerySet[Todo]:
    """Unfinished todos by priority and then newest first; done ones by closing time."""
    todos = Todo.objects.select_related("scope", "project").defer("body", "search_text")
    if status == "done":
        todos = todos.filter(closed_at__isnull=False).order_by("-closed_at", "-id")
    else:
        todos = todos.filter(closed_at__isnull=True).order_by("-priority", "-id")
        if status != "active":
            todos = todos.filter(status=status)
    scope_id = None
    if scope:
        scope_id = (
            Scope.objects.filter(folded_name=fold(scope)).values_list("pk", flat=True).first()
        )
        todos = todos.filter(scope=scope_id) if scope_id else todos.none()
    if q:
        statuses = ("open", "taken") if status == "active" else (status,)
        todos = todos.filter(holding(q, statuses, scope_id))
    return order.ready(todos) if ready else todos


def page_of(todos: QuerySet[Todo], cursor: str | None, limit: int) -> tuple[list[Todo], str | None]:
    """One page of what `matching` gave, and the cursor of the next if there is one."""
    if cursor:
        todos = todos.filter(_after(cursor))
    found = list(todos[: limit + 1])
    if len(found) <= limit:
        return found, None
    last = found[limit - 1]
    rank = f"t{(last.closed_at - _EPOCH) // _TICK}" if last.closed_at else f"p{last.priority}"
    return found[:limit], f"{rank}.{last.pk}"


def _after(cursor: str) -> Q:
    try:
        number, last_id = map(int, cursor[1:].split("."))
        column, rank = {
            "t": ("closed_at", _EPOCH + number * _TICK),
            "p": ("priority", number),
        }[cursor[0]]
    except (ValueError, KeyError, OverflowError):
        raise Refused("cursor must be the `next` of an earlier page.") from None
    return Q(**{f"{column}__lte": rank}) & (Q(**{f"{column}__lt": rank}) | Q(id__lt=last_id))


def listing(todos: QuerySet[Todo], cursor: str | None = None, limit: int = PAGE) -> Json:
    page, next_cursor = page_of(todos, cursor, limit)
    items = {
        todo.pk: {**shapes.todo_json(todo, with_body=False), "runtime": None, "starting": False}
        for todo in page
    }
    for dispatch in Dispatch.objects.filter(
        state__in=LIVE_STATES, todo_id__in=items
    ).select_related("session"):
        items[dispatch.todo_id]["runtime"] = shapes.runtime_json(dispatch.session)
    starting = Assignment.objects.filter(state__in=ACTIVE_STATES, accepted_at=None)
    for todo_id in items.keys() & starting.values_list("todo_id", flat=True):
        items[todo_id]["starting"] = True
    blockers, queued = order.blockers(items), waiting_among(items)
    for todo_id, item in items.items():
        item |= {"blocked_by": blockers.get(todo_id, []), "queued": todo_id in queued}
    return {"items": list(items.values()), "more": bool(next_cursor), "next": next_cursor}


def worker_dispatch(todo_id: int) -> Dispatch | None:
    """The live dispatch, or else the last that was accepted."""
    rows = Dispatch.objects.filter(Q(ended_at=None) | Q(accepted_at__isnull=False), todo_id=todo_id)
    return rows.select_related("session__host", "obligation").order_by("-id").first()


def detail(todo_id: int) -> Json:
    todo = todo_numbered(todo_id)
    assignment = assignments().filter(todo_id=todo_id).order_by("-id").first()
    dispatch = worker_dispatch(todo_id)
    session = dispatch.session if dispatch else None
    if assignment and assignment.is_active and assignment.session:
        session = assignment.session
    owed = dispatch.obligation if dispatch and dispatch.holds else None
    newest = Entry.objects.filter(todo_id=todo_id).order_by("-id")[:THREAD_TAIL]
    return {
        "todo": shapes.todo_json(todo),
        "assignment": shapes.assignment_json(assignment) if assignment else None,
        "session": shapes.session_json(session) if session else None,
        "obligation": shapes.obligation_json(owed) if owed else None,
        "thread": [shapes.entry_json(entry) for entry in reversed(newest)],
        "after": [shapes.mention_json(each) for each in order.predecessors(todo_id)[:PAGE]],
        "before": [shapes.mention_json(each) for each in order.followers(todo_id)[:PAGE]],
    }
