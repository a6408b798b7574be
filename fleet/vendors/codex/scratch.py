"""A sandboxed thread's own TMPDIR, in place of all /tmp. It exists while the thread may run."""

import secrets

from fleet.links.link import Link
from fleet.vendors.interface import VendorError
from fleet.vendors.sandbox import prelude
from fleet.vendors.values import part, text

PROFILE = "coop"
VARIABLE = "shell_environment_policy.set."
# Anybody may have made a folder of that name while it was away.
_MAKE = 'if mkdir -m 700 "$1"; then echo new; else test -O "$1" && test ! -h "$1"; fi'


def fresh_path(link: Link) -> str:
    ran = link.run(["sh", "-c", 'cd "${TMPDIR:-/tmp}" && pwd -P'])
    if ran.code:
        raise VendorError(f"{link.host} has no folder for temporary files: {ran.err.strip()}")
    return f"{ran.out.removesuffix(chr(10))}/coop.{secrets.token_hex(4)}"


def make(link: Link, settings: object) -> None:
    """Before each start and wake, since a stop or a restart of the host takes it away."""
    if not (folder := _variable(settings, "TMPDIR")):
        return
    ran = link.run(["sh", "-c", _MAKE, "sh", folder])
    if ran.code:
        raise VendorError(f"No temporary folder can be made on {link.host}: {ran.err.strip()}")
    if ran.out and (file := _variable(settings, "BASH_ENV")):
        domains = part(settings, "config", f"permissions.{PROFILE}", "network", "domains")
        link.write(file, f"{prelude(link, list(domains))}\n".encode())


def remove(link: Link, settings: object) -> None:
    if folder := _variable(settings, "TMPDIR"):
        link.run(["rm", "-rf", "--", folder])


def _variable(settings: object, name: str) -> str:
    return text(settings, "config", VARIABLE + name)
