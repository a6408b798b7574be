"""The options of a launch. Claude Code keeps them with the job, so they hold after a wake."""

import json

from fleet.host.guard import hook_line
from fleet.host.layout import Layout
from fleet.links.shapes import HostFacts
from fleet.vendors.claude.permissions import EDITING_TOOLS, allow_rules, permission_mode
from fleet.vendors.claude.records import CLEARS_FILE, DIALOG_FILE
from fleet.vendors.effort import launch_effort
from fleet.vendors.interface import Launch
from fleet.vendors.values import Record

EFFORTS = ("low", "medium", "high", "xhigh", "max")


def effort_of(launch: Launch) -> str:
    return launch_effort(launch.options.effort, EFFORTS) or EFFORTS[0]


def launch_flags(facts: HostFacts, launch: Launch) -> list[str]:
    mode = permission_mode(launch.permission, launch.options.changes)
    return [
        *("--bg", "--settings", json.dumps(_settings(facts, launch))),
        *(("--permission-mode", mode) if mode else ()),
        *("--remote-control", launch.name, "--name", launch.name),
        # This option swallows every word up to the next option.
        *("--disallowedTools", "EnterWorktree", *(() if launch.options.changes else EDITING_TOOLS)),
        *("--effort", effort_of(launch)),
    ]


def key_file(marker: str) -> str:
    """In Coop's home. `todo accept` creates it, which lifts the lock."""
    return f"accepted/{marker}"


def _settings(facts: HostFacts, launch: Launch) -> Record:
    return {
        "worktree": {"bgIsolation": "none"},
        "crossSessionInbound": "accept",
        "permissions": {
            "allow": allow_rules(facts.todo, launch.permission, launch.options.changes)
        },
        "env": {"COOP_WORKER": "1"},
        "hooks": {
            "PreToolUse": _hook("*", hook_line(Layout(facts.coop_home), launch.marker)),
            "PermissionRequest": _hook("*", _noting("cat >", DIALOG_FILE)),
            "SessionStart": _hook(
                "clear", _noting('echo "$CLAUDE_CODE_SESSION_ID" >>', CLEARS_FILE)
            ),
        },
    }


def _hook(matcher: str, command: str) -> list[Record]:
    return [{"matcher": matcher, "hooks": [{"type": "command", "command": command}]}]


def _noting(writer: str, name: str) -> str:
    """It prints nothing and always succeeds, so it never answers a dialog."""
    return f'umask 077; test -d "$CLAUDE_JOB_DIR" && {writer} "$CLAUDE_JOB_DIR/{name}"; exit 0'
