"""The coding agents' own programs. Each vendor is one package with the same functions."""

from importlib import import_module
from typing import cast

from fleet.vendors.interface import Vendor


def vendor_named(name: str) -> Vendor:
    return cast(Vendor, import_module(f"fleet.vendors.{name}").VENDOR)
