"""What starts, and what everything else waits for, as a pure function of plain facts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ledger.wire.vendors import REGISTRY

WORKERS_ON_A_HOST = 4
CHANGING_IN_A_CHECKOUT = 1
FAILURES_THAT_PAUSE = 3
NAMED_TODOS = 8

# `idle` is a predecessor that nobody has queued or run.
Fate = Literal[
    "coming",
    "idle",
    "dropped",
    "given_back",
    "taken_back",
    "failed",
    "rejected",
    "unmerged",
    "closed",
]
Spot = tuple[str, str]  # a host and a folder


class Place(NamedTuple):
    host: str
    project: str
    folder: str
    changes: bool

    @property
    def spot(self) -> Spot:
        return self.host, self.folder


class Seat(NamedTuple):
    """A place where an entry may start, and the vendors for it there, the preferred one first."""

    place: Place
    vendors: tuple[str, ...]


class Worker(NamedTuple):
    todo_id: int
    place: Place


class Asker(NamedTuple):
    """A worker on standby: it asked a question, or is to rework what it had finished."""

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
    seats: tuple[Seat, ...]
    paused: bool = False
    blockers: Mapping[int, Fate] = {}
    hold: Wait | None = None  # whatever the seat
    obstacles: Mapping[Place, Wait] = {}  # what the last look there found
    to_look_at: frozenset[Place] = frozenset()  # where that look is old
    near: frozenset[Spot] = frozenset()  # where its predecessors were worked on
    tie: str = ""  # why it has only one seat


class Choice(NamedTuple):
    place: Place
    vendor: str
    because: str = ""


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
    vendors_held: Mapping[str, Wait] = field(default_factory=dict)


@dataclass
class Decision:
    """Each holds todos' numbers."""

    start: dict[int, Choice] = field(default_factory=dict)
    come_back: list[int] = field(default_factory=list)
    waits: dict[int, Wait] = field(default_factory=dict)
    # An obstacle stands until the next look, whatever else the entry waits for meanwhile.
    obstacles: dict[int, Wait] = field(default_factory=dict)


class Crowd(NamedTuple):
    """The workers that one limit counts."""

    where: str
    todo_ids: list[int]
    limit: int | None


class Room:
    """The workers, counted as each limit counts them."""

    def __init__(self, workers: Iterable[Worker], limits: Limits) -> None:
        self._limits = limits
        self._there: dict[object, list[int]] = defaultdict(list)
        self._crowds: dict[Place, tuple[Crowd, Crowd, Crowd]] = {}
        for worker in workers:
            self.add(worker)

    def around(self, place: Place) -> tuple[Crowd, Crowd, Crowd]:
        """In its checkout, in its project and on its host."""
        if place not in self._crowds:
            host, project, limits, there = place.host, place.project, self._limits, self._there
            in_checkout = limits.in_checkout(project) if place.changes else None
            self._crowds[place] = (
                Crowd(f"in the checkout of {project} on {host}", there[place.spot], in_checkout),
                Crowd(f"in {project}", there[None, project], limits.projects.get(project)),
                Crowd(f"on {host}", there[host], limits.on_host(host)),
            )
        return self._crowds[place]

    def add(self, worker: Worker) -> None:
        in_checkout, *others = self.around(worker.place)
        for crowd in [in_checkout, *others] if worker.place.changes else others:
            crowd.todo_ids.append(worker.todo_id)

    def full(self, place: Place) -> Crowd | None:
        for crowd in self.around(place):
            if crowd.limit is not None and len(crowd.todo_ids) >= crowd.limit:
                return crowd
        return None


def decide(facts: Facts) -> Decision:
    decision, room = Decision(), Room(facts.workers, facts.limits)
    _bring_back(facts, room, decision)
    hindrances = [_hindrance(request, facts) for request in facts.requests]
    ready = [each for each, wait in zip(facts.requests, hindrances, strict=True) if not wait]
    needed = Counter(each.seats[0].place.spot for each in ready if len(each.seats) == 1)
    # Places only fill up, so what kept one entry out keeps out all that are like it.
    refused: dict[object, Wait] = {}
    for request, wait in zip(facts.requests, hindrances, strict=True):
        if obstacle := _obstructed(request, facts):
            decision.obstacles[request.todo_id] = obstacle
        alike = (request.seats, request.tie, request.to_look_at, *request.obstacles.items())
        if wait := wait or refused.get(alike):
            decision.waits[request.todo_id] = wait
        elif free := [seat for seat in request.seats if _is_free(seat, request, facts, room)]:
            decision.start[request.todo_id] = choice = _choose(free, request, facts, room, needed)
            room.add(Worker(request.todo_id, choice.place))
        else:
            decision.waits[request.todo_id] = refused[alike] = _for_a_seat(request, facts, room)
    return decision


def choose_now(request: Request, facts: Facts) -> Choice:
    """For a todo that is run by hand. It gets the best seat that there is, and is never held."""
    room = Room(facts.workers, facts.limits)
    usable = [seat for seat in request.seats if not _unusable(seat, request, facts)]
    free = [seat for seat in usable if not room.full(seat.place)]
    up = [seat for seat in request.seats if seat.place.host not in facts.hosts_away]
    choice = _choose(free or usable or up or request.seats, request, facts, room, Counter())
    return choice if free or not choice.because else choice._replace(because="Nothing was free.")


