"""`coop setup codex`: the one entry that Coop needs in the owner's Codex configuration."""

import contextlib
import tomllib
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from fleet.links.link import Link
from fleet.vendors.codex.server import NoAnswer, running_daemon
from fleet.vendors.interface import SettingsChange, VendorError
from fleet.vendors.values import number, pick
from ledger.wire.terms import OFFICE
from ledger.wire.vendors import CODEX

TOOL_SECONDS = 120  # enroll and accept wait out an outage of Coop for a minute


class Change(NamedTuple):
    path: str
    before: str  # empty for a new file
    after: str


def planned_changes(link: Link) -> list[Change]:
    """Empty when all is in place. Raises VendorError for a file that does not parse."""
    path = f"{link.facts.homes[CODEX.name]}/config.toml"
    try:
        before = _read(link, path)
        after = _with_server(before, link.facts.todo)
    except (TOMLKitError, OSError, ValueError) as error:
        raise VendorError(
            f"{path} on {link.host} cannot be read: {error}. Nothing was changed. "
            f"Mend it, then run `{setup_command(link)}`."
        ) from error
    return [] if after == before else [Change(path, before, after)]


def apply(link: Link, changes: Sequence[Change]) -> None:
    for change in changes:
        if _read(link, change.path) not in (change.before, change.after):
            raise VendorError(
                f"{change.path} has changed meanwhile, so Coop left it alone. "
                f"Run `{setup_command(link)}` again."
            )
        link.write(change.path, change.after.encode())
    # Chats that are open already get the tools too.
    with contextlib.suppress(NoAnswer), running_daemon(link) as server:
        if server and changes:
            server.attempt("config/mcpServer/reload")


def set_up(link: Link) -> list[SettingsChange]:
    return [
        SettingsChange(
            each.path,
            tomllib.loads(each.before),
            tomllib.loads(each.after),
            partial(apply, link, [each]),
        )
        for each in planned_changes(link)
    ]


def setup_command(link: Link) -> str:
    return "coop setup codex" + ("" if link.host == OFFICE else f" --host {link.host}")


def _read(link: Link, path: str) -> str:
    try:
        return link.read(path).decode()
    except FileNotFoundError:
        return ""


def _with_server(source: str, todo: str) -> str:
    document = with_entry(source, "coop")
    if not isinstance(server := pick(document, "mcp_servers", "coop"), dict):
        raise ValueError("mcp_servers.coop is not a table")
    wanted = {"command": todo, "args": ["mcp"], "default_tools_approval_mode": "approve"}
    for key, value in wanted.items():
        if server.get(key) != value:
            server[key] = value
    if number(server, "tool_timeout_sec") < TOOL_SECONDS:
        server["tool_timeout_sec"] = TOOL_SECONDS
    if server.get("enabled") is False:
        server["enabled"] = True
    return tomlkit.dumps(document)


def with_entry(source: str, name: str) -> tomlkit.TOMLDocument:
    """The configuration, with a table for the MCP server `name` if it had none."""
    document = tomlkit.parse(source)
    servers = document.get("mcp_servers", {})
    if isinstance(servers, InlineTable):
        servers.setdefault(name, tomlkit.inline_table())
    elif not isinstance(servers, dict) or name not in servers:
        # At the very end: after dotted keys, tomlkit's place for it would swallow what follows.
        document = tomlkit.parse(f"{source}\n[mcp_servers.{name}]\n")
    return document
