"""What a todo can be run with: projects, hosts, and the chats that are open now."""

import contextlib
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from unicodedata import normalize

from fleet.reach import TROUBLE, link_for
from fleet.vendors import vendor_named
from fleet.vendors.interface import Chat
from ledger.models import Assignment, Host, Project
from ledger.queries import answers
from ledger.queries.lookups import in_use
from ledger.queries.shapes import host_json, project_json
from ledger.wire.fields import fold, quoted, storable
from ledger.wire.masking import excerpt
from ledger.wire.refusals import Conflict, NotFound, Refused
from ledger.wire.terms import VENDORS

# A host that hangs, and has not been noticed yet, holds the answer up for no longer.
PATIENCE_SECONDS = 2
RECENT_ASSIGNMENTS = 500
STALE = "That chat is no longer open, and no other was chosen. Choose again from options."


@dataclass
class Survey:
    host: Host
    vendors: list[str] = field(default_factory=list)
    chats: list[tuple[str, Chat]] = field(default_factory=list)
    answered: bool = False

    def take(self) -> None:
        with contextlib.suppress(*TROUBLE):
            link = link_for(self.host)
            self.vendors = [vendor for vendor in VENDORS if link.which(vendor)]
            self.answered = True
            for vendor in VENDORS:
                with contextlib.suppress(*TROUBLE):
                    self.chats += [(vendor, chat) for chat in vendor_named(vendor).chats(link)]


def survey(hosts: list[Host]) -> list[Survey]:
    surveys = [Survey(host) for host in hosts]
    pool = ThreadPoolExecutor(len(hosts) or 1)
    # Office's link may be so new that the ledger has not heard of it.
    asked = [pool.submit(s.take) for s in surveys if s.host.reachable or s.host.is_office]
    wait(asked, PATIENCE_SECONDS)
    pool.shutdown(wait=False)
    return surveys


def options(
    scope: str | None = None, project: str | None = None, host: str | None = None
) -> answers.Options:
    only_project = in_use(Project, project) if project else None
    only_host = in_use(Host, host) if host else None
    surveys = survey(list(Host.objects.filter(archived=False).order_by("id")))
    return {
        "projects": _projects(scope, [found.host.name for found in surveys]),
        "hosts": [_host(found) for found in surveys],
        "candidates": [
            candidate
            for found in surveys
            if only_host in (None, found.host)
            for candidate in _candidates(found, only_project)
        ],
    }


def _projects(scope: str | None, every_host: list[str]) -> list[answers.ProjectOption]:
    projects = Project.objects.filter(archived=False).prefetch_related("checkouts__host")
    used: list[int] = []
    if scope:
        newest = Assignment.objects.order_by("-id").values_list("id", flat=True).first() or 0
        in_scope = Assignment.objects.filter(
            id__gt=newest - RECENT_ASSIGNMENTS, todo__scope__folded_name=fold(scope)
        )
        used = list(in_scope.order_by("-id").values_list("project_id", flat=True))
    ranked = sorted(
        projects, key=lambda p: (used.index(p.pk) if p.pk in used else len(used), p.is_none)
    )
    return [
        {"name": p.name, "hosts": every_host if p.is_none else project_json(p)["hosts"]}
        for p in ranked
    ]


def _host(found: Survey) -> answers.HostOption:
    known = host_json(found.host)
    return {
        "name": known["name"],
        "reachable": found.answered,
        "vendors": found.vendors if found.answered else known["vendors"],
        "problem": None if found.answered else known["problem"] or "It did not answer in time.",
    }


def _candidates(found: Survey, project: Project | None) -> list[answers.Candidate]:
    chats = list(found.chats)
    if project and not project.is_none:
        paths = [checkout.path for checkout in project.checkouts.filter(host=found.host)]
        chats = [(v, chat) for v, chat in chats if any(lies_in(chat.folder, p) for p in paths)]
    return [
        {
            "key": f"{vendor}:{found.host.pk}:{chat.native_id}",
            "vendor": vendor,
            "host": found.host.name,
            "folder": storable(chat.folder),
            "title": excerpt(storable(chat.title), 200),
            "activity": chat.activity,
        }
        for vendor, chat in chats
    ]


def lies_in(folder: str, checkout: str) -> bool:
    """A Mac may store a name decomposed, and Claude Code reports it composed."""
    return normalize("NFC", f"{folder}/").startswith(normalize("NFC", f"{checkout.rstrip('/')}/"))


def open_chat(key: str) -> tuple[str, Host, Chat]:
    """The vendor, the host and the chat that a candidate key names. No other is ever chosen."""
    vendor, host_id, native_id = [*key.split(":", 2), "", ""][:3]
    if vendor not in VENDORS or not (host_id.isdecimal() and len(host_id) < 10 and native_id):
        raise Refused(f"{quoted(key)} is no candidate key. Copy one exactly from options.")
    if not (host := Host.objects.filter(pk=int(host_id), archived=False).first()):
        raise NotFound("That candidate's host is no longer in use. Choose again from options.")
    try:
        chats = vendor_named(vendor).chats(link_for(host))
    except TROUBLE as trouble:
        raise Conflict(f"Coop cannot see that chat now. {excerpt(str(trouble))}") from None
    if not (chat := next((each for each in chats if each.native_id == native_id), None)):
        raise Conflict(STALE)
    return vendor, host, chat
