"""What starts, and what everything else waits for, as a pure function of plain facts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

WORKERS_ON_A_HOST = 4
CHANGING_IN_A_CHECKOUT = 1
FAILURES_THAT_PAUSE = 3
NAMED_TODOS = 8

# `idle` is a predecessor that nobody has queued or run.
Fate = Literal["coming", "idle", "dropped", "given_back", "failed"]


class Place(NamedTuple):
    host: str
    project: str
    folder: str
    changes: bool


class Worker(NamedTuple):
    todo_id: int
    place: Place


class Asker(NamedTuple):
    """A worker on standby."""

    todo_id: int
    place: Place
    answered: bool = False
    stirring: bool = False  # someone has typed in its chat, which Coop cannot hold back
    from_queue: bool = True


class Wait(NamedTuple):
    cause: str
    text: str
    needs_owner: bool = False


class Request(NamedTuple):
    todo_id: int
    vendor: str
    place: Place
    paused: bool = False
    blockers: Mapping[int, Fate] = {}
    obstacle: Wait | None = None


@dataclass(frozen=True)
class Limits:
    hosts: Mapping[str, int] = field(default_factory=dict)
    projects: Mapping[str, int] = field(default_factory=dict)
    checkouts: Mapping[str, int] = field(default_factory=dict)  # by project

    def on_host(self, host: str) -> int:
        return self.hosts.get(host, WORKERS_ON_A_HOST)

    def in_checkout(self, project: str) -> int:
        return self.checkouts.get(project, CHANGING_IN_A_CHECKOUT)


@dataclass(frozen=True)
class Facts:
    requests: Sequence[Request] = ()  # in the order in which they get a place
    workers: Sequence[Worker] = ()
    askers: Sequence[Asker] = ()
    limits: Limits = field(default_factory=Limits)
    paused: bool = False
    hosts_away: frozenset[str] = frozenset()
    rate_limits: Mapping[str, str] = field(default_factory=dict)  # by vendor, in words


@dataclass
class Decision:
    """Each holds todos' numbers."""

    start: list[int] = field(default_factory=list)
    come_back: list[int] = field(default_factory=list)
    waits: dict[int, Wait] = field(default_factory=dict)


def decide(facts: Facts) -> Decision:
    decision, workers = Decision(), list(facts.workers)
    _bring_back(facts, workers, decision)
    for request in facts.requests:
        if wait := _hindrance(request, facts) or _crowding(request.place, workers, facts.limits):
            decision.waits[request.todo_id] = wait
        else:
            decision.start.append(request.todo_id)
            workers.append(Worker(request.todo_id, request.place))
    return decision


def _bring_back(facts: Facts, workers: list[Worker], decision: Decision) -> None:
    """An answered worker goes before every entry, and keeps from them the place it waits for."""
    wanting = [asker for asker in facts.askers if asker.answered or asker.stirring]
    kept = []
    for asker in sorted(wanting, key=_can_be_held):
        worker = Worker(asker.todo_id, asker.place)
        if _can_be_held(asker) and (wait := _crowding(asker.place, workers, facts.limits)):
            decision.waits[asker.todo_id] = wait
            kept.append(worker)
        else:
            decision.come_back.append(asker.todo_id)
            workers.append(worker)
    workers += kept


def _can_be_held(asker: Asker) -> bool:
    return asker.from_queue and not asker.stirring


def _hindrance(request: Request, facts: Facts) -> Wait | None:
    """Whatever keeps it waiting but the want of a place. The most lasting cause is named."""
    if request.paused:
        return Wait("paused", "It is paused.")
    if request.blockers:
        return _for_predecessors(request.blockers)
    if facts.paused:
        return Wait("queue_paused", "The queue is paused.")
    if request.place.host in facts.hosts_away:
        return Wait("host", f"Waits for {request.place.host}, which is away.")
    if request.vendor in facts.rate_limits:
        return Wait("rate_limit", facts.rate_limits[request.vendor])
    return request.obstacle


_HOLDS = {
    "dropped": "was dropped. Reopen and run it",
    "given_back": "was given back. Run it again",
    "failed": "did not start. Run it again",
}


def _for_predecessors(blockers: Mapping[int, Fate]) -> Wait:
    for todo_id, fate in blockers.items():
        if fate in _HOLDS:
            text = f"Held: #{todo_id} {_HOLDS[fate]}, or remove the dependency."
            return Wait("held", text, needs_owner=True)
    idle = [todo_id for todo_id, fate in blockers.items() if fate == "idle"]
    warning = f" Nobody has queued or run {numbers(idle)}." if idle else ""
    return Wait("predecessors", f"Waits for {numbers(blockers)}.{warning}")


def _crowding(place: Place, workers: Sequence[Worker], limits: Limits) -> Wait | None:
    on_host = [each for each in workers if each.place.host == place.host]
    changing = [
        each for each in on_host if each.place.changes and each.place.folder == place.folder
    ]
    in_project = [each for each in workers if each.place.project == place.project]
    in_checkout = limits.in_checkout(place.project) if place.changes else None
    for where, there, limit in (
        (f"in the checkout of {place.project} on {place.host}", changing, in_checkout),
        (f"in {place.project}", in_project, limits.projects.get(place.project)),
        (f"on {place.host}", on_host, limits.on_host(place.host)),
    ):
        if limit is not None and len(there) >= limit:
            behind = f", behind {numbers(each.todo_id for each in there)}" if there else ""
            return Wait("place", f"Waits for a place {where} (limit {limit}){behind}.")
    return None


def numbers(todo_ids: Iterable[int]) -> str:
    names = [f"#{todo_id}" for todo_id in sorted(todo_ids)]
    if len(names) > NAMED_TODOS + 1:
        names[NAMED_TODOS:] = [f"{len(names) - NAMED_TODOS:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


class Ending(NamedTuple):
    todo_id: int
    host: str
    vendor: str
    failed: bool


def repeated_failures(endings: Sequence[Ending]) -> list[int]:
    """The todos that failed in a row, newest last: of all, or of one vendor on one host."""
    rows: dict[tuple[str, str] | None, list[int]] = {}
    for ending in endings:
        for key in (None, (ending.host, ending.vendor)):
            rows[key] = [*rows.get(key, []), ending.todo_id] if ending.failed else []
    return next((row for row in rows.values() if len(row) >= FAILURES_THAT_PAUSE), [])
