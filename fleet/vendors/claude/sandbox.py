"""A chat in Claude Code's sandbox, which covers commands. Permission rules cover the file tools."""

import json
import re
import shlex
from collections.abc import Iterable

from fleet.host.confinement import Limits
from fleet.links.link import Link
from fleet.vendors.claude.program import claude, words_of
from fleet.vendors.claude.settings import sandbox_problem
from fleet.vendors.interface import Launch, NotStarted
from fleet.vendors.obstacles import require_commits, require_sandbox
from fleet.vendors.sandbox import prelude
from fleet.vendors.values import Record, parsed, pick, text

# The others would open a dialog, or act outside the sandbox: on the web, or through another chat.
TOOLS = (
    *("Bash", "Read", "Glob", "Grep", "Edit", "Write", "NotebookEdit", "Agent", "Skill"),
    *("Monitor", "TaskStop", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "ToolSearch"),
)
FLAGS = ("--strict-mcp-config", "--tools", ",".join(TOOLS))
STRICT = {"enabled": True, "strictMode": True, "filesystemPolicy": "strict"}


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


def prelude_hook(link: Link, limits: Limits) -> str:
    """Claude Code sets NO_PROXY for each command itself, and runs CLAUDE_ENV_FILE after that."""
    return f'echo {shlex.quote(prelude(link, limits.domains))} >> "$CLAUDE_ENV_FILE"'


def require_strict_sandbox(link: Link, launch: Launch) -> None:
    require_sandbox(link, "socat")
    require_commits(link, launch, hides_keys=True)
    if problem := sandbox_problem(link, launch):
        raise NotStarted(problem)
    wanted = json.dumps({"sandbox": sandbox_settings(Limits([], [], [], [], ""))})
    ran = claude(link, "--settings", wanted, "sandbox", "status", folder=launch.folder)
    status = parsed(ran.out)
    if reason := text(status, "unavailableReason"):
        raise NotStarted(f"Claude Code's sandbox cannot start on {link.host}: {reason}")
    if any(pick(status, key) != value for key, value in STRICT.items()):
        raise NotStarted(
            f"Claude Code on {link.host} does not confirm a strict sandbox: {words_of(ran)}\n"
            "Run `claude update` there, and see that no managed settings loosen its sandbox."
        )
