"""Scopes, projects and hosts."""

import posixpath
import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from ledger.commands import messages
from ledger.commands.core import COOP, Origin, command, record, update
from ledger.models import (
    ACTIVE_STATES,
    LIVE_STATES,
    Assignment,
    Checkout,
    Dispatch,
    Host,
    Message,
    Named,
    Project,
    Scope,
)
from ledger.queries.lookups import N, find_named, in_use, means_any_host, named
from ledger.wire.fields import fold
from ledger.wire.masking import mask
from ledger.wire.refusals import Conflict, NotFound, Refused
from ledger.wire.run_options import ANY
from ledger.wire.terms import NO_PROJECT, OFFICE
from ledger.wire.vendors import DEFAULT_VENDOR


def _ensure(origin: Origin, model: type[N], name: str) -> N:
    """The row of that name, made on first use. Using an archived one brings it back."""
    if not (row := find_named(model, name)):
        row = model._default_manager.create(name=name, folded_name=fold(name))
        record(origin, "added", row)
    _change(origin, "restored", row, archived=False)
    return row


def _change(origin: Origin, verb: str, row: Named, **values: Any) -> None:
    if changed := {name: value for name, value in values.items() if getattr(row, name) != value}:
        update(row, **changed)
        record(origin, verb, row, **changed)


def _refuse_built_in(row: Named) -> None:
    if (type(row), row.name) in ((Host, OFFICE), (Project, NO_PROJECT)):
        raise Conflict(f"{row} is built in, and stays as it is.")


def scope_for(origin: Origin, name: str) -> Scope:
    return _ensure(origin, Scope, name)


@command
def add_checkout(origin: Origin, name: str, host: str, path: str, another: bool = False) -> Project:
    """Add a project, set its main checkout on a host, or give it another there."""
    project, machine = _ensure(origin, Project, name), in_use(Host, host)
    _refuse_built_in(project)
    there = project.checkouts.filter(host=machine)
    checkout = there.filter(path=path).first() or (None if another else there.first())
    checkout = checkout or Checkout(project=project, host=machine)
    for other in there.exclude(pk=checkout.pk):
        if posixpath.commonpath([path, other.path]) in (path, other.path):
            raise Conflict(f"{path} overlaps the checkout {other}. Make a clone beside it.")
    checkout.path = path
    checkout.save()
    record(origin, "set", checkout, path=path)
    return project


@command
def remove_checkout(origin: Origin, name: str, host: str, path: str) -> Project:
    project, machine = named(Project, name), named(Host, host)
    there = project.checkouts.filter(host=machine)
    whole = posixpath.normpath(re.sub("^~", lambda _: machine.facts.get("home", "~"), path))
    if not (checkout := there.filter(path=whole).first()):
        known = ", ".join(map(str, there)) or "none"
        raise NotFound(f"{project} has no checkout {path} on {machine}. It has: {known}.")
    _refuse_busy(machine, project=project, folder=whole)
    record(origin, "removed", checkout, path=whole)
    checkout.delete()
    if project.run_defaults.get("host") == machine.name and not there.exists():
        set_defaults(origin, name, host="")
    return named(Project, name)


@command
def set_defaults(origin: Origin, name: str, **given: str) -> Project:
    """Of vendor, model, effort and host. An empty one is no longer set."""
    project = named(Project, name)
    before = project.run_defaults
    if given.get("vendor") not in (None, before.get("vendor", DEFAULT_VENDOR)):
        given.setdefault("model", "")
    if host := given.get("host"):
        given["host"] = ANY if means_any_host(host) else _host_of(project, host).name
    merged = {key: value.strip() for key, value in (before | given).items() if value.strip()}
    if merged.get("vendor") == ANY and "model" in merged:
        raise Refused("A model is one vendor's. Name that vendor, or leave the model out.")
    _change(origin, "configured", project, run_defaults=merged)
    return project


def _host_of(project: Project, name: str) -> Host:
    host = in_use(Host, name)
    if not (project.is_none or project.checkouts.filter(host=host).exists()):
        raise Conflict(f"{project} has no checkout on {host}. Add one there first.")
    return host


@command
def configure_project(
    origin: Origin,
    name: str,
    permissions: Mapping[str, str],
    syncs_on_office: bool | None = None,
    instructions: str | None = None,
) -> Project:
    """An empty permission leaves that vendor to the owner's own settings."""
    project = named(Project, name)
    merged = {vendor: key for vendor, key in {**project.permissions, **permissions}.items() if key}
    syncs = project.syncs_on_office if syncs_on_office is None else syncs_on_office
    _change(origin, "configured", project, permissions=merged, syncs_on_office=syncs)
    if instructions is not None:
        _change(origin, "configured", project, instructions=instructions.strip())
    return project


