"""Listing and showing todos."""

import re
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

from django.db.models import F, Q, QuerySet, Value
from django.db.models.lookups import Exact

from ledger.models import (
    Dispatch,
    Entry,
    Project,
    Scope,
    Todo,
)
from ledger.queries import answers, order, shapes
from ledger.queries.lookups import (
    find_named,
    named,
    newest_assignment,
    todo_numbered,
)
from ledger.queries.matches import lines_for
from ledger.queries.prepared import prepared
from ledger.queries.standing import Facts, derive, facts_of, former_chats, standing_of
from ledger.search import words
from ledger.wire.fields import Json
from ledger.wire.operations.declaration import PAGE as PAGE
from ledger.wire.refusals import Refused

THREAD_TAIL = 20
MOST_COUNTED = 100
_NUMBER = re.compile(r"#?([0-9]{1,9})")
# The cursor of a page that held only the todo whose number was sought.
_AFTER_NUMBERED = "n"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)

# It shapes a prepared query, so it is a module's own function.
Narrowing = Callable[[QuerySet[Todo]], QuerySet[Todo]]


def matching(status: str = "active", **filters: Any) -> QuerySet[Todo]:
    """Unfinished todos by priority and then newest first; done ones by closing time."""
    values, shape = _question(status, **filters)
    return _matching(*map(Value, values), **shape)


def _question(
    status: str = "active",
    scope: str | None = None,
    q: str = "",
    ready: bool = False,
    among: Narrowing | None = None,
    project: str | None = None,
) -> tuple[list[Any], Json]:
    """The arguments of `_matching`: its values, and what shapes it.

    `among` leaves so few todos that reading them is quicker than asking the index.
    """
    scope_id = known.pk if scope and (known := find_named(Scope, scope)) else 0
    are_few = bool(among) or status == Todo.Status.TAKEN
    reach, search = words.scan_for(q) if are_few else words.look_up(q, status, scope_id)
    shape = {"status": status, "in_scope": bool(scope), "are_few": are_few, "reach": reach}
    shape["in_project"] = bool(project)
    values = [scope_id, named(Project, project).pk if project else 0, *search]
    return values, {**shape, "narrow": among or (order.ready if ready else None)}


def _matching(
    scope_id: Any,
    project_id: Any,
    *search: Any,
    status: str,
    in_scope: bool,
    in_project: bool,
    are_few: bool,
    reach: words.Reach,
    narrow: Narrowing | None,
) -> QuerySet[Todo]:
    todos = Todo.objects.select_related("scope", "project").defer("body", "search_text")
    if status == Todo.Status.DONE:
        todos = todos.filter(closed_at__isnull=False).order_by("-closed_at", "-id")
    else:
        todos = todos.filter(closed_at__isnull=True).order_by("-priority", "-id")
        if status != "active":
            todos = todos.filter(status=status)
    if in_scope:
        # By the scope's index, SQLite would read all its todos to find those few.
        todos = todos.filter(Exact(words.unindexed("scope") if are_few else F("scope"), scope_id))
    if in_project:
        todos = todos.filter(Exact(F("project"), project_id))
    todos = todos.filter(words.holding(reach, *search))
    return narrow(todos) if narrow else todos


@prepared
def _first_matching(*values: Any, count: int, **shape: Any) -> QuerySet[Todo]:
    return _matching(*values, **shape)[:count]


def page_of(
    limit: int, cursor: str | None = None, status: str = "active", q: str = "", **filters: Any
) -> tuple[list[Todo], str | None]:
    """One page of the todos that are `matching`, and the cursor of the next if there is one.

    The todo whose number is sought comes first. With the status `any`, done todos come last.
    """
    parts = ["active", "done"] if status == "any" else [status]
    number = int(sought[1]) if (sought := _NUMBER.fullmatch(q.strip())) else None
    found: list[Todo] = []
    if number and not cursor:
        found += [todo for part in parts for todo in matching(part, **filters).filter(pk=number)]
    after = None if cursor == _AFTER_NUMBERED else cursor
    for part in parts[-1:] if after and after.startswith("t") else parts:
        more = _following(after, limit + 1 + bool(number), status=part, q=q, **filters)
        found, after = found + [todo for todo in more if todo.pk != number], None
    page, next_cursor = _cut(found, limit)
    return page, next_cursor and (_AFTER_NUMBERED if page[-1].pk == number else next_cursor)


