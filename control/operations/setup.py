"""Setting a vendor up on a host. The file's own contents never leave this module."""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager

from control.client.changes import differences
from control.operations.binding import handles
from fleet.launch import hosts
from fleet.reach import link_for
from fleet.vendors.codex import setup
from fleet.vendors.interface import VendorError
from ledger.commands.core import Origin, record
from ledger.models import Host
from ledger.queries.lookups import in_use
from ledger.wire.fields import Json
from ledger.wire.masking import excerpt
from ledger.wire.refusals import Conflict


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except (VendorError, OSError, tomllib.TOMLDecodeError) as error:
        raise Conflict(excerpt(str(error))) from None


def _shown(change: setup.Change) -> Json:
    lines = differences(tomllib.loads(change.before), tomllib.loads(change.after))
    return {"path": change.path, "lines": lines}


@handles("setup/codex")
def plan_codex(host: str) -> Json:
    machine = in_use(Host, host)
    with _refusing():
        changes = setup.planned_changes(link_for(machine))
        return {"host": machine.name, "changes": list(map(_shown, changes))}


def change_codex(host: str) -> Json:
    machine = in_use(Host, host)
    with _refusing():
        link = link_for(machine)
        changes = setup.planned_changes(link)
        shown = list(map(_shown, changes))
        setup.apply(link, changes)
    hosts.check(machine)  # so that the host no longer asks for this set-up
    return {"host": machine, "changes": shown}


@handles("setup.codex", change_codex)
def record_codex(origin: Origin, host: Host, changes: list[Json]) -> Json:
    if changes:
        record(origin, "set_up", host, vendor="codex", paths=[each["path"] for each in changes])
    return {"host": host.name, "changes": changes}
