"""Reaching a host from a task or a view."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.db.models import Model

from fleet.host.layout import Layout
from fleet.links.client import link_to
from fleet.links.link import Link
from fleet.links.shapes import LinkError
from fleet.vendors.interface import VendorError
from ledger.models import Host
from ledger.wire.refusals import Conflict

# Whatever can go wrong on the far side of a link.
TROUBLE = (LinkError, VendorError, OSError)


def link_for(host: Host) -> Link:
    return link_to(settings.COOP_HOME, host.name)


def layout_on(host: Host) -> Layout:
    if host.is_office:
        return Layout(str(settings.COOP_HOME))
    if "coop_home" not in host.facts:
        raise Conflict(f"Coop has never reached {host}. `coop host check` says why.")
    return Layout(host.facts["coop_home"])


@contextmanager
def alone_with(model: type[Model], row_id: int) -> Iterator[None]:
    """Keep two runs of one task from acting on a row's chat at once. A killed holder lets go."""
    path = Path(settings.COOP_HOME, "run", f"{model._meta.model_name}.lock")
    path.parent.mkdir(exist_ok=True)
    with path.open("a") as file:
        fcntl.lockf(file, fcntl.LOCK_EX, 1, row_id)
        yield
