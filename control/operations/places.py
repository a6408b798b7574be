"""Projects, hosts and scopes."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from django.db import connection

from control.operations.binding import handles
from fleet.launch import hosts
from fleet.launch.unattended import advice, sandbox_problems
from fleet.links.shapes import HostFacts
from fleet.queue.overview import why_not_spread
from fleet.vendors import vendor_named
from ledger.commands import places
from ledger.commands.core import Origin, Provisional
from ledger.models import Checkout, Host, Named, Project, Scope
from ledger.queries.lookups import in_use, named
from ledger.queries.shapes import host_json, project_json
from ledger.wire.fields import Json, fold
from ledger.wire.operations.places import DEFAULTS, OWN_SETTINGS, RISK
from ledger.wire.refusals import Conflict, Refused
from ledger.wire.terms import SANDBOX
from ledger.wire.vendors import REGISTRY


def locate(host: str, path: str, **fields: Any) -> Json:
    machine = in_use(Host, host)
    must_push = not machine.is_office or bool(fields.get("sync")) or fields.get("deliver") == "pr"
    path, problems = hosts.locate_checkout(machine, path, must_push)
    return {**fields, "host": host, "path": path, "problems": problems}


@handles("project.add", locate)
def add_project(
    origin: Origin,
    name: str,
    host: str,
    path: str,
    problems: list[str],
    only_new: bool,
    another: bool = False,
    **settings: Any,
) -> Json:
    new = not Project.objects.filter(folded_name=fold(name)).exists()
    if only_new and not new:
        raise Conflict(f"There is already a project {name}. Pick another name, or change that one.")
    known = Checkout.objects.filter(project__folded_name=fold(name), host__folded_name=fold(host))
    if not (another or known.filter(path=path)) and (former := known.first()):
        problems = [f"This replaces its checkout at {former.path}.", *problems]
    places.add_checkout(origin, name, host, path, another)
    saved = set_project(origin, name, **settings)
    if another:
        problems = [*problems, *filter(None, [why_not_spread(named(Project, name), host)])]
    return {**saved, "new": new, "problems": problems}


@handles("project.remove_checkout")
def remove_checkout(origin: Origin, name: str, path: str, host: str) -> Json:
    project = places.remove_checkout(origin, name, host, path)
    told = f"{project} no longer uses {path} on {host}. The folder is as it was."
    return {"project": project_json(project), "message": told}


@handles("project.set")
def set_project(
    origin: Origin,
    name: str,
    unattended: bool | None = None,
    sync: bool | None = None,
    instructions: str | None = None,
    deliver: str = "",
    **chosen: str,
) -> Json:
    defaults = {key.removeprefix("default_"): chosen[key] for key in DEFAULTS if key in chosen}
    places.set_defaults(origin, name, **defaults)
    if deliver:
        places.set_delivery(origin, name, by_pull_request=deliver == "pr")
    permissions = {
        vendor.name: "" if permission == OWN_SETTINGS else permission
        for vendor in REGISTRY.values()
        if (permission := chosen.get(vendor.permission_field))
    }
    if unattended is not None:
        permissions = _as_switched(named(Project, name), unattended, permissions)
    project = places.configure_project(origin, name, permissions, sync, instructions)
    return {"project": project_json(project)}


def _as_switched(project: Project, unattended: bool, chosen: dict[str, str]) -> dict[str, str]:
    if not unattended:
        sandboxed = [vendor for vendor, key in project.permissions.items() if key == SANDBOX]
        return dict.fromkeys(sandboxed, "") | chosen
    if set(chosen.values()) - {SANDBOX}:
        raise Refused("unattended sets every vendor's permission. Leave out one or the other.")
    return dict.fromkeys(REGISTRY, SANDBOX)


@handles("project.allow")
def allow(
    origin: Origin,
    name: str,
    domain: Sequence[str] = (),
    write: Sequence[str] = (),
    remove: bool = False,
) -> Json:
    project = places.allow(origin, name, domain, write, remove)
    reached = ", ".join(project.allowed_domains) or "no domain"
    written = ", ".join(["the checkout", *project.writable_folders])
    told = f"Sandboxed workers in {project} may reach {reached}, and write in {written}."
    if domain or write:
        told += " A chat that is running keeps its limits: hand its todo over to a new one."
    return {"project": project_json(project), "message": told}


@handles("sandbox")
def advise(name: str) -> Json:
    return advice(named(Project, name))


@handles("project.check")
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


@handles("host.add", look_at_host)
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
            for checkout in host.checkouts.filter(project__archived=False):
                problems += [each for each in sandbox_problems(checkout) if each not in problems]
            return {**host_json(Host.objects.get(pk=host.pk)), "problems": problems}
        finally:
            connection.close()

    chosen = [in_use(Host, name)] if name else Host.objects.filter(archived=False).order_by("id")
    with ThreadPoolExecutor(20) as pool:
        return {"hosts": list(pool.map(check, chosen))}


@handles("host.check", check_hosts)
def checked_hosts(origin: Origin, hosts: list[Json]) -> Json:
    return Provisional(hosts=hosts)


def _bind_upkeep(model: type[Named], shown: Callable[[Any], object], *related: str) -> None:
    what = str(model._meta.model_name)

    @handles(f"{what}.rename")
    def rename(origin: Origin, name: str, new_name: str) -> Json:
        return {what: shown(places.rename(origin, model, name, new_name))}

    @handles(f"{what}.archive")
    def archive(origin: Origin, name: str) -> Json:
        return {what: shown(places.archive(origin, model, name, True))}

    @handles(f"{what}.restore")
    def restore(origin: Origin, name: str) -> Json:
        return {what: shown(places.archive(origin, model, name, False))}

    @handles(f"{what}s")
    def list_all() -> Json:
        return {"items": list(map(shown, model._default_manager.prefetch_related(*related)))}


_bind_upkeep(Project, project_json, "checkouts__host")
_bind_upkeep(Host, host_json)
_bind_upkeep(Scope, lambda scope: {"name": scope.name, "archived": scope.archived})


@handles("permissions")
def list_permissions() -> Json:
    own = "Only what your own settings allow. Untouched, they stop a worker at its first commit."
    return {
        "items": [
            {
                "vendor": vendor.name,
                "title": vendor.title,
                "field": vendor.permission_field,
                "choices": {**vendor_named(vendor.name).permissions, OWN_SETTINGS: own},
            }
            for vendor in REGISTRY.values()
        ]
    }
