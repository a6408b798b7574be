"""Where an entry may start, and with which vendors. The queries do not grow with the queue."""

import functools
from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from django.db.models import Q, QuerySet

from fleet.queue.rules import Place, Request, Seat, Spot, Wait
from fleet.reach import layout_on
from ledger import clock
from ledger.models import Assignment, Checkout, Dispatch, Host, Project, QueueEntry, Shelf
from ledger.queries.queue import the_queue
from ledger.wire.terms import SANDBOX, VENDORS

# How long a vendor that failed to start in a checkout is passed over there.
DISTRUST = timedelta(hours=1)
Spots = dict[tuple[int, int], list[Spot]]  # by todo and project


class Wish(NamedTuple):
    """What many entries have in common."""

    project: Project
    host: Host | None  # None is any
    vendors: tuple[str, ...]
    changes: bool


def requests(entries: Sequence[QueueEntry]) -> list[Request]:
    """An entry need not be saved."""
    if not entries:
        return []
    fleet, now = Fleet(), clock.now().timestamp()
    wishes = {entry.todo_id: _wish(entry) for entry in entries}
    choosing = [todo_id for todo_id, wish in wishes.items() if len(fleet.folders(wish)) > 1]
    begun, committed = _begun(choosing), _committed(choosing)
    made = []
    for entry in entries:
        wish, key = wishes[entry.todo_id], (entry.todo_id, entry.project_id)
        near = committed.get(key, [])
        ties = [(spot, "Its unfinished work is there.") for spot in begun.get(key, [])]
        kept = [spot for spot in near if spot in fleet.folders(wish).keys() - fleet.shared(wish)]
        ties += [(spot, "The commits that it comes after are only there.") for spot in kept]
        spot, tie = next((each for each in ties if each[0] in fleet.folders(wish)), (None, ""))
        seats = fleet.seats(wish, spot)
        looks = [(s.place, entry.obstacle_in(*s.place.spot)) for s in seats if entry.obstacles]
        found = {place: look for place, look in looks if look}
        made.append(
            Request(
                entry.todo_id,
                seats,
                entry.paused,
                hold=None if seats else _nowhere(wish),
                obstacles={p: Wait("commits", o.text, o.needs_owner) for p, o in found.items()},
                to_look_at=frozenset(place for place, look in found.items() if look.until <= now),
                near=frozenset(near),
                tie=tie,
            )
        )
    return made


def _wish(entry: QueueEntry) -> Wish:
    vendors = [entry.vendor]
    if entry.any_vendor:
        # Where one vendor works unattended, one that cannot would stand at its first prompt.
        permissions = entry.project.permissions
        sandboxed = [vendor for vendor in VENDORS if permissions.get(vendor) == SANDBOX]
        vendors = sorted(sandboxed or VENDORS, key=lambda vendor: vendor != entry.vendor)
    host = None if entry.any_host else entry.host
    return Wish(entry.project, host, tuple(vendors), entry.changes)


def _nowhere(wish: Wish) -> Wait:
    where = f"{wish.project} on {wish.host}" if wish.host else wish.project
    text = f"Held: {where} is archived or has no checkout. Bring it back, or cancel the entry."
    return Wait("held", text, needs_owner=True)


class Fleet:
    """The hosts and checkouts as they are now."""

    def __init__(self) -> None:
        self._hosts = Host.objects.filter(archived=False).order_by("id").in_bulk()
        self._checkouts: dict[int, list[tuple[Host, str]]] = defaultdict(list)
        for project, host, path in Checkout.objects.values_list("project", "host", "path"):
            if host in self._hosts:
                self._checkouts[project].append((self._hosts[host], path))
        self.folders = functools.cache(self._folders)
        self.seats = functools.cache(self._seats)

    def _folders(self, wish: Wish) -> dict[Spot, Host]:
        found = [] if wish.project.archived else self._checkouts[wish.project.pk]
        if wish.project.is_none:
            known = [h for h in self._hosts.values() if h.is_office or "coop_home" in h.facts]
            found = [(host, layout_on(host).scratch) for host in known]
        return {(host.name, path): host for host, path in found if wish.host in (None, host)}

    def shared(self, wish: Wish) -> list[Spot]:
        """Work in a checkout that neither pulls nor pushes would never meet the others'."""
        project, folders = wish.project, self.folders(wish)
        return [spot for spot in folders if project.is_none or project.syncs_on(folders[spot])]

    def _seats(self, wish: Wish, only: Spot | None) -> tuple[Seat, ...]:
        """What has no vendor that works is kept as a last resort, so that its launch says why."""
        folders = self.folders(wish)
        spots = [only] if only else self.shared(wish) or list(folders)[:1]
        places = {Place(s[0], wish.project.name, s[1], wish.changes): folders[s] for s in spots}
        working = [Seat(place, self._working(wish, host, place)) for place, host in places.items()]
        return tuple(seat for seat in working if seat.vendors) or tuple(
            Seat(place, wish.vendors) for place in places
        )

    def _working(self, wish: Wish, host: Host, place: Place) -> tuple[str, ...]:
        def works(vendor: str) -> bool:
            program = host.vendors.get(vendor)
            is_fit = bool(program and program["version"] and not program["problem"])
            # A host that has not been inspected yet may have any.
            is_there = is_fit or not host.vendors
            return is_there and (host.pk, place.folder, vendor) not in self._failed

        return tuple(filter(works, wish.vendors))

    @functools.cached_property
    def _failed(self) -> set[tuple[int, str, str]]:
        since = max(filter(None, [clock.now() - DISTRUST, the_queue().resumed_at]))
        rows = Assignment.objects.filter(
            state=Assignment.State.FAILED, passed_over=True, ended_at__gt=since
        )
        return set(rows.values_list("host", "folder", "vendor"))


def _begun(todo_ids: list[int]) -> Spots:
    """Where each has work set aside, or a worker that is about to be relieved."""
    relieved = Q(ended_at=None, changes=True, session__host__reachable=True)
    unfinished = Q(shelves__state__in=sorted(set(Shelf.State) - {Shelf.State.ENDED}))
    return _spots(Dispatch.objects.filter(relieved | unfinished, todo__in=todo_ids), "todo")


def _committed(todo_ids: list[int]) -> Spots:
    """Where the predecessors of each were worked on."""
    finished = Dispatch.objects.filter(
        state__in=[Dispatch.State.RESOLVED, Dispatch.State.CLOSED], changes=True
    )
    return _spots(finished.filter(todo__dependents__todo__in=todo_ids), "todo__dependents__todo")


def _spots(dispatches: QuerySet[Dispatch], todo: str) -> Spots:
    found: Spots = defaultdict(list)
    rows = dispatches.order_by("-id").values_list(todo, "project", "session__host__name", "folder")
    for todo_id, project_id, host, folder in rows:
        found[todo_id, project_id].append((host, folder))
    return found
