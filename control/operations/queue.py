"""Running todos when they are ready, and steering the queue."""

from datetime import datetime
from itertools import starmap
from typing import Any

from control.operations.binding import handles
from fleet.launch.plans import plan_for
from fleet.queue import budgets, overview, readiness, repeats, times
from fleet.queue.rules import Spot, numbers
from ledger.commands import queue
from ledger.commands.assignments import Plan
from ledger.commands.core import Origin
from ledger.commands.queue import Obstacle
from ledger.models import Host, Project, Todo
from ledger.queries.lookups import in_use, named, todo_numbered
from ledger.queries.queue import entry_numbered
from ledger.wire.fields import Json
from ledger.wire.refusals import Refused

LIMITS = {
    "host": ("workers",),
    "project": ("workers", "per_checkout"),
    "vendor": ("tokens_per_day", "stop_at"),
}


def plans_for(ids: list[int], at: str = "", **request: Any) -> Json:
    if not ids:
        raise Refused("Choose at least one todo.")
    projects = dict(Todo.objects.filter(pk__in=ids).values_list("id", "project"))
    plans: dict[int | None, Plan] = {}
    for todo_id in ids:
        if (project := projects.get(todo_id)) not in plans:
            with queue.naming(todo_id, ids):
                plans[project] = plan_for(todo_id, **request)
    chosen = {todo_id: plans[projects.get(todo_id)] for todo_id in ids}
    samples = {plan.project: todo_id for todo_id, plan in chosen.items()}.values()
    if at:  # what is in a checkout now says little about then
        return {"plans": chosen, "holds": {}, "at": times.moment_of(at)}
    return {"plans": chosen, "holds": {n: readiness.foreseen(n, chosen[n]) for n in samples}}


@handles("queue.add", plans_for)
def add(
    origin: Origin,
    plans: dict[int, Plan],
    holds: dict[int, dict[Spot, Obstacle]],
    at: datetime | None = None,
) -> Json:
    """All of them or none, so that priority decides among the whole selection."""
    ids, entries = list(plans), queue.enqueue(origin, plans, at)
    asked = {plan.project: None if plan.any_host else plan.host.name for plan in plans.values()}
    problems = list(filter(None, starmap(overview.why_not_spread, asked.items())))
    for entry in entries:
        for (host, folder), obstacle in holds.get(entry.todo_id, {}).items():
            problems.append(obstacle.text)
            place = (named(Host, host), folder)
            queue.note_look(entry.pk, *place, obstacle, readiness.SECONDS_BETWEEN)
    return {
        "items": overview.described(entries),
        "message": f"Queued {numbers(ids)}.",
        "problems": problems + overview.unsynced_chains(ids) + overview.awaited_merges(ids),
    }


@handles("queue.cancel")
def cancel(origin: Origin, all: bool, ids: list[int] | None = None) -> Json:
    if all == bool(ids):
        raise Refused("Name the todos to take out of the queue, or say all.")
    return {"items": overview.described(queue.cancel(origin, None if all else ids))}


@handles("queue.pause")
def pause(origin: Origin, ids: list[int] | None = None) -> Json:
    if ids is None:
        queue.pause(origin, f"Paused by {origin.actor}.")
    else:
        queue.set_paused(origin, ids, True)
    return overview.overview()


@handles("queue.resume")
def resume(origin: Origin, ids: list[int] | None = None) -> Json:
    if ids is None:
        queue.resume(origin)
    else:
        queue.set_paused(origin, ids, False)
    return overview.overview()


@handles("queue.move")
def move(origin: Origin, id: int, before: int) -> Json:
    had, gets = (todo_numbered(each).priority_name for each in (id, before))
    queue.move_before(origin, id, before)
    priority = f" Its priority is {gets} now, like that todo's." if had != gets else ""
    return {**overview.overview(), "message": f"#{id} goes before #{before}.{priority}"}


@handles("queue.limit")
def limit(origin: Origin, reset: bool, **most: Any) -> Json:
    whose = {kind: most.pop(kind) for kind in LIMITS if kind in most}
    if len(whose) != 1:
        raise Refused("A limit is for a host or for a project, or for a vendor. Name just one.")
    [(kind, name)] = whose.items()
    for stray in most.keys() - LIMITS[kind]:
        owner = next(each for each in LIMITS if stray in LIMITS[each])
        raise Refused(f"{stray} is a {owner}'s limit. Name a {owner}, and no {kind}.")
    if not (most or reset):
        raise Refused(f"Give {' or '.join(LIMITS[kind])}, or reset to go back to the defaults.")
    most = dict.fromkeys(LIMITS[kind] if reset else ()) | most
    if kind == "vendor":
        budgets.set_limits(origin, name, **most)
    else:
        place = in_use(Host, name) if kind == "host" else in_use(Project, name)
        queue.set_limit(origin, place, **most)
    return {"limits": overview.limits()}


handles("queue")(overview.overview)


@handles("queue/{id}")
def show_entry(id: int) -> Json:
    return {"entry": overview.described([entry_numbered(id)])[0]}


@handles("repeat.add")
def add_repeat(origin: Origin, id: int, when: str, **request: Any) -> Json:
    made = repeats.described(repeats.add(origin, id, when, plan_for(id, **request)))
    return {
        "repeat": made,
        "message": f"A copy of #{id} is queued next on {made['next_in_words']}.",
    }


@handles("repeat.remove")
def remove_repeat(origin: Origin, id: int) -> Json:
    repeats.remove(origin, id)
    return {"message": f"#{id} no longer repeats."}


@handles("repeats")
def list_repeats() -> Json:
    return {"items": repeats.listed()}
