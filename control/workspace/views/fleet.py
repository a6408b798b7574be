"""Hosts and projects, and the dialogs that add and set them up."""

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from control.operations import look_up
from control.workspace.cards import cards_of
from control.workspace.views.pages import query_of, workspace
from fleet.launch.options import options
from ledger.models import LIVE_STATES, Host, Project, Session
from ledger.queries.lookups import dispatches, in_use
from ledger.queries.shapes import host_json, project_json
from ledger.queries.standing import stopping_note
from ledger.wire import terms
from ledger.wire.operations.places import OWN_SETTINGS, UNATTENDED
from ledger.wire.run_options import ANY, EFFORTS, RunOptions
from ledger.wire.vendors import REGISTRY

CHATS_ON_A_HOST = 8
HOST = {"host": terms.HOST.optional(terms.OFFICE)}


def _hosts() -> QuerySet[Host]:
    return Host.objects.filter(archived=False).order_by("id")


@workspace
def fleet(request: HttpRequest) -> HttpResponse:
    live = dispatches().filter(state__in=LIVE_STATES).select_related("todo__scope")
    work = sorted(live.defer("todo__body", "todo__search_text"), key=lambda each: -each.pk)
    cards = {card.id: card for card in cards_of(each.todo for each in work)}
    stopping = list(Session.objects.filter(stop_due_at__isnull=False).select_related("host"))
    hosts = []
    for host in _hosts():
        here = [cards[each.todo_id] for each in work if each.session.host_id == host.pk]
        chats = {
            "cards": here[:CHATS_ON_A_HOST],
            "more": len(here[CHATS_ON_A_HOST:]),
            "stopping": [(s, stopping_note(s)) for s in stopping if s.host_id == host.pk],
        }
        hosts.append({**host_json(host), "id": host.pk, **chats})
    projects = Project.objects.filter(archived=False).prefetch_related("checkouts__host")
    shown = [
        {**project_json(project), "id": project.pk, "unasked": _unasked(project)}
        for project in projects
        if not project.is_none
    ]
    return render(request, "workspace/fleet.html", {"hosts": hosts, "projects": shown})


def _unasked(project: Project) -> dict[str, str]:
    keys = {vendor: project.permissions.get(vendor, OWN_SETTINGS) for vendor in terms.VENDORS}
    return {vendor: _title(vendor, key) for vendor, key in keys.items()}


def _title(vendor: str, key: str) -> str:
    return {**REGISTRY[vendor].permissions, OWN_SETTINGS: "My own settings"}.get(key, key)


@workspace
def chats(request: HttpRequest) -> HttpResponse:
    """Every chat that is open on a host now, which only the host can say."""
    host = in_use(Host, query_of(request, HOST)["host"])
    found = options(host=host.name)
    [state] = [each for each in found["hosts"] if each["name"] == host.name]
    context = {"host": state, "chats": found["candidates"]}
    return render(request, "workspace/dialogs/chats.html", context)


@workspace
def host_dialog(request: HttpRequest) -> HttpResponse:
    return render(request, "workspace/dialogs/host.html")


@workspace
def set_up_dialog(request: HttpRequest, vendor: str) -> HttpResponse:
    plan = look_up(f"setup/{vendor}", query_of(request, HOST))
    return render(request, "workspace/dialogs/set_up.html", {**plan, "vendor": vendor})


@workspace
def project_dialog(request: HttpRequest, part: str) -> HttpResponse:
    """A new project has both parts: a checkout, and what its workers may do unasked."""
    name = query_of(request, {"name": terms.PROJECT}).get("name")
    project = in_use(Project, name) if name else None
    vendors = look_up("permissions", {})["items"]
    for vendor in vendors:
        choices = vendor["choices"].items()
        vendor["choices"] = [(key, _title(vendor["vendor"], key), says) for key, says in choices]
        vendor["chosen"] = project and project.permissions.get(vendor["vendor"], OWN_SETTINGS)
    context = {"project": project, "part": part, "vendors": vendors, "hosts": _hosts()}
    if project and part == "checkout":
        context["checkouts"] = project.checkouts.select_related("host")
    return render(request, "workspace/dialogs/project.html", {**context, "unattended": UNATTENDED})


@workspace
def defaults_dialog(request: HttpRequest) -> HttpResponse:
    project = in_use(Project, query_of(request, {"name": terms.PROJECT.needed()})["name"])
    context = {
        "project": project,
        "chosen": {"host": terms.OFFICE, **RunOptions()._asdict(), **project.run_defaults},
        "hosts": project_json(project)["hosts"],
        "vendors": [*terms.VENDORS, ANY],
        "efforts": EFFORTS,
    }
    return render(request, "workspace/dialogs/defaults.html", context)


@workspace
def allow_dialog(request: HttpRequest) -> HttpResponse:
    project = in_use(Project, query_of(request, {"name": terms.PROJECT.needed()})["name"])
    advice = look_up("sandbox", {"name": project.name})
    kinds = [
        {
            "field": field,
            "title": title,
            "example": example,
            "allowed": allowed,
            "suggested": advice[field],
        }
        for field, title, example, allowed in (
            ("domain", "Domains", "example.com", project.allowed_domains),
            ("write", "Writable folders", "~/.cache/example", project.writable_folders),
        )
    ]
    context = {"project": project, "kinds": kinds, "problems": advice["problems"]}
    return render(request, "workspace/dialogs/allow.html", context)
