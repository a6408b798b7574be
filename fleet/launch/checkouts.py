"""What Coop does with git in a checkout. It never forces, stashes or discards."""

from fleet.evidence import commits
from fleet.git import repository
from fleet.git.program import git, tips_in
from fleet.links.link import Link
from fleet.links.shapes import Uncertain
from ledger.models import Dispatch
from ledger.wire.fields import Json
from ledger.wire.masking import excerpt

NETWORK_SECONDS = 45


def real_folder(link: Link, path: str) -> str:
    """The folder as the vendors will name it. Raises OSError if it is not there."""
    if path == "~" or path.startswith("~/"):
        path = link.facts.home + path[1:]
    return link.run(["/bin/sh", "-c", "pwd -P"], cwd=path).out.removesuffix("\n")


def fast_forward(link: Link, folder: str) -> str:
    """Bring a clean checkout up to date. Gives the reason if that was not done."""
    status = git(link, folder, "status", "--porcelain=v2", "--branch")
    lines = status.out.splitlines()
    if status.code:
        return f"git could not read it ({excerpt(status.err, 300)})"
    if any(not line.startswith("#") for line in lines):
        return "it has local changes"
    if not any(line.startswith("# branch.upstream") for line in lines):
        return "its branch has no upstream"
    try:
        fetched = git(link, folder, "fetch", "--quiet", "--no-auto-gc", seconds=NETWORK_SECONDS)
    except Uncertain:
        return "git fetch did not finish"
    if fetched.code:
        return f"git fetch failed ({excerpt(fetched.err, 300)})"
    if git(link, folder, "merge-base", "--is-ancestor", "@{upstream}", "HEAD").code == 0:
        return ""
    if git(link, folder, "merge-base", "--is-ancestor", "HEAD", "@{upstream}").code:
        return "its history has diverged from its upstream"
    careful = ("--ff-only", "--no-autostash", "--no-overwrite-ignore")
    merged = git(link, folder, "merge", *careful, "@{upstream}")
    return f"git could not fast-forward it ({excerpt(merged.err, 300)})" if merged.code else ""


def tips(link: Link, folder: str) -> dict[str, str]:
    """Where HEAD and each branch stand; empty outside a repository."""
    try:
        listed = git(link, folder, "show-ref", "--head", "--heads").out
    except FileNotFoundError:
        return {}
    return tips_in(listed)


def unpushed(link: Link, dispatch: Dispatch, sighting: Json | None) -> list[str]:
    """The worker's commits that it has to push and has not, as one line each."""
    if not (dispatch.changes and dispatch.syncs):
        return []
    try:
        sighting = sighting or repository.sight(link, dispatch.folder, dispatch.git_tips)
        return commits.unpushed(link, dispatch, sighting)
    except repository.GitFailed:
        return []  # the evidence will say so


def push_problem(link: Link, folder: str) -> str:
    """Why git could not push from here unattended. Nothing is pushed."""
    probe = ("push", "--dry-run", "--no-verify", "origin", "HEAD:refs/heads/coop-dry-run")
    try:
        tried = git(link, folder, *probe, seconds=NETWORK_SECONDS)
    except Uncertain:
        return "git push did not finish. It may be waiting for a password or a passphrase."
    return excerpt(tried.err, 500) if tried.code else ""
