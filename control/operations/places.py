"""Projects, hosts and scopes."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from django.db import connection

from control.operations.declaration import Command, Read
from fleet.launch import hosts
from fleet.links.shapes import HostFacts
from fleet.vendors import vendor_named
from ledger.commands import places
from ledger.commands.core import Origin, Provisional
from ledger.models import Checkout, Host, Named, Project, Scope
from ledger.queries.lookups import in_use, named
from ledger.queries.shapes import host_json, project_json
from ledger.wire import terms
from ledger.wire.fields import Json, Shape, choice, flag, fold, line, name, number, text
from ledger.wire.refusals import Refused

NAME = name("Its name.").needed()
RISK = "The check runs the worker's code as you, with no prompt and outside the vendor's sandbox."
OWN_SETTINGS = "settings"
PERMISSION_FIELDS = {"claude": "permission_mode", "codex": "codex_permission"}


def permissions_of(vendor: str) -> dict[str, str]:
    own = "Only what your own settings allow. Untouched, they stop a worker at its first commit."
    return {**vendor_named(vendor).permissions, OWN_SETTINGS: own}


PROJECT_SETTINGS: Shape = {
    **{
        field: choice(
            f"What its {vendor_named(vendor).title} workers may do unasked.",
            list(permissions_of(vendor)),
        )
        for vendor, field in PERMISSION_FIELDS.items()
    },
    "sync": flag("Pull at the start and push at the end on office too."),
    "instructions": text("What each of its workers is told, besides the todo.", 10_000),
}


def locate(host: str, path: str, **fields: Any) -> Json:
    machine = in_use(Host, host)
    must_push = not machine.is_office or bool(fields.get("sync"))
    path, problems = hosts.locate_checkout(machine, path, must_push)
    return {**fields, "host": host, "path": path, "problems": problems}


def add_project(
    origin: Origin, name: str, host: str, path: str, problems: list[str], **settings: Any
) -> Json:
    new = not Project.objects.filter(folded_name=fold(name)).exists()
    known = Checkout.objects.filter(project__folded_name=fold(name), host__folded_name=fold(host))
    if former := known.exclude(path=path).first():
        problems = [f"This replaces its checkout at {former.path}.", *problems]
    places.add_checkout(origin, name, host, path)
    return {**set_project(origin, name, **settings), "new": new, "problems": problems}


def set_project(
    origin: Origin,
    name: str,
    sync: bool | None = None,
    instructions: str | None = None,
    **chosen: str,
) -> Json:
    permissions = {
        vendor: "" if chosen[field] == OWN_SETTINGS else chosen[field]
        for vendor, field in PERMISSION_FIELDS.items()
        if field in chosen
    }
    project = places.configure_project(origin, name, permissions, sync, instructions)
    return {"project": project_json(project)}


def set_check(
    origin: Origin, name: str, command: str = "", off: bool = False, seconds: int | None = None
) -> Json:
    if command and off:
        raise Refused("Give a command or turn the check off, not both.")
    if not (command := "" if off else command or named(Project, name).check_command) and not off:
        raise Refused(f"{name} has no check yet. Give the command that it is to run.")
    project = places.set_check(origin, name, command, seconds)
    told = f"{project} has no check, so a report closes its todo at once."
    if command:
        told = f"Coop checks each result in {project}, for up to {project.check_seconds} s. {RISK}"
    return {"project": project_json(project), "message": told}


def look_at_host(name: str, ssh_target: str) -> Json:
    facts, programs, problems = hosts.first_look(ssh_target)
    found = {"facts": facts, "programs": programs, "problems": problems}
    return {"name": name, "ssh_target": ssh_target, **found}


def add_host(
    origin: Origin,
    name: str,
    ssh_target: str,
    facts: HostFacts,
    programs: Json,
    problems: list[str],
) -> Json:
    host = places.add_host(origin, name, ssh_target, facts._asdict())
    places.observe_host(host.pk, vendors=programs)
    host.refresh_from_db()
    return {"host": {**host_json(host), "reachable": True}, "problems": problems}


def check_hosts(name: str | None = None) -> Json:
    def check(host: Host) -> Json:
        try:
            problems = hosts.check(host)
            return {**host_json(Host.objects.get(pk=host.pk)), "problems": problems}
        finally:
            connection.close()

    chosen = [in_use(Host, name)] if name else Host.objects.filter(archived=False).order_by("id")
    with ThreadPoolExecutor(20) as pool:
        return {"hosts": list(pool.map(check, chosen))}


def _upkeep(model: type[Named], shown: Callable[[Any], Json]) -> dict[str, Command]:
    what = str(model._meta.model_name)

    def rename(origin: Origin, name: str, new_name: str) -> Json:
        return {what: shown(places.rename(origin, model, name, new_name))}

    def archiver(archived: bool) -> Callable[..., Json]:
        return lambda origin, name: {what: shown(places.archive(origin, model, name, archived))}

    return {
        f"{what}.rename": Command(f"Rename a {what}.", {"name": NAME, "new_name": NAME}, rename),
        f"{what}.archive": Command(
            f"Stop offering a {what}. Its history stays.", {"name": NAME}, archiver(True)
        ),
        f"{what}.restore": Command(
            f"Offer an archived {what} again.", {"name": NAME}, archiver(False)
        ),
    }


def scope_json(scope: Scope) -> Json:
    return {"name": scope.name, "archived": scope.archived}


COMMANDS = {
    "project.add": Command(
        "Add a project, or give it a checkout on another host.",
        {
            "name": NAME,
            "path": text("The checkout's whole path on that host.", 4096).needed(),
            "host": terms.HOST.optional(terms.OFFICE),
            **PROJECT_SETTINGS,
        },
        add_project,
        locate,
    ),
    "project.set": Command(
        "Change what a project's workers may and must do.",
        {"name": NAME, **PROJECT_SETTINGS},
        set_project,
    ),
    "project.check": Command(
        f"Set the command that must pass before a worker's todo closes. {RISK}",
        {
            "name": NAME,
            "command": line("A line for /bin/sh, run in the checkout. 0 is a pass.", 2000),
            "seconds": number("Its deadline. It begins as 900.", 1, 6 * 3600),
            "off": flag("Have no check."),
        },
        set_check,
    ),
    "host.add": Command(
        "Check a machine through the path that a launch takes, and add it.",
        {"name": NAME, "ssh_target": line("Whatever your own ssh takes to reach it.").needed()},
        add_host,
        look_at_host,
    ),
    "host.check": Command(
        "Check one host, or all: programs, sign-in, and whether git can push.",
        {"name": NAME.optional()},
        lambda origin, hosts: Provisional(hosts=hosts),
        check_hosts,
    ),
    **_upkeep(Project, project_json),
    **_upkeep(Host, host_json),
    **_upkeep(Scope, scope_json),
}


def list_projects() -> Json:
    projects = Project.objects.prefetch_related("checkouts__host")
    return {"items": [project_json(project) for project in projects]}


def list_permissions() -> Json:
    return {
        "items": [
            {
                "vendor": vendor,
                "title": vendor_named(vendor).title,
                "field": field,
                "choices": permissions_of(vendor),
            }
            for vendor, field in PERMISSION_FIELDS.items()
        ]
    }


READS = {
    "projects": Read("Every project.", {}, list_projects),
    "permissions": Read("What a project can let its workers do unasked.", {}, list_permissions),
    "hosts": Read("Every host.", {}, lambda: {"items": list(map(host_json, Host.objects.all()))}),
    "scopes": Read(
        "Every scope.", {}, lambda: {"items": list(map(scope_json, Scope.objects.all()))}
    ),
}
