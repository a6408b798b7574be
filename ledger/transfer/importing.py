"""The import command. It writes todos, threads and order, and makes nothing due.

All that can be done before the transaction is done by `prepare`, so that other writers wait less.
"""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from django.db.models import Max, Model

from ledger import clock, numbering
from ledger.commands.core import Origin, command, record
from ledger.commands.places import scope_for
from ledger.models import Dependency, Entry, Event, Import, Named, Project, Provenance, Scope, Todo
from ledger.search.text import search_text
from ledger.transfer import staging
from ledger.transfer.arrivals import Plan, planned
from ledger.wire.fields import Json, fold
from ledger.wire.terms import PRIORITIES

WRITTEN: tuple[type[Model], ...] = (Todo, Entry, Dependency, Provenance, Event)


class Prepared(NamedTuple):
    format: str
    plan: Plan
    staged: dict[type[Model], staging.Staged]
    scopes: list[str]
    projects: list[str]
    # The plan holds until another import adds todos.
    newest_import: int | None


def prepare(origin: Origin, format: str, todos: list[Json]) -> Prepared:
    """Changes nothing in the ledger. Call `clear_away` afterwards, whatever happens."""
    newest_import, now = _newest_import(), clock.now()
    plan, source = planned(todos), {**origin.source, "imported_from": format}
    rows: dict[type[Model], Iterator[Json]] = {
        Todo: _todos(plan, now, source),
        Entry: _entries(plan, now, source),
        Dependency: _dependencies(plan),
        Provenance: _provenances(plan),
        Event: ({"todo_id": number} for number, _ in plan.arriving()),
    }
    staged = {model: staging.stage(model, rows[model]) for model in WRITTEN}
    scopes, projects = _names(plan, "scope"), _names(plan, "project")
    return Prepared(format, plan, staged, scopes, projects, newest_import)


def clear_away() -> None:
    staging.clear(WRITTEN)


@command
def bring_in(origin: Origin, name: str, prepared: Prepared) -> Plan:
    if prepared.newest_import != _newest_import():
        prepared = prepare(origin, prepared.format, prepared.plan.todos)
    if not prepared.plan.new:
        return prepared.plan
    batch = Import.objects.create(format=prepared.format, name=name, created_at=clock.now())
    for scope in prepared.scopes:
        scope_for(origin, scope)
    for project in prepared.projects:
        _ensure_project(origin, project)
    plan = prepared.plan.above(numbering.highest_given(Todo._meta.db_table))
    _publish(origin, batch, prepared, plan.first - prepared.plan.first)
    numbering.skip_past(Todo._meta.db_table, max(plan.numbers))
    record(origin, "finished", batch, added=len(plan.new))
    return plan


def _publish(origin: Origin, batch: Import, prepared: Prepared, overtaken_by: int) -> None:
    """The new todos move up by as many numbers as others have taken since they were staged."""

    def moved(column: str) -> str:
        return f"{column} + CASE WHEN {column} < {first} THEN 0 ELSE {overtaken_by} END"

    staged, first = prepared.staged, prepared.plan.first
    of_todo = {"todo_id": moved("todo_id")}
    staged[Todo].publish(
        {"id": moved("id"), "scope_id": _id_of(Scope), "project_id": _id_of(Project)}
    )
    staged[Entry].publish(of_todo)
    staged[Dependency].publish({**of_todo, "predecessor_id": moved("predecessor_id")})
    staged[Provenance].publish(of_todo)
    staged[Event].publish(
        {**of_todo, "row": moved("todo_id")},
        at=batch.created_at,
        kind="todo.imported",
        table="todo",
        actor=origin.actor,
        door=origin.door,
        message=dict(origin.message),
        data={"import": batch.pk},
    )


def _id_of(place: type[Named]) -> str:
    return f"(SELECT id FROM {place._meta.db_table} WHERE folded_name = {place._meta.model_name})"


def _newest_import() -> int | None:
    newest: int | None = Import.objects.aggregate(id=Max("pk"))["id"]
    return newest


def _names(plan: Plan, kind: str) -> list[str]:
    return list(dict.fromkeys(todo[kind] for _, todo in plan.arriving() if kind in todo))


def _ensure_project(origin: Origin, name: str) -> None:
    """A name only. Where it lies and what may run there is for the owner to say."""
    project, new = Project.objects.get_or_create(folded_name=fold(name), defaults={"name": name})
    if new:
        record(origin, "added", project)


def _todos(plan: Plan, now: datetime, source: Json) -> Iterator[Json]:
    for number, todo in plan.arriving():
        created_at = todo.get("created_at") or todo.get("closed_at", now)
        thread = (entry["body"] for entry in todo["thread"])
        known_as = {"imported_id": todo["id"]} if "id" in todo else {}
        yield {
            "id": number,
            "title": todo["title"],
            "body": todo["body"],
            "search_text": search_text(todo["title"], todo["body"], thread),
            "scope": fold(todo["scope"]),
            "project": fold(todo["project"]) if "project" in todo else None,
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
