"""Single rows, by the numbers and names that people use."""

from typing import Any, TypeVar

from django.db.models import QuerySet

from ledger.models import ACTIVE_STATES, LIVE_STATES, Assignment, Dispatch, Named, Todo
from ledger.queries.prepared import prepared
from ledger.wire.fields import fold
from ledger.wire.refusals import Conflict, NotFound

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
    try:
        return assignments().get(pk=assignment_id)
    except Assignment.DoesNotExist:
        raise NotFound(
            f"There is no assignment {assignment_id}. Show the todo to find its assignment."
        ) from None


def active_assignment(todo_id: int) -> Assignment | None:
    return assignments().filter(todo_id=todo_id, state__in=ACTIVE_STATES).first()


def dispatches() -> QuerySet[Dispatch]:
    return Dispatch.objects.select_related("todo", "session__host", "project", "assignment")


def live_dispatch(todo_id: int) -> Dispatch | None:
    return dispatches().filter(todo_id=todo_id, state__in=LIVE_STATES).first()


def bindings_in(host_id: int, folder: str) -> QuerySet[Dispatch]:
    """The accepted dispatches that work in one checkout."""
    return dispatches().filter(state="accepted", session__host_id=host_id, folder=folder)


def neighbours(dispatch: Dispatch) -> list[Dispatch]:
    """The other chats' bindings in the same checkout."""
    others = bindings_in(dispatch.session.host_id, dispatch.folder)
    return list(others.exclude(session_id=dispatch.session_id).order_by("id"))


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
