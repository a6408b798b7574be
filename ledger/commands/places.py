"""Scopes, projects and hosts."""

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
from ledger.queries.lookups import N, find_named, in_use, named
from ledger.wire.fields import fold
from ledger.wire.masking import mask
from ledger.wire.refusals import Conflict
from ledger.wire.terms import NO_PROJECT, OFFICE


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
def add_checkout(origin: Origin, name: str, host: str, path: str) -> Project:
    """Add a project, or set its checkout on a host."""
    project = _ensure(origin, Project, name)
    _refuse_built_in(project)
    checkout, _ = Checkout.objects.update_or_create(
        project=project, host=in_use(Host, host), defaults={"path": path}
    )
    record(origin, "set", checkout, path=path)
    return project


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


def _refuse_busy(row: Named) -> None:
    on_host = isinstance(row, Host)
    starting = Assignment.objects.filter(state__in=ACTIVE_STATES)
    live = Dispatch.objects.filter(state__in=LIVE_STATES)
    work = (
        starting.filter(**{"host" if on_host else "project": row}).first()
        or live.filter(**{"session__host" if on_host else "project": row}).first()
    )
    if work:
        raise Conflict(f"#{work.todo_id} is under way in {row}. Finish, steal or cancel it first.")
