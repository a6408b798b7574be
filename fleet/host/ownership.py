"""A host serves one Coop. A second would get its workers' calls, and empty its spool."""

from __future__ import annotations

import os
import sys

from fleet.host import sockets
from fleet.host.durable import write_file
from fleet.host.layout import Layout


def read_id(path: str) -> str:
    try:
        with open(path) as file:
            return file.read().strip()
    except FileNotFoundError:
        return ""


def lasting_id(path: str) -> str:
    """The id in that file, which is made on first use."""
    if not read_id(path):
        write_file(path, os.urandom(16).hex().encode())
    return read_id(path)


def claim(layout: Layout, owner: str, visiting: bool) -> None:
    """Exits, with the reason, if this machine is another Coop's."""
    if sockets.is_served(layout.hub_socket):
        sys.exit(
            f"A Coop server runs in {layout.home} there. Use it as `office`, or as another user."
        )
    if read_id(layout.owner) not in ("", owner):
        sys.exit(
            "This machine belongs to another Coop, whose workers report through it. Connect as "
            f"another user. If that Coop no longer uses it, remove {layout.owner} there."
        )
    if not visiting and not read_id(layout.owner):
        write_file(layout.owner, owner.encode())
