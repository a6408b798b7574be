"""The options of a launch. Claude Code keeps them with the job, so they hold after a wake."""

import json

from fleet.host.guard import hook_line
from fleet.host.layout import Layout
from fleet.links.link import Link
from fleet.vendors.claude import sandbox
from fleet.vendors.claude.permissions import EDITING_TOOLS, allow_rules, permission_mode
from fleet.vendors.claude.records import CLEARS_FILE, DIALOG_FILE, STATUS_FILE
from fleet.vendors.interface import Launch, launch_effort
from fleet.vendors.sandbox import advising_hook, git_environment, limits_in
from fleet.vendors.values import Record
from ledger.wire.terms import SANDBOX

EFFORTS = ("low", "medium", "high", "xhigh", "max")


def effort_of(launch: Launch) -> str:
    return launch_effort(launch.options.effort, EFFORTS) or EFFORTS[0]


def launch_flags(link: Link, launch: Launch) -> list[str]:
    mode = permission_mode(launch.permission, launch.options.changes)
    server = {"command": link.facts.todo, "args": ["mcp"], "alwaysLoad": True}
    return [
        *("--bg", "--settings", json.dumps(_settings(link, launch))),
        *("--mcp-config", json.dumps({"mcpServers": {"coop": server}})),
        *(sandbox.FLAGS if launch.permission == SANDBOX else ()),
        *(("--permission-mode", mode) if mode else ()),
        *("--remote-control", launch.name, "--name", launch.name),
        # This option swallows every word up to the next option.
        *("--disallowedTools", "EnterWorktree", *(() if launch.options.changes else EDITING_TOOLS)),
        *("--effort", effort_of(launch)),
        *(("--model", launch.options.model) if launch.options.model else ()),
    ]


def key_file(marker: str) -> str:
    """In Coop's home. `todo accept` creates it, which lifts the lock."""
    return f"accepted/{marker}"


def _settings(link: Link, launch: Launch) -> Record:
    rules, variables = {"allow": allow_rules(link, launch)}, {"COOP_WORKER": "1"}
    hooks = {
        "PreToolUse": _hook("*", hook_line(Layout(link.facts.coop_home), launch.marker)),
        "PermissionRequest": _hook("*", _noting("cat >", DIALOG_FILE)),
        "SessionStart": _hook("clear", _noting('echo "$CLAUDE_CODE_SESSION_ID" >>', CLEARS_FILE)),
    }
    settings: dict[str, object] = {
        "worktree": {"bgIsolation": "none"},
        "crossSessionInbound": "accept",
        # Only a status line is told how much of the subscription is used.
        "statusLine": {"type": "command", "command": _noting("cat >", STATUS_FILE)},
    }
    if launch.permission == SANDBOX:
        limits = limits_in(link, launch.folder, launch.allowed, launch.options.changes)
        settings["sandbox"] = sandbox.sandbox_settings(limits)
        rules["allow"] += sandbox.allow_rules(limits)
        rules["deny"] = sandbox.deny_rules(limits)
        variables |= git_environment(link, launch.folder)
        hooks["PostToolBatch"] = _hook("*", advising_hook("PostToolBatch", limits))
        hooks["SessionStart"] += _hook("*", sandbox.prelude_hook(link, limits))
    return settings | {"permissions": rules, "env": variables, "hooks": hooks}


def _hook(matcher: str, command: str) -> list[Record]:
    return [{"matcher": matcher, "hooks": [{"type": "command", "command": command}]}]


def _noting(writer: str, name: str) -> str:
    """It prints nothing and always succeeds, so it never answers a dialog."""
    return f'umask 077; test -d "$CLAUDE_JOB_DIR" && {writer} "$CLAUDE_JOB_DIR/{name}"; exit 0'