@command
def set_delivery(origin: Origin, name: str, by_pull_request: bool) -> None:
    """A todo that is under way ends as it began."""
    project = named(Project, name)
    if by_pull_request:
        _refuse_built_in(project)
    _change(origin, "configured", project, delivers_by_pull_request=by_pull_request)


@command
def allow(
    origin: Origin, name: str, domains: Sequence[str], folders: Sequence[str], remove: bool = False
) -> Project:
    project = named(Project, name)
    lists = {}
    for field, given in (("allowed_domains", domains), ("writable_folders", folders)):
        before = set(getattr(project, field))
        if remove and (unknown := set(given) - before):
            raise Conflict(f"{project} does not allow {min(unknown)}, so nothing was removed.")
        lists[field] = sorted(before - set(given) if remove else before | set(given))
    _change(origin, "configured", project, **lists)
    return project


@command
def set_check(origin: Origin, name: str, check_command: str, seconds: int | None = None) -> Project:
    """An empty command means no check. One that is running goes on as it began."""
    project = named(Project, name)
    _refuse_built_in(project)
    seconds = seconds or project.check_seconds
    if (check_command, seconds) != (project.check_command, project.check_seconds):
        update(project, check_command=check_command, check_seconds=seconds)
        record(origin, "configured", project, check=mask(check_command), check_seconds=seconds)
    return project


@command
def add_host(origin: Origin, name: str, ssh_target: str, facts: Mapping[str, str]) -> Host:
    host = _ensure(origin, Host, name)
    _refuse_built_in(host)
    if twin := Host.objects.filter(ssh_target=ssh_target).exclude(pk=host.pk).first():
        raise Conflict(f"{ssh_target} is already the host {twin}. Rename that one instead.")
    others = Host.objects.exclude(pk=host.pk)
    if facts.get("host_id") and (twin := others.filter(facts__host_id=facts["host_id"]).first()):
        raise Conflict(
            f"{ssh_target} is the same machine as the host {twin}. To reach it that way, run "
            f"`coop host add {shlex.quote(twin.name)} {ssh_target}`. If it is a copy of that "
            f"machine, remove {facts['coop_home']}/host-id on the copy."
        )
    if host.ssh_target not in ("", ssh_target):
        _refuse_busy(host)
    _change(origin, "configured", host, ssh_target=ssh_target, facts=dict(facts))
    return host


@command
def observe_host(host_id: int, **observed: Any) -> None:
    _change(COOP, "observed", Host.objects.get(pk=host_id), **observed)


@command
def rename(origin: Origin, model: type[N], name: str, new_name: str) -> N:
    row = named(model, name)
    _refuse_built_in(row)
    if model._default_manager.filter(folded_name=fold(new_name)).exclude(pk=row.pk).exists():
        raise Conflict(f"There is already a {row._meta.model_name} {new_name}. Pick another name.")
    record(origin, "renamed", row, before=row.name, after=new_name)
    if isinstance(row, Host):
        for project in Project.objects.filter(run_defaults__host=row.name):
            update(project, run_defaults={**project.run_defaults, "host": new_name})
    update(row, name=new_name, folded_name=fold(new_name))
    return row


@command
def archive(origin: Origin, model: type[N], name: str, archived: bool = True) -> N:
    """Archived, it keeps its history and is no longer offered."""
    row = named(model, name)
    _refuse_built_in(row)
    if archived and not isinstance(row, Scope):
        _refuse_busy(row)
    _change(origin, "archived" if archived else "restored", row, archived=archived)
    if archived and isinstance(row, Host):  # Coop keeps no link to it
        observe_host(row.pk, reachable=False, problem="It is archived.")
        messages.drop(Message.objects.filter(session__host=row), "Its host was archived.")
        row.refresh_from_db()
    return row


def _refuse_busy(row: Named, **within: Any) -> None:
    on_host = isinstance(row, Host)
    starting = Assignment.objects.filter(state__in=ACTIVE_STATES, **within)
    live = Dispatch.objects.filter(state__in=LIVE_STATES, **within)
    work = (
        starting.filter(**{"host" if on_host else "project": row}).first()
        or live.filter(**{"session__host" if on_host else "project": row}).first()
    )
    if work:
        raise Conflict(f"#{work.todo_id} is under way in {row}. Finish, steal or cancel it first.")
