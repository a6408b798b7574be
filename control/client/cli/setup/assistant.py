"""Registering `coop mcp` with the owner's own Claude Code and Codex."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit

from control.client.assistant.chats import codex_home
from control.client.changes import differences
from control.client.cli.frame import Cli, Failed
from control.client.cli.setup.asking import agree, parsed
from control.client.home import coop_home
from control.client.transport import Json
from fleet.host.durable import write_file
from fleet.vendors.codex.setup import with_entry

SERVER = "coop_assistant"  # `coop` is the workers' server
DONE = 'Open a new chat and try "Add a todo to Coop: fix the tab strip."'


class Plan(NamedTuple):
    path: Path
    lines: list[str]
    apply: Callable[[], None]


def set_up(cli: Cli, arguments: Namespace) -> None:
    planners = {"claude": _plan_claude, "codex": _plan_codex}
    vendors = [vendor for vendor in planners if shutil.which(vendor)]
    if not vendors:
        raise Failed("Neither `claude` nor `codex` is on your PATH. Install one first.")
    plans = [plan for vendor in vendors if (plan := planners[vendor]()).lines]
    changes = [{"path": str(plan.path), "lines": plan.lines} for plan in plans]
    agree(cli, changes, arguments.yes)
    for plan in plans:
        plan.apply()
    has = f"The coop tool is {'now' if plans else 'already'} in {' and '.join(vendors)}."
    cli.finish({"vendors": vendors, "changes": changes}, lambda: f"{has} {DONE}")


def _with_server(entry: Any, **variables: str) -> Any:
    """The entry's other settings stay."""
    script = os.path.abspath(sys.argv[0])
    is_script = os.path.isfile(script) and os.access(script, os.X_OK)
    # Without -P, a module in the chat's own folder could stand in for one of Coop's.
    command, *args = [script] if is_script else [sys.executable, "-P", "-m", "coopsite"]
    entry.update({"command": command, "args": [*args, "mcp"]})
    entry["env"] = {**entry.get("env", {}), "COOP_HOME": coop_home(), **variables}
    return entry


def _plan_claude() -> Plan:
    path = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json")
    old = parsed(path, lambda text: dict(dict(json.loads(text or "{}")).get("mcpServers", {})))
    entry = _with_server(dict(old.get(SERVER, {})))

    def apply() -> None:
        # Running chats rewrite this file all the time, so their own program changes it.
        if SERVER in old:
            _claude_mcp("remove", SERVER)
        _claude_mcp("add-json", SERVER, json.dumps(entry))

    return Plan(path, differences({"mcpServers": old}, {"mcpServers": {SERVER: entry}}), apply)


def _claude_mcp(verb: str, *words: str) -> None:
    argv = ["claude", "mcp", verb, "--scope", "user", *words]
    ran = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if ran.returncode:
        raise Failed(f"`claude mcp {verb}` failed: {(ran.stderr or ran.stdout).strip()}")


def _plan_codex() -> Plan:
    path = Path(codex_home(), "config.toml")

    def edited(text: str) -> str:
        document: Json = with_entry(text, SERVER)
        # Codex hands a server hardly any of its own environment.
        _with_server(document["mcp_servers"][SERVER], CODEX_HOME=str(path.parent))
        return tomlkit.dumps(document)

    lines = parsed(path, lambda text: differences(tomllib.loads(text), tomllib.loads(edited(text))))
    return Plan(path, lines, lambda: write_file(str(path), parsed(path, edited).encode()))
