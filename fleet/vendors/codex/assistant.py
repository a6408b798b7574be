"""The owner's own Codex as the assistant: registering Coop's tool, and who calls it."""

import tomllib
from collections.abc import Mapping
from pathlib import Path

import tomlkit

from fleet.host.durable import write_file
from fleet.vendors.codex.authors import typed_turn
from fleet.vendors.codex.setup import with_entry
from fleet.vendors.interface import SettingsChange, ToolServer, TypedTurn
from fleet.vendors.values import text
from ledger.wire.fields import Json
from ledger.wire.vendors import CODEX


def servers_file() -> Path:
    return Path(CODEX.home(), "config.toml")


def registration(settings: str, server: ToolServer) -> SettingsChange:
    document: Json = with_entry(settings, server.name)
    # Codex hands a server hardly any of its own environment.
    server.write_into(document["mcp_servers"][server.name], CODEX_HOME=CODEX.home())
    path, edited = str(servers_file()), tomlkit.dumps(document)
    return SettingsChange(
        path,
        tomllib.loads(settings),
        tomllib.loads(edited),
        lambda: write_file(path, edited.encode()),
    )


def calling_turn(meta: Mapping[str, object]) -> tuple[str, TypedTurn | None]:
    thread = text(meta.get(CODEX.chat_key))
    turn_id = text(meta.get("x-codex-turn-metadata"), "turn_id")
    return thread, typed_turn(CODEX.home(), thread, turn_id)