def _following(cursor: str | None, count: int, **filters: Any) -> list[Todo]:
    if cursor:
        return list(matching(**filters).filter(_after(cursor))[:count])
    values, shape = _question(**filters)
    return _first_matching(*values, count=count, **shape)


def elsewhere(status: str = "active", **filters: Any) -> dict[str, int]:
    """How many todos of each other status a search finds."""
    if status == "any" or not filters.get("q"):
        return {}
    others = {"active": "done", "done": "active"}.get(status, "any")
    found, _ = page_of(MOST_COUNTED, status=others, **filters)
    return dict(Counter(todo.status for todo in found if todo.status != status))


def _cut(found: list[Todo], limit: int) -> tuple[list[Todo], str | None]:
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


def listing(cursor: str | None = None, limit: int = PAGE, **filters: Any) -> answers.Listing:
    page, next_cursor = page_of(limit, cursor, **filters)
    lines = lines_for(page, filters.get("q", ""))
    return {
        "items": [_listed(facts, lines.get(pk)) for pk, facts in facts_of(page).items()],
        "more": bool(next_cursor),
        "next": next_cursor,
        "elsewhere": {} if page else elsewhere(**filters),
    }


def _listed(facts: Facts, match: str | None) -> answers.ListedTodo:
    return {
        **shapes.brief_todo_json(facts.todo),
        "standing": derive(facts).as_json(),
        "runtime": shapes.runtime_json(facts.dispatch.session) if facts.dispatch else None,
        "starting": facts.starting is not None,
        "blocked_by": list(facts.blocked_by),
        "queued": facts.queue_entry is not None,
        "match": match,
    }


def worker_dispatch(todo_id: int) -> Dispatch | None:
    """The live dispatch, or else the last that was accepted."""
    return next(iter(_worker_dispatch(todo_id)), None)


@prepared
def _worker_dispatch(todo_id: int) -> QuerySet[Dispatch]:
    rows = Dispatch.objects.filter(Q(ended_at=None) | Q(accepted_at__isnull=False), todo_id=todo_id)
    return rows.select_related("session__host", "obligation").order_by("-id")[:1]


def detail(todo_id: int) -> answers.Detail:
    todo = todo_numbered(todo_id)
    assignment = newest_assignment(todo_id)
    dispatch = worker_dispatch(todo_id)
    session = dispatch.session if dispatch else None
    if assignment and assignment.is_active and assignment.session:
        session = assignment.session
    owed = dispatch.obligation if dispatch and dispatch.holds else None
    former = former_chats(todo_id, only_with_notes=True) if assignment or dispatch else []
    return {
        "todo": shapes.todo_json(todo),
        "standing": standing_of(todo).as_json(),
        "warnings": [chat.warning for chat in former],
        "assignment": shapes.assignment_json(assignment) if assignment else None,
        "session": shapes.session_json(session) if session else None,
        "obligation": shapes.obligation_json(owed) if owed else None,
        "invited_back": bool(dispatch and dispatch.is_live and todo.status == Todo.Status.DONE),
        "thread": [shapes.entry_json(entry) for entry in reversed(_newest_entries(todo_id))],
        "after": [shapes.mention_json(each) for each in _predecessors(todo_id)],
        "before": [shapes.mention_json(each) for each in _followers(todo_id)],
    }


@prepared
def _newest_entries(todo_id: int) -> QuerySet[Entry]:
    return Entry.objects.filter(todo_id=todo_id).order_by("-id")[:THREAD_TAIL]


@prepared
def _predecessors(todo_id: int) -> QuerySet[Todo]:
    return order.predecessors(todo_id)[:PAGE]


@prepared
def _followers(todo_id: int) -> QuerySet[Todo]:
    return order.followers(todo_id)[:PAGE]
