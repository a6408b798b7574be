"""The registry of vendors: what the command, the doors and a host must know of each.

All else about a vendor is in its package, which `fleet.vendors` lists under the same name.
"""

from __future__ import annotations

import contextlib
import json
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
    permissions: Mapping[str, str]  # its choices with their titles; its package explains them
    link_scheme: str  # opens a chat in its app
    chat_key: str = ""  # names the chat in the `_meta` of an MCP call
    process_record: tuple[str, ...] = ()  # the file in its home, and the key, with a process's chat
    set_up: str = ""  # what `coop setup NAME` does, if a host needs that
    inside_variables: tuple[str, ...] = ()  # also tell a program that it runs inside a chat
    program_folders: tuple[str, ...] = ()  # where its installer puts it, off the PATH

    def home(self, environment: Mapping[str, str] = os.environ) -> str:
        folder = environment.get(self.home_variable) or self.default_home
        return os.path.abspath(os.path.expanduser(folder))


# A title means the same for every vendor, whatever its key there.
UNATTENDED, COMMITS, PUSHES = "Unattended", "Edit and commit", "Edit, commit and push"

CLAUDE = VendorEntry(
    name="claude",
    title="Claude Code",
    chat_variable="CLAUDE_CODE_SESSION_ID",
    home_variable="CLAUDE_CONFIG_DIR",
    default_home="~/.claude",
    permission_field="permission_mode",
    permissions={
        "sandbox": UNATTENDED,
        "default": "Ask first",
        "acceptEdits": "Edit",
        "commitOnly": COMMITS,
        "commit": PUSHES,
        "auto": "Automatic",
        "bypassPermissions": "Everything",
    },
    link_scheme="claude://",
    process_record=("sessions/{pid}.json", "sessionId"),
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
    permissions={"sandbox": UNATTENDED, "commit": COMMITS, "push": PUSHES},
    link_scheme="codex://",
    chat_key="threadId",
    set_up="Give Codex on a host the worker's tools, in its config.toml.",
)

REGISTRY = {entry.name: entry for entry in (CLAUDE, CODEX)}
DEFAULT_VENDOR = CLAUDE.name
SET_UP = {name: entry for name, entry in REGISTRY.items() if entry.set_up}
ANY_TITLE = " or ".join(entry.title for entry in REGISTRY.values())


def calling_chat() -> tuple[str, str] | None:
    """The vendor and the id of the chat that runs this process."""
    for entry in REGISTRY.values():
        if native_id := os.environ.get(entry.chat_variable):
            return entry.name, native_id
    return None


def chat_named_in(meta: Mapping[str, object]) -> tuple[str, str] | None:
    """The same, for one MCP call to a server that many chats share."""
    for entry in REGISTRY.values():
        if entry.chat_key and (native_id := meta.get(entry.chat_key)):
            return entry.name, str(native_id)
    return None


def chat_of_process(pid: int) -> tuple[str, str] | None:
    """The same, for the chat that a vendor's process has open now."""
    for entry in REGISTRY.values():
        if entry.process_record:
            name, key = entry.process_record
            path = os.path.join(entry.home(), name.format(pid=pid))
            with contextlib.suppress(OSError, ValueError, KeyError), open(path, "rb") as file:
                return entry.name, json.load(file)[key]
    return None
