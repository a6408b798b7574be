"""What a worker may read of the ledger."""

from django.db.models import QuerySet

from fleet.worker import texts
from fleet.worker.callers import Caller
from fleet.worker.envelope import standing
from fleet.worker.instructions import CallStyle, paged
from ledger.models import Dispatch, Todo
from ledger.queries.lookups import live_dispatch, todo_numbered
from ledger.queries.todos import PAGE, matching
from ledger.wire.fields import Json


def list_todos(caller: Caller) -> Json:
    held = _held_by(caller.session.pk) if caller.session else []
    sections = {"This chat holds": held, "Open": matching("open")[:PAGE]}
    lines = []
    for heading, todos in sections.items():
        lines.append(f"{heading}:" if todos else f"{heading}: nothing")
        lines += [
            f"#{t.pk} [{t.scope}, {t.priority_name}] {' '.join(t.title.split())}" for t in todos
        ]
    return {"ok": True, "text": "\n".join(lines)}


def _held_by(session_id: int) -> QuerySet[Todo]:
    todos = Todo.objects.filter(
        dispatches__session=session_id, dispatches__state=Dispatch.State.ACCEPTED
    )
    return todos.select_related("scope").defer("body", "search_text").order_by("dispatches__id")


def show(caller: Caller, id: int | None = None, page: int = 1) -> Json:
    todo = todo_numbered(id or caller.dispatch(None).todo_id)
    dispatch = live_dispatch(todo.pk)
    if dispatch and dispatch.session == caller.session:
        return {"ok": True, "text": standing(dispatch, page)}
    style = CallStyle.on(caller.host, caller.vendor)
    text = paged(
        f"#{todo.pk} is {todo.status}. This chat does not hold it.",
        texts.todo_text(todo, texts.thread_of(todo.pk)),
        page,
        lambda page: style.call("show", id=todo.pk, page=page),
    )
    return {"ok": True, "text": text}
