"""A chat in Claude Code's sandbox, which covers commands. Permission rules cover the file tools."""

import re
import shlex
from collections.abc import Iterable

from fleet.links.link import Link
from fleet.vendors.interface import Launch
from fleet.vendors.sandbox import Limits, unproxied
from fleet.vendors.values import Record

# The others would open a dialog, or act outside the sandbox: on the web, or through another chat.
TOOLS = (
    *("Bash", "Read", "Glob", "Grep", "Edit", "Write", "NotebookEdit", "Agent", "Skill"),
    *("Monitor", "TaskStop", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "ToolSearch"),
)
FLAGS = ("--strict-mcp-config", "--tools", ",".join(TOOLS))


def sandbox_settings(limits: Limits) -> Record:
    """Each switch is set, since one that is left out would be the owner's or the checkout's."""
    return {
        "enabled": True,
        "failIfUnavailable": True,
        "allowUnsandboxedCommands": False,
        "enableWeakerNestedSandbox": False,
        "enableWeakerNetworkIsolation": False,
        "allowAppleEvents": False,
        "filesystem": {
            "disabled": False,
            "allowWrite": limits.writable,
            "denyWrite": limits.protected,
            "denyRead": limits.hidden,
        },
        "network": {
            "strictAllowlist": True,
            "allowedDomains": limits.domains,
            "allowAllUnixSockets": False,
            "allowLocalBinding": True,  # on a Mac, a test could else start no server
        },
    }


def allow_rules(limits: Limits) -> list[str]:
    return ["Bash", "Read", "Skill", *_rules("Edit", limits.writable)]


def deny_rules(limits: Limits) -> list[str]:
    return [*_rules("Edit", limits.protected), *_rules("Read", limits.hidden)]


def _rules(tool: str, paths: Iterable[str]) -> list[str]:
    """A rule about a folder covers all that is in it."""
    return [f"{tool}(/" + re.sub(r"([\\()\[\]*?])", r"\\\1", path) + "/**)" for path in paths]


def command_prelude(link: Link, launch: Launch) -> str:
    """Claude Code sets NO_PROXY for each command itself, and runs CLAUDE_ENV_FILE after that."""
    if not (names := unproxied(link, launch.allowed.domains)):
        return ""
    line = f"export NO_PROXY={names} no_proxy={names}"
    return f'echo {shlex.quote(line)} >> "$CLAUDE_ENV_FILE"'
