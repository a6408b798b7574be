"""What a project can let its workers do unasked."""

import re
import shlex

from ledger.wire.terms import SANDBOX

PERMISSIONS = {
    SANDBOX: (
        "Edit, run any command and commit, inside Claude Code's sandbox. Writing outside the "
        "checkout and using the network are refused, and nothing prompts."
    ),
    "default": "Read only. A worker asks before each edit, commit and push.",
    "acceptEdits": "Edit files in the checkout. A worker asks before each commit, push and test.",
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

# Whole commands, since a wildcard after `push` would let `--force`, `+main` and `:main` through.
BRANCHES = ("", " origin", " origin main", " origin master")
PULLS = [
    f"git {verb}{branch}"
    for verb in ("fetch", "pull", "pull --ff-only", "pull --rebase", "pull --no-rebase")
    for branch in BRANCHES
]
PUSHES = [
    f"git {verb}{branch}" for verb in ("push", "push -u") for branch in (*BRANCHES, " origin HEAD")
]
COMMITS = ["git add *", "git mv *", "git rm *", "git commit *", "git rebase --continue"]


def permission_mode(permission: str, changes: bool) -> str:
    if permission in ("commit", "acceptEdits"):
        # acceptEdits also lets `rm`, `mv` and `sed` run unasked.
        return "acceptEdits" if changes else "default"
    return permission


def allow_rules(todo: str, permission: str, changes: bool) -> list[str]:
    # A path is matched as typed when it holds a space, and without its quotes otherwise.
    commands = [f"{shlex.quote(todo)} *", f"{todo}:*"]
    if permission == "commit":
        commands += [*PULLS, *COMMITS, *PUSHES] if changes else PULLS
    return ["Bash(" + re.sub(r"([\\()])", r"\\\1", command) + ")" for command in commands]
