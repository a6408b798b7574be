"""Writing, reading and closing todos."""

from typing import Any

from control.api.waiting import wait_for
from control.operations.binding import handles
from fleet.queue import overview
from ledger.commands import overrides, todos
from ledger.commands.core import Origin
from ledger.models import Entry, Event
from ledger.queries.lookups import todo_numbered
from ledger.queries.shapes import entry_json, event_json, todo_json
from ledger.queries.todos import detail, listing
from ledger.wire.fields import Json


@handles("add")
def add(origin: Origin, **fields: Any) -> Json:
    return {"todo": todo_json(todos.add(origin, **fields))}


@handles("edit")
def edit(origin: Origin, id: int, clear_project: bool = False, **fields: Any) -> Json:
    if clear_project:
        fields["project"] = ""
    return {"todo": todo_json(todos.edit(origin, id, **fields))}


@handles("close")
def close(origin: Origin, id: int, reason: str, dropped: bool) -> Json:
    return {"todo": todo_json(overrides.close(origin, id, reason, dropped))}


@handles("reopen")
def reopen(origin: Origin, id: int, reason: str = "") -> Json:
    return {"todo": todo_json(overrides.reopen(origin, id, reason))}


handles("todos")(listing)


@handles("todos/{id}")
def show(id: int) -> Json:
    return {**detail(id), "queue_entry": overview.of_todo(id)}


def _page(items: list[Json], limit: int, after: int) -> Json:
    page = items[:limit]
    return {"items": page, "more": len(items) > limit, "next": page[-1]["id"] if page else after}


@handles("todos/{id}/thread")
def thread(id: int, limit: int, after: int = 0) -> Json:
    entries = Entry.objects.filter(todo=todo_numbered(id), id__gt=after).order_by("id")
    return _page([entry_json(entry) for entry in entries[: limit + 1]], limit, after)


@handles("events")
def events(limit: int, wait: int, after: int = 0, todo: int | None = None) -> Json:
    rows = Event.objects.filter(id__gt=after, **({"todo": todo} if todo else {})).order_by("id")
    found = wait_for(lambda: list(rows[: limit + 1]), wait)
    return _page([event_json(event) for event in found], limit, after)
