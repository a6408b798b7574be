"""Writing, reading and closing todos."""

from typing import Any

from control.api.waiting import WAIT, wait_for
from control.operations.declaration import OPERATOR_AND_CHIEF, Command, Read
from fleet.queue import overview
from ledger.commands import overrides, todos
from ledger.commands.core import Origin
from ledger.models import Entry, Event
from ledger.queries.lookups import todo_numbered
from ledger.queries.shapes import entry_json, event_json, todo_json
from ledger.queries.todos import PAGE, detail, listing
from ledger.wire import terms
from ledger.wire.facade import ACTIONS
from ledger.wire.fields import Json, flag, line, many, number

LIMIT = number("How many at most.", 1, 1000).optional(PAGE)
AFTER = number("Only what is newer than this id: the `next` of an earlier page.", 0, 2**62)
DEFAULT_PROJECT = terms.PROJECT._replace(help="The project that it is run in unless you say.")
PREDECESSORS = many("Todos that must be completed before it starts.", terms.TODO)


def add(origin: Origin, **fields: Any) -> Json:
    return {"todo": todo_json(todos.add(origin, **fields))}


def edit(origin: Origin, id: int, clear_project: bool = False, **fields: Any) -> Json:
    if clear_project:
        fields["project"] = ""
    return {"todo": todo_json(todos.edit(origin, id, **fields))}


def close(origin: Origin, id: int, reason: str, dropped: bool) -> Json:
    return {"todo": todo_json(overrides.close(origin, id, reason, dropped))}


def reopen(origin: Origin, id: int, reason: str = "") -> Json:
    return {"todo": todo_json(overrides.reopen(origin, id, reason))}


COMMANDS = {
    "add": Command(
        ACTIONS["add"].help,
        {**ACTIONS["add"].fields, "project": DEFAULT_PROJECT, "after": PREDECESSORS},
        add,
    ),
    "edit": Command(
        "Change a todo. Its worker is told of new text.",
        {
            "id": terms.TODO,
            "revision": number("The revision that you edited. An older one is a conflict."),
            "title": terms.TITLE,
            "body": terms.BODY,
            "scope": terms.SCOPE,
            "priority": terms.PRIORITY,
            "project": DEFAULT_PROJECT,
            "clear_project": flag("Leave it without a project."),
            "after": PREDECESSORS._replace(help="More todos for it to come after."),
            "not_after": PREDECESSORS._replace(help="Todos that it no longer comes after."),
            "reason": terms.REASON,
        },
        edit,
    ),
    "close": Command(
        "Close a todo, whoever holds it. Its worker is told.",
        {
            "id": terms.TODO,
            "reason": terms.REASON.needed(),
            "dropped": flag("It was given up, and not completed.").optional(False),
        },
        close,
        roles=OPERATOR_AND_CHIEF,
    ),
    "reopen": Command(
        "Make a done todo open again.", {"id": terms.TODO, "reason": terms.REASON}, reopen
    ),
}


def show(id: int) -> Json:
    return {**detail(id), "queue_entry": overview.of_todo(id)}


def _page(items: list[Json], limit: int, after: int) -> Json:
    page = items[:limit]
    return {"items": page, "more": len(items) > limit, "next": page[-1]["id"] if page else after}


def thread(id: int, limit: int, after: int = 0) -> Json:
    entries = Entry.objects.filter(todo=todo_numbered(id), id__gt=after).order_by("id")
    return _page([entry_json(entry) for entry in entries[: limit + 1]], limit, after)


def events(limit: int, wait: int, after: int = 0, todo: int | None = None) -> Json:
    rows = Event.objects.filter(id__gt=after, **({"todo": todo} if todo else {})).order_by("id")
    found = wait_for(lambda: list(rows[: limit + 1]), wait)
    return _page([event_json(event) for event in found], limit, after)


READS = {
    "todos": Read(
        "Find todos, by priority and then newest first; done ones by closing time.",
        {
            **ACTIONS["list"].fields,
            "ready": flag("Only open todos that come after nothing unfinished."),
            "limit": LIMIT,
            "cursor": line("The `next` of a page.", 40),
        },
        listing,
    ),
    "todos/{id}": Read(ACTIONS["show"].help, {"id": terms.TODO}, show),
    "todos/{id}/thread": Read(
        "A todo's whole thread, oldest first.",
        {"id": terms.TODO, "after": AFTER, "limit": LIMIT},
        thread,
    ),
    "events": Read(
        "What has changed, oldest first.",
        {"after": AFTER, "todo": terms.TODO.optional(), "limit": LIMIT, "wait": WAIT},
        events,
    ),
}
