"""What a project can let its workers do unasked."""

import re
import shlex

from fleet.links.link import Link
from fleet.vendors.checkout import remotes
from fleet.vendors.interface import Launch
from ledger.wire.terms import SANDBOX

PERMISSIONS = {
    SANDBOX: (
        "Edit, run any command and commit, inside Claude Code's sandbox. Writing outside the "
        "checkout and using the network are refused, and nothing prompts."
    ),
    "default": "Read only. A worker asks before each edit, commit and push.",
    "acceptEdits": "Edit files in the checkout. A worker asks before each commit, push and test.",
    "commitOnly": (
        "Edit files in the checkout, and commit. A worker asks before each pull, push and test."
    ),
    "commit": (
        "Edit files in the checkout, commit, pull and push: the least with which a worker "
        "finishes unasked. It asks before a force push and other commands, tests among them."
    ),
    "auto": (
        "Whatever Claude Code's own safety check passes. A worker asks when that check keeps "
        "refusing. Not every plan and model has this mode."
    ),
    "bypassPermissions": (
        "Everything, with no check. Accept the warning once on each host, with "
        "`claude --dangerously-skip-permissions`."
    ),
}
EDITING_TOOLS = ("Edit", "Write", "NotebookEdit")
PULLS = ("fetch", "pull", "pull --ff-only", "pull --rebase", "pull --no-rebase")
COMMITS = ["git add *", "git mv *", "git rm *", "git commit *", "git rebase --continue"]


def permission_mode(permission: str, changes: bool) -> str:
    if permission in ("commit", "commitOnly", "acceptEdits"):
        # acceptEdits also lets `rm`, `mv` and `sed` run unasked.
        return "acceptEdits" if changes else "default"
    return "dontAsk" if permission == SANDBOX else permission


def allow_rules(link: Link, launch: Launch) -> list[str]:
    # A path is matched as typed when it holds a space, and without its quotes otherwise.
    commands = [f"{shlex.quote(link.facts.todo)} *", f"{link.facts.todo}:*"]
    if launch.permission == "commit":
        commands += _git_commands(remotes(link, launch.folder), launch.options.changes)
    elif launch.permission == "commitOnly" and launch.options.changes:
        commands += COMMITS
    escaped = [re.sub(r"([\\()])", r"\\\1", command) for command in commands]
    return ["mcp__coop", *(f"Bash({command})" for command in escaped)]


def _git_commands(names: list[str], changes: bool) -> list[str]:
    """Whole ones, since a wildcard after `push` would let `--force` and `:main` through."""
    targets = ["", *(f" {name}{branch}" for name in names for branch in ("", " main", " master"))]
    pulls = [f"git {verb}{target}" for verb in PULLS for target in targets]
    targets += [f" {name} HEAD" for name in names]
    pushes = [f"git {verb}{target}" for verb in ("push", "push -u") for target in targets]
    return [*pulls, *COMMITS, *pushes] if changes else pulls
