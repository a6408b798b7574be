"""Checking a host through the path that a launch takes, and keeping it awake."""

import contextlib
import re

from django.conf import settings

from fleet.git import checkouts
from fleet.links.client import link_to_target
from fleet.links.link import Link
from fleet.links.shapes import HostFacts, LinkError
from fleet.reach import link_for
from fleet.scheduler import BINDING_ENDS, Beat, woken_by
from fleet.vendors import vendor_named
from fleet.vendors.interface import Program, VendorError
from ledger.commands import places
from ledger.models import ACTIVE_STATES, Assignment, Dispatch, Host
from ledger.wire.fields import Json, storable
from ledger.wire.masking import excerpt
from ledger.wire.refusals import Conflict, Refused
from ledger.wire.terms import VENDORS

OLDEST_GIT = (2, 31)  # for settings in GIT_CONFIG_COUNT
FORBIDDEN = (
    "Check its permissions. A Mac keeps Desktop, Documents and Downloads from ssh and from "
    "services without Full Disk Access, so a checkout is better kept elsewhere."
)


def _inspect(link: Link, vendor: str) -> Program:
    try:
        version, problem = vendor_named(vendor).inspect(link)
    except (VendorError, OSError) as trouble:
        version, problem = "", str(trouble)
    return Program(storable(version), storable(problem))


def programs_on(link: Link) -> Json:
    return {vendor: _inspect(link, vendor)._asdict() for vendor in VENDORS}


def problems_on(link: Link, programs: Json, folders: list[str]) -> list[str]:
    """What would stop a worker. One vendor is enough, so a missing one counts only if both are."""
    installed = [program for vendor, program in programs.items() if link.which(vendor)]
    problems = [p["problem"] for p in installed or programs.values() if p["problem"]]
    if problem := _git_problem(link):
        return [excerpt(p) for p in (*problems, problem)]
    return [excerpt(p) for p in problems] + [p for f in folders if (p := push_warning(link, f))]


def _git_problem(link: Link) -> str:
    if not link.which("git"):
        return "git is not installed there, or not on the PATH. Install it."
    ran = link.run(["git", "--version"])  # a Mac has a stub of that name until git is installed
    if not (version := re.search(r"git version (\d+)\.(\d+)", ran.out)):
        return f"git does not run there. Install it. It said: {storable(ran.err.strip())}"
    if (int(version[1]), int(version[2])) < OLDEST_GIT:
        return f"{version[0]} is too old. Install {OLDEST_GIT[0]}.{OLDEST_GIT[1]} or newer there."
    return ""


def push_warning(link: Link, folder: str) -> str:
    if not (problem := storable(checkouts.push_problem(link, folder))):
        return ""
    return (
        f"git cannot push from {folder} unattended, so its workers cannot either. Give it a "
        f"remote, and a key or credential that needs no prompt. git said: {problem}"
    )


def first_look(ssh_target: str) -> tuple[HostFacts, Json, list[str]]:
    """The facts, programs and problems of a host that is not saved yet."""
    try:
        link = link_to_target(settings.COOP_HOME, ssh_target)
        programs = programs_on(link)
        return link.facts, programs, problems_on(link, programs, [])
    except LinkError as trouble:
        raise Conflict(f"The host was not added. {excerpt(storable(str(trouble)))}") from None


def check(host: Host) -> list[str]:
    pushed = [
        c.path for c in host.checkouts.filter(project__archived=False) if c.project.syncs_on(host)
    ]
    try:
        link = link_for(host)
        programs = programs_on(link)
        places.observe_host(host.pk, vendors=programs)
        return problems_on(link, programs, pushed)
    except LinkError as trouble:
        return [excerpt(storable(str(trouble)))]


def locate_checkout(host: Host, path: str, must_push: bool) -> tuple[str, list[str]]:
    """The checkout's real path, and what a worker would stumble over there."""
    if not path.startswith(("/", "~/")):
        raise Refused(f"Give the checkout's whole path on {host}, starting with / or ~/.")
    try:
        link = link_for(host)
        folder = checkouts.real_folder(link, path)
        warning = push_warning(link, folder) if must_push else ""
    except LinkError as trouble:
        raise Conflict(f"Coop cannot look at {host} now. {excerpt(str(trouble))}") from None
    except OSError as trouble:
        remedy = (
            FORBIDDEN if isinstance(trouble, PermissionError) else "Clone the repository first."
        )
        raise Refused(f"{path} cannot be opened on {host} ({trouble.strerror}). {remedy}") from None
    return folder, [warning] if warning else []


def inspect(host_id: int) -> None:
    with contextlib.suppress(LinkError):
        places.observe_host(host_id, vendors=programs_on(link_for(Host.objects.get(pk=host_id))))


def keep_awake(host_id: int, wanted: bool) -> None:
    with contextlib.suppress(LinkError):
        link_for(Host.objects.get(pk=host_id)).keep_awake(wanted)


# An inspection starts the vendors' programs, which a flapping link must not do each time.
INSPECTION_SECONDS = 3600


@woken_by("host.*", "dispatch.accepted", *BINDING_ENDS)
class HostCare:
    """Inspects a host when its link comes up, and keeps a Mac awake while it owes work."""

    def __init__(self) -> None:
        self._inspected: dict[int, float] = {}
        self._awake: dict[int, tuple[float, bool]] = {}

    def __call__(self, beat: Beat) -> None:
        for host in beat.hosts.values():
            if not host.reachable:
                continue
            connection = beat.hub.status(host.name).tried_at
            stale = connection - self._inspected.get(host.pk, 0) > INSPECTION_SECONDS
            if stale and beat.start(inspect, host.pk, lane="care", host_id=host.pk):
                self._inspected[host.pk] = connection
            if host.facts.get("platform") == "darwin":
                self._keep_awake(beat, host.pk, connection)

    def _keep_awake(self, beat: Beat, host_id: int, connection: float) -> None:
        owes = (
            Dispatch.objects.filter(
                state=Dispatch.State.ACCEPTED, session__host_id=host_id
            ).exists()
            or Assignment.objects.filter(state__in=ACTIVE_STATES, host_id=host_id).exists()
        )
        if self._awake.get(host_id) != (connection, owes) and beat.start(
            keep_awake, host_id, owes, lane="care", host_id=host_id
        ):
            self._awake[host_id] = (connection, owes)
