"""Fetching, rebasing and pushing in a worker's stead. Nothing here forces."""

import re
from typing import NamedTuple

from fleet.git.program import git
from fleet.git.repository import LOG
from fleet.git.scripts import GitFailed, lines, shell
from fleet.links.link import Link
from fleet.links.shapes import Ran, Uncertain
from ledger.wire.fields import storable
from ledger.wire.masking import excerpt

NETWORK_SECONDS = 45
REBASE_SECONDS = 60
_NO_USE_TRYING_AGAIN = re.compile(
    r"remote rejected|denied|authentication failed|could not read (username|password)"
    r"|host key verification|error: 40[134]|not found|does not appear to be a git repository",
    re.IGNORECASE,
)
# Whatever the owner's settings say, only this branch moves, and each commit stays one commit.
_REBASE = r"""
if ! said=$(try_git -c rerere.enabled=false -c rebase.updateRefs=false rebase --quiet --merge \
        --no-autostash --no-autosquash --no-fork-point "$1" 2>&1); then
    conflicts=$(git diff-files --name-only --diff-filter=U --ignore-submodules=dirty)
    [ ! -d "$(git rev-parse --git-path rebase-merge)" ] || git rebase --abort
    [ "$conflicts" ] || { echo "$said" >&2; exit 1; }
    printf '%s\n' "$conflicts"
fi"""


class Target(NamedTuple):
    """Where a push goes."""

    remote: str
    branch: str

    @property
    def ref(self) -> str:
        return f"refs/heads/{self.branch}"

    def __str__(self) -> str:
        """Also the name of what was last fetched from there."""
        return f"{self.remote}/{self.branch}"


class Refused(GitFailed):
    """The remote has said no, and will say so again."""


def fetch(link: Link, folder: str, target: Target) -> str:
    """The commit that the target stands at; empty if the remote has no such branch."""
    fetched = f"refs/remotes/{target}"
    narrowly = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")
    ran = _remotely(
        link, folder, "fetch", *narrowly, "--", target.remote, f"+{target.ref}:{fetched}"
    )
    if "couldn't find remote ref" in ran.err:
        return ""
    _require_success(ran, "fetch")
    return shell(link, folder, ['git rev-parse --verify "$1"'], fetched)[0].strip()


def push(link: Link, folder: str, commit: str, target: Target) -> None:
    """Pushing a commit that is already there changes nothing, so this is safe to do twice."""
    narrowly = ("--no-follow-tags", "--no-verify", "--recurse-submodules=no")
    ran = _remotely(link, folder, "push", *narrowly, "--", target.remote, f"{commit}:{target.ref}")
    _require_success(ran, "push")


def _remotely(link: Link, folder: str, verb: str, *arguments: str) -> Ran:
    try:
        return git(link, folder, verb, *arguments, seconds=NETWORK_SECONDS, alone=True)
    except Uncertain:
        link.now()  # raises if it is the link that failed
        raise GitFailed(f"git {verb} did not finish within {NETWORK_SECONDS} s") from None


def _require_success(ran: Ran, verb: str) -> None:
    if ran.code:
        failure = Refused if _NO_USE_TRYING_AGAIN.search(ran.err) else GitFailed
        raise failure(f"git {verb} failed: {excerpt(storable(ran.err).strip(), 800)}")


def contains(link: Link, folder: str, tip: str, commit: str) -> bool:
    return not shell(link, folder, ['git rev-list -1 "$2" "^$1"'], tip, commit)[0]


def rebase(link: Link, folder: str, onto: str) -> list[str]:
    """Gives the files that conflict, in which case the checkout is as it was."""
    [conflicts] = shell(link, folder, [_REBASE], onto, seconds=REBASE_SECONDS, alone=True)
    return list(dict.fromkeys(lines(storable(conflicts))))


def adds_large_files(link: Link, folder: str, commits: list[str]) -> bool:
    """Git LFS uploads them from a hook, and to wherever a file in the checkout says."""
    pointer = "-G'^oid sha256:[0-9a-f]{64}$' --diff-filter=AM --no-textconv"
    step = f'{LOG} --no-walk --format=%H {pointer} "$@" --'
    return bool(commits and shell(link, folder, [step], *commits)[0])
