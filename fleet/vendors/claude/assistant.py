"""The owner's own Claude Code as the assistant: registering Coop's tool, and who calls it."""

import json
import os
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path

from fleet.host.processes import processes
from fleet.vendors.claude.turn import typed_turn
from fleet.vendors.interface import SettingsChange, ToolServer, TypedTurn, VendorError
from fleet.vendors.values import text
from ledger.wire.vendors import CLAUDE, chat_of_process


def servers_file() -> Path:
    return Path(os.environ.get(CLAUDE.home_variable) or Path.home(), ".claude.json")


def registration(settings: str, server: ToolServer) -> SettingsChange:
    old = dict(dict(json.loads(settings or "{}")).get("mcpServers", {}))
    entry = dict(old.get(server.name, {}))
    server.write_into(entry)

    def apply() -> None:
        # Running chats rewrite this file all the time, so their own program changes it.
        if server.name in old:
            _mcp("remove", server.name)
        _mcp("add-json", server.name, json.dumps(entry))

    before, after = {"mcpServers": old}, {"mcpServers": {server.name: entry}}
    return SettingsChange(str(servers_file()), before, after, apply)


def _mcp(verb: str, *words: str) -> None:
    argv = ["claude", "mcp", verb, "--scope", "user", *words]
    ran = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if ran.returncode:
        raise VendorError(f"`claude mcp {verb}` failed: {(ran.stderr or ran.stdout).strip()}")


def calling_turn(meta: Mapping[str, object]) -> tuple[str, TypedTurn | None]:
    # The variable is set once, when this server starts, and /clear or /resume leaves it behind.
    above = next(filter(None, map(chat_of_process, _ancestors())), None)
    session = above[1] if above else os.environ.get(CLAUDE.chat_variable, "")
    return session, typed_turn(CLAUDE.home(), session, text(meta.get("claudecode/toolUseId")))


def _ancestors() -> Iterator[int]:
    yield (pid := os.getppid())
    parents = {process.pid: process.parent for process in processes()}
    while pid := parents.pop(pid, 0):
        yield pid
