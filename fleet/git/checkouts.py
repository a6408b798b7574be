"""What Coop does with git in a checkout. It never forces, stashes or discards."""

from fleet.git.holdings import look
from fleet.git.program import git, sandbox_around
from fleet.git.publishing import NETWORK_SECONDS
from fleet.links.link import Link
from fleet.links.shapes import Uncertain
from ledger.wire.masking import excerpt

_FETCH = ("fetch", "--quiet", "--no-auto-gc")
_MERGE = ("merge", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "@{upstream}")


def real_folder(link: Link, path: str) -> str:
    """The folder as the vendors will name it. Raises OSError if it is not there."""
    if path == "~" or path.startswith("~/"):
        path = link.facts.home + path[1:]
    return link.run(["/bin/sh", "-c", "pwd -P"], cwd=path).out.removesuffix("\n")


def fast_forward(link: Link, folder: str) -> str:
    """Bring a clean checkout up to date. Gives the reason if that was not done."""
    # A sandboxed worker cannot pull for itself, so a file that a check left must not stop this.
    untracked = ["--untracked-files=no"] if sandbox_around(link, folder) else []
    status = git(link, folder, "status", "--porcelain=v2", "--branch", *untracked)
    lines = status.out.splitlines()
    if status.code:
        return f"git could not read it ({excerpt(status.err, 300)})"
    if any(not line.startswith("#") for line in lines):
        return "it has local changes"
    if not any(line.startswith("# branch.upstream") for line in lines):
        return "its branch has no upstream"
    try:
        fetched = git(link, folder, *_FETCH, seconds=NETWORK_SECONDS, alone=True)
    except (Uncertain, BlockingIOError):
        return "git fetch did not finish"
    if fetched.code:
        return f"git fetch failed ({excerpt(fetched.err, 300)})"
    if git(link, folder, "merge-base", "--is-ancestor", "@{upstream}", "HEAD").code == 0:
        return ""
    if git(link, folder, "merge-base", "--is-ancestor", "HEAD", "@{upstream}").code:
        return "its history has diverged from its upstream"
    # Its filters may download, as Git LFS does.
    merged = git(link, folder, *_MERGE, seconds=NETWORK_SECONDS, alone=True)
    return f"git could not fast-forward it ({excerpt(merged.err, 300)})" if merged.code else ""


def push_problem(link: Link, folder: str) -> str:
    """Why git could not push from here unattended. Nothing is pushed."""
    try:
        remote = look(link, folder).remote or "origin"
    except OSError as trouble:
        return excerpt(str(trouble), 500)
    probe = ("push", "--dry-run", "--no-verify", remote, "HEAD:refs/heads/coop-dry-run")
    try:
        tried = git(link, folder, *probe, seconds=NETWORK_SECONDS)
    except Uncertain:
        return "git push did not finish. It may be waiting for a password or a passphrase."
    return excerpt(tried.err, 500) if tried.code else ""
