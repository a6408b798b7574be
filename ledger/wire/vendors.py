"""The registry of vendors: what the command, the doors and a host must know of each.

All else about a vendor is in the package of the same name in `fleet/vendors/`.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import NamedTuple


class VendorEntry(NamedTuple):
    name: str  # also that of its program
    title: str
    chat_variable: str  # holds the chat's id, in the commands that the chat runs
    home_variable: str  # moves the folder of its settings and records
    default_home: str
    permission_field: str  # of `project add` and `project set`
    permissions: tuple[str, ...]  # its choices, which the vendor's package explains
    link_scheme: str  # opens a chat in its app
    inside_variables: tuple[str, ...] = ()  # also tell a program that it runs inside a chat
    program_folders: tuple[str, ...] = ()  # where its installer puts it, off the PATH

    def home(self, environment: Mapping[str, str] = os.environ) -> str:
        folder = environment.get(self.home_variable) or self.default_home
        return os.path.abspath(os.path.expanduser(folder))


CLAUDE = VendorEntry(
    name="claude",
    title="Claude Code",
    chat_variable="CLAUDE_CODE_SESSION_ID",
    home_variable="CLAUDE_CONFIG_DIR",
    default_home="~/.claude",
    permission_field="permission_mode",
    permissions=("sandbox", "default", "acceptEdits", "commit", "auto", "bypassPermissions"),
    link_scheme="claude://",
    inside_variables=("CLAUDECODE",),
    program_folders=("~/.claude/local",),
)
CODEX = VendorEntry(
    name="codex",
    title="Codex",
    chat_variable="CODEX_THREAD_ID",
    home_variable="CODEX_HOME",
    default_home="~/.codex",
    permission_field="codex_permission",
    permissions=("sandbox", "commit", "push"),
    link_scheme="codex://",
)

REGISTRY = {entry.name: entry for entry in (CLAUDE, CODEX)}
DEFAULT_VENDOR = CLAUDE.name
ANY_TITLE = " or ".join(entry.title for entry in REGISTRY.values())


def calling_chat() -> tuple[str, str] | None:
    """The vendor and the id of the chat that runs this process."""
    for entry in REGISTRY.values():
        if native_id := os.environ.get(entry.chat_variable):
            return entry.name, native_id
    return None
