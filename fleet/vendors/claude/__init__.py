"""Claude Code, driven through its command line, its sockets and its records."""

from fleet.vendors.claude.turn import typed_turn
from fleet.vendors.claude.vendor import ClaudeCode
from fleet.vendors.interface import Vendor

__all__ = ["VENDOR", "typed_turn"]

VENDOR: Vendor = ClaudeCode()
