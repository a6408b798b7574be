"""Single rows, by the numbers and names that people use."""

from typing import Any, TypeVar

from django.db.models import QuerySet

from ledger.models import (
    ACTIVE_STATES,
    LIVE_STATES,
    Assignment,
    Dispatch,
    Host,
    Named,
    Session,
    Todo,
)
from ledger.queries.prepared import prepared
from ledger.wire.fields import fold
from ledger.wire.refusals import Conflict, NotFound
from ledger.wire.run_options import ANY

N = TypeVar("N", bound=Named)


def todo_numbered(todo_id: int) -> Todo:
    if not (found := _todo(todo_id)):
        raise NotFound(f"There is no todo #{todo_id}. List the todos to find its number.")
    return found[0]


@prepared
def _todo(todo_id: int) -> QuerySet[Todo]:
    return Todo.objects.select_related("scope", "project").defer("search_text").filter(pk=todo_id)


def assignments() -> QuerySet[Assignment]:
    return Assignment.objects.select_related("project", "host", "session__host")


def assignment_numbered(assignment_id: int) -> Assignment:
    if not (found := assignments().filter(pk=assignment_id).first()):
        raise NotFound(
            f"There is no assignment {assignment_id}. Show the todo to find its assignment."
        )
    return found


def assignment_marked(marker: str) -> Assignment | None:
    return assignments().filter(marker=marker).first()


def active_assignment(todo_id: int) -> Assignment | None:
    return assignments().filter(todo=todo_id, state__in=ACTIVE_STATES).first()


def starting_assignments() -> QuerySet[Assignment]:
    """Those on their way to a chat, which has not accepted yet."""
    return Assignment.objects.filter(state__in=ACTIVE_STATES, accepted_at=None)


def newest_assignment(todo_id: int) -> Assignment | None:
    return next(iter(_newest_assignment(todo_id)), None)


@prepared
def _newest_assignment(todo_id: int) -> QuerySet[Assignment]:
    return assignments().filter(todo_id=todo_id).order_by("-id")[:1]


def dispatches() -> QuerySet[Dispatch]:
    return Dispatch.objects.select_related("todo", "session__host", "project", "assignment")


def dispatch_numbered(dispatch_id: int) -> Dispatch:
    return dispatches().get(pk=dispatch_id)


def dispatch_with_token(token: str) -> Dispatch | None:
    return dispatches().filter(token=token).first()


def live_dispatch(todo_id: int) -> Dispatch | None:
    return dispatches().filter(todo=todo_id, state__in=LIVE_STATES).first()


def bindings_in(host_id: int, folder: str) -> QuerySet[Dispatch]:
    """The accepted dispatches that work in one checkout."""
    held = dispatches().filter(state=Dispatch.State.ACCEPTED)
    return held.filter(session__host_id=host_id, folder=folder).order_by("id")


def neighbours(dispatch: Dispatch) -> list[Dispatch]:
    """The other chats' bindings in the same checkout."""
    there = bindings_in(dispatch.session.host_id, dispatch.folder)
    return [other for other in there if other.session_id != dispatch.session_id]


def session_numbered(session_id: int) -> Session:
    return Session.objects.select_related("host").get(pk=session_id)


def session_of_chat(vendor: str, host_id: int, native_id: str) -> Session | None:
    sessions = Session.objects.select_related("host")
    return sessions.filter(vendor=vendor, host=host_id, native_id=native_id).first()


def find_named(model: type[N], name: str) -> N | None:
    return next(iter(_named(fold(name), model=model)), None)


@prepared
def _named(folded_name: str, *, model: type[Named]) -> QuerySet[Any]:
    return model._default_manager.filter(folded_name=folded_name)


def named(model: type[N], name: str) -> N:
    if row := find_named(model, name):
        return row
    in_use = model._default_manager.filter(archived=False)
    known, what = ", ".join(in_use.values_list("name", flat=True)[:30]), model._meta.model_name
    raise NotFound(f"There is no {what} {name}. Known {what}s: {known or 'none'}.")


def in_use(model: type[N], name: str) -> N:
    row = named(model, name)
    if row.archived:
        what = model._meta.model_name
        raise Conflict(f"The {what} {row} is archived. `coop {what} restore` brings it back.")
    return row


def means_any_host(name: str) -> bool:
    """Unless the owner has a host of that name."""
    return fold(name) == ANY and not find_named(Host, name)


def todos_by_session() -> dict[int, list[int]]:
    """For each such chat, its todos in the order in which it got them."""
    live = Dispatch.objects.filter(state__in=LIVE_STATES)
    enrolling = Assignment.objects.filter(state=Assignment.State.ENROLLING)
    todos: dict[int, list[int]] = {}
    for rows in (live, enrolling):
        for _, session_id, todo_id in sorted(rows.values_list("id", "session_id", "todo_id")):
            todos.setdefault(session_id, []).append(todo_id)
    return todos
