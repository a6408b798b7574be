"""What a worker may read of the ledger."""

from fleet.handoff import texts
from fleet.handoff.callers import Caller
from fleet.handoff.voice import Voice, paged
from ledger.queries.lookups import dispatches, live_dispatch, todo_numbered
from ledger.queries.todos import PAGE, matching
from ledger.wire.fields import Json


def list_todos(caller: Caller) -> Json:
    held = dispatches().filter(session=caller.session, state="accepted").order_by("id")
    sections = {
        "This chat holds": [dispatch.todo for dispatch in held],
        "Open": list(matching("open")[:PAGE]),
    }
    lines = []
    for heading, todos in sections.items():
        lines.append(f"{heading}:" if todos else f"{heading}: nothing")
        lines += [
            f"#{t.pk} [{t.scope}, {t.priority_name}] {' '.join(t.title.split())}" for t in todos
        ]
    return {"ok": True, "text": "\n".join(lines)}


def show(caller: Caller, id: int | None = None, page: int = 1) -> Json:
    todo = todo_numbered(id or caller.dispatch(None).todo_id)
    dispatch = live_dispatch(todo.pk)
    if dispatch and dispatch.session == caller.session:
        return {"ok": True, "text": texts.standing(dispatch, page)}
    voice = Voice.on(caller.host, caller.vendor)
    text = paged(
        f"#{todo.pk} is {todo.status}. This chat does not hold it.",
        texts.todo_text(todo, todo.thread.order_by("id")),
        page,
        lambda page: voice.call("show", id=todo.pk, page=page),
    )
    return {"ok": True, "text": text}
