"""Writing, reading and closing todos."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Model

from control.operations.binding import handles
from control.operations.waiting import wait_for
from fleet.queue import overview
from ledger.commands import overrides, todos
from ledger.commands.core import Origin
from ledger.models import Entry, Event
from ledger.queries import answers
from ledger.queries.lookups import todo_numbered
from ledger.queries.shapes import entry_json, event_json, todo_json
from ledger.queries.todos import detail, listing


@handles("add")
def add(origin: Origin, **fields: Any) -> answers.OneTodo:
    return {"todo": todo_json(todos.add(origin, **fields))}


@handles("edit")
def edit(origin: Origin, id: int, clear_project: bool = False, **fields: Any) -> answers.OneTodo:
    if clear_project:
        fields["project"] = ""
    return {"todo": todo_json(todos.edit(origin, id, **fields))}


@handles("close")
def close(origin: Origin, id: int, reason: str, dropped: bool) -> answers.OneTodo:
    return {"todo": todo_json(overrides.close(origin, id, reason, dropped))}


@handles("reopen")
def reopen(origin: Origin, id: int, reason: str = "") -> answers.OneTodo:
    return {"todo": todo_json(overrides.reopen(origin, id, reason))}


handles("todos")(listing)


@handles("todos/{id}")
def show(id: int) -> answers.Detail:
    return {**detail(id), "queue_entry": overview.of_todo(id)}


def _page(rows: Sequence[Model], limit: int, after: int) -> answers.Page:
    return {"more": len(rows) > limit, "next": rows[:limit][-1].pk if rows else after}


@handles("todos/{id}/thread")
def thread(id: int, limit: int, after: int = 0) -> answers.Entries:
    entries = Entry.objects.filter(todo=todo_numbered(id), id__gt=after).order_by("id")
    found = list(entries[: limit + 1])
    return {"items": list(map(entry_json, found[:limit])), **_page(found, limit, after)}


@handles("events")
def events(limit: int, wait: int, after: int = 0, todo: int | None = None) -> answers.Events:
    rows = Event.objects.filter(id__gt=after, **({"todo": todo} if todo else {})).order_by("id")
    found = wait_for(lambda: list(rows[: limit + 1]), wait)
    return {"items": list(map(event_json, found[:limit])), **_page(found, limit, after)}
