"""The coding agents' own programs. Each vendor is one package with the same functions."""

from fleet.vendors import claude, codex
from fleet.vendors.interface import Vendor
from ledger.wire.vendors import CLAUDE, CODEX

_VENDORS = {CLAUDE.name: claude.VENDOR, CODEX.name: codex.VENDOR}


def vendor_named(name: str) -> Vendor:
    return _VENDORS[name]
