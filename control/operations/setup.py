"""Setting a vendor up on a host. The file's own contents never leave this module."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from control.client.changes import differences
from control.operations.binding import handles
from fleet.launch import hosts
from fleet.reach import link_for
from fleet.vendors import vendor_named
from fleet.vendors.interface import SettingsChange, VendorError
from ledger.commands.core import Origin, record
from ledger.models import Host
from ledger.queries.lookups import in_use
from ledger.wire.fields import Json
from ledger.wire.masking import excerpt
from ledger.wire.refusals import Conflict
from ledger.wire.vendors import SET_UP


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except (VendorError, OSError, ValueError) as error:
        raise Conflict(excerpt(str(error))) from None


def _shown(change: SettingsChange) -> Json:
    return {"path": change.path, "lines": differences(change.before, change.after)}


def plan(vendor: str, host: str) -> Json:
    machine = in_use(Host, host)
    with _refusing():
        changes = vendor_named(vendor).set_up(link_for(machine))
        return {"host": machine.name, "changes": list(map(_shown, changes))}


def make(vendor: str, host: str) -> Json:
    machine = in_use(Host, host)
    with _refusing():
        changes = vendor_named(vendor).set_up(link_for(machine))
        for change in changes:
            change.apply()
    hosts.check(machine)  # so that the host no longer asks for this set-up
    return {"host": machine, "changes": list(map(_shown, changes))}


def note(vendor: str, origin: Origin, host: Host, changes: list[Json]) -> Json:
    if changes:
        record(origin, "set_up", host, vendor=vendor, paths=[each["path"] for each in changes])
    return {"host": host.name, "changes": changes}


for name in SET_UP:
    handles(f"setup/{name}")(partial(plan, name))
    handles(f"setup.{name}", partial(make, name))(partial(note, name))
