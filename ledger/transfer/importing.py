"""The import command. It writes todos, threads and order, and makes nothing due."""

from collections.abc import Iterator
from datetime import datetime

from ledger import clock, numbering
from ledger.commands.core import Origin, command, record
from ledger.commands.places import scope_for
from ledger.commands.todos import search_text
from ledger.models import Dependency, Entry, Event, Import, Project, Provenance, Todo
from ledger.transfer.arrivals import Plan, planned
from ledger.transfer.bulk import insert
from ledger.wire.fields import Json, fold
from ledger.wire.terms import PRIORITIES


@command
def bring_in(origin: Origin, format: str, name: str, todos: list[Json]) -> Plan:
    plan = planned(todos)
    if not plan.new:
        return plan
    batch = Import.objects.create(format=format, name=name, created_at=clock.now())
    source = {**origin.source, "imported_from": format}
    insert(Todo, _todos(plan, _places(origin, plan), batch.created_at, source))
    numbering.skip_past(Todo._meta.db_table, max(plan.numbers))
    insert(Entry, _entries(plan, batch.created_at, source))
    insert(Dependency, _dependencies(plan))
    insert(Provenance, _provenances(plan))
    _record_each(origin, batch, plan)
    record(origin, "finished", batch, added=len(plan.new))
    return plan


def _places(origin: Origin, plan: Plan) -> dict[tuple[str, str], int]:
    places: dict[tuple[str, str], int] = {}
    for _, todo in plan.arriving():
        for kind, find in (("scope", scope_for), ("project", _project_for)):
            if kind in todo and (kind, todo[kind]) not in places:
                places[kind, todo[kind]] = find(origin, todo[kind]).pk
    return places


def _project_for(origin: Origin, name: str) -> Project:
    """A name only. Where it lies and what may run there is for the owner to say."""
    project, new = Project.objects.get_or_create(folded_name=fold(name), defaults={"name": name})
    if new:
        record(origin, "added", project)
    return project


def _todos(
    plan: Plan, places: dict[tuple[str, str], int], now: datetime, source: Json
) -> Iterator[Json]:
    for number, todo in plan.arriving():
        created_at = todo.get("created_at") or todo.get("closed_at", now)
        known_as = {"imported_id": todo["id"]} if "id" in todo else {}
        yield {
            "id": number,
            "title": todo["title"],
            "body": todo["body"],
            "search_text": search_text(todo["title"], todo["body"]),
            "scope_id": places["scope", todo["scope"]],
            "project_id": places.get(("project", todo.get("project", ""))),
            "priority": PRIORITIES.index(todo["priority"]),
            "status": "done" if todo["outcome"] else "open",
            "outcome": todo["outcome"],
            "revision": todo["revision"],
            "created_at": created_at,
            "closed_at": todo.get("closed_at", created_at) if todo["outcome"] else None,
            "source": todo.get("source", source | known_as),
        }


def _entries(plan: Plan, now: datetime, source: Json) -> Iterator[Json]:
    for number, todo in plan.arriving():
        for entry in todo["thread"]:
            yield {
                "todo_id": number,
                "type": entry["type"],
                "author": entry["author"],
                "body": entry["body"],
                "revision": min(entry["revision"], todo["revision"]),
                "created_at": entry.get("created_at") or todo.get("created_at", now),
                "delivered_at": entry.get("delivered_at"),
                "source": entry.get("source", source),
            }


def _dependencies(plan: Plan) -> Iterator[Json]:
    for number, todo in plan.arriving():
        for place in dict.fromkeys(todo["after"]):
            yield {"todo_id": number, "predecessor_id": plan.numbers[place]}


def _provenances(plan: Plan) -> Iterator[Json]:
    for number, todo in plan.arriving():
        yield {"todo_id": number, **{key: todo[key] for key in ("mark", "alias", "digest")}}


def _record_each(origin: Origin, batch: Import, plan: Plan) -> None:
    insert(
        Event,
        ({"row": number, "todo_id": number} for number, _ in plan.arriving()),
        at=batch.created_at,
        kind="todo.imported",
        table="todo",
        actor=origin.actor,
        door=origin.door,
        message=dict(origin.message),
        data={"import": batch.pk},
    )