def _bring_back(facts: Facts, room: Room, decision: Decision) -> None:
    """An answered worker goes before every entry, and keeps from them the place it waits for."""
    wanting = [asker for asker in facts.askers if asker.answered or asker.stirring]
    kept = []
    for asker in sorted(wanting, key=_can_be_held):
        worker = Worker(asker.todo_id, asker.place)
        if _can_be_held(asker) and (crowd := room.full(asker.place)):
            decision.waits[asker.todo_id] = _for_a_place([crowd])
            kept.append(worker)
        else:
            decision.come_back.append(asker.todo_id)
            room.add(worker)
    for worker in kept:
        room.add(worker)


def _can_be_held(asker: Asker) -> bool:
    return asker.from_queue and not asker.stirring


def _hindrance(request: Request, facts: Facts) -> Wait | None:
    """Whatever keeps it waiting but the want of a seat. The most lasting cause is named."""
    if request.paused:
        return Wait("paused", "It is paused.")
    if request.blockers:
        return _for_predecessors(request.blockers)
    if facts.paused:
        return Wait("queue_paused", "The queue is paused.")
    return request.hold


_HOLDS = {
    "dropped": "was dropped. Reopen and run it",
    "given_back": "was given back. Run it again",
    "taken_back": "was taken back from its worker. Run it again",
    "failed": "did not start. Run it again",
    "rejected": "was sent back, and nothing was changed. Review it again",
    "closed": "had its pull request closed without a merge. Reopen that",
}


def _for_predecessors(blockers: Mapping[int, Fate]) -> Wait:
    for todo_id, fate in blockers.items():
        if fate in _HOLDS:
            text = f"Held: #{todo_id} {_HOLDS[fate]}, or remove the dependency."
            return Wait("held", text, needs_owner=True)
    if unmerged := [todo_id for todo_id, fate in blockers.items() if fate == "unmerged"]:
        return Wait("merge", f"Waits for you to merge the pull request of {numbers(unmerged)}.")
    idle = [todo_id for todo_id, fate in blockers.items() if fate == "idle"]
    warning = f" Nobody has queued or run {numbers(idle)}." if idle else ""
    return Wait("predecessors", f"Waits for {numbers(blockers)}.{warning}")


def _obstructed(request: Request, facts: Facts) -> Wait | None:
    """An obstacle counts only if there is no way around it."""
    if request.obstacles and all(
        place in request.obstacles or place.host in facts.hosts_away for place, _ in request.seats
    ):
        return next(iter(request.obstacles.values()))
    return None


def _unusable(seat: Seat, request: Request, facts: Facts) -> Wait | None:
    if seat.place.host in facts.hosts_away:
        return Wait("host", f"Waits for {seat.place.host}, which is away.")
    if all(vendor in facts.vendors_held for vendor in seat.vendors):
        return facts.vendors_held[seat.vendors[0]]
    return None if seat.place in request.to_look_at else request.obstacles.get(seat.place)


def _is_free(seat: Seat, request: Request, facts: Facts, room: Room) -> bool:
    return not room.full(seat.place) and not _unusable(seat, request, facts)


def _for_a_seat(request: Request, facts: Facts, room: Room) -> Wait:
    """Of several seats, it speaks of those that are likely to open first."""
    waits = {seat.place: _unusable(seat, request, facts) for seat in request.seats}
    if crowds := [crowd for place in waits if not waits[place] and (crowd := room.full(place))]:
        wait = _for_a_place(crowds)
    else:
        causes = filter(None, waits.values())
        wait = min(causes, key=lambda each: (each.cause == "host", each.needs_owner))
    is_plain = not request.tie or wait.cause == "commits"
    return wait if is_plain else wait._replace(text=f"{wait.text} {request.tie}")


def _for_a_place(crowds: Sequence[Crowd]) -> Wait:
    first, ahead = crowds[0], {todo_id for crowd in crowds for todo_id in crowd.todo_ids}
    where = f"{first.where} (limit {first.limit})"
    if any(crowd.todo_ids is not first.todo_ids for crowd in crowds):
        where = f"in any of {len(crowds)} checkouts"
    behind = f", behind {numbers(ahead)}" if ahead else ""
    return Wait("place", f"Waits for a place {where}{behind}.")


def _choose(
    seats: Sequence[Seat], request: Request, facts: Facts, room: Room, needed: Counter[Spot]
) -> Choice:
    """`needed` counts the entries that can start nowhere else."""

    def drawbacks(seat: Seat) -> tuple[int, ...]:
        place = seat.place
        in_checkout, _, on_host = (len(crowd.todo_ids) for crowd in room.around(place))
        doubtful, far = place in request.obstacles, place.spot not in request.near
        return doubtful, in_checkout, far, needed[place.spot], on_host

    place, vendors = min(seats, key=drawbacks)
    vendor = next((each for each in vendors if each not in facts.vendors_held), vendors[0])
    reasons = [request.tie]
    if len(request.seats) > 1:
        reasons.append(_why_there(place, len(seats), request))
    if vendor != vendors[0]:
        reasons.append(f"{REGISTRY[vendors[0]].title} was at its limit.")
    return Choice(place, vendor, " ".join(filter(None, reasons)))


def _why_there(place: Place, free: int, request: Request) -> str:
    if place.spot in request.near:
        return "The todo before it was done there."
    if free == 1:
        return f"It was the only free one of {len(request.seats)} checkouts."
    return f"It was the least busy of {free} free checkouts."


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
