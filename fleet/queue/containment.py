"""Whether a checkout has a predecessor's commits: as they were made, rebased or squashed."""

from collections import Counter
from typing import NamedTuple

from fleet.git.program import UNATTENDED, git, not_from
from fleet.git.repository import listed
from fleet.links.link import Link
from fleet.queue.commits import Need
from fleet.reach import link_for

NEWEST_COMPARED = 300
MOST_FILES_COMPARED = 1000
# Plumbing, which no setting changes. Without context, which a rebase may have changed.
_PATCH = "git diff-tree --root -p -U0 --full-index"
_EACH_PATCH = f'git rev-list "$@" --stdin | {_PATCH} --stdin'
_ONE_PATCH = f'{_PATCH} "$@"'


class _Checkout(NamedTuple):
    link: Link
    folder: str

    def contains(self, tip: str, commits: tuple[str, ...]) -> bool:
        walk = ("rev-list", "--max-count=1", "--stdin", f"^{tip}")
        beyond = git(*self, *walk, stdin=listed(commits))
        return not (beyond.code or beyond.out)

    def patch_ids(self, patches: str, *arguments: str, stdin: str = "") -> Counter[str]:
        script = f'cd "$1" && shift && {patches} | git patch-id --stable'
        argv = ["/bin/sh", "-c", script, "sh", self.folder, *arguments]
        found = self.link.run(argv, stdin=stdin, env=UNATTENDED).out
        return Counter(line.split()[0] for line in found.splitlines())

    def files(self, commit: str, paths: list[str]) -> str | None:
        """The mode and hash of each of these that the commit has."""
        listing = ("--literal-pathspecs", "ls-tree", "-z", "--full-tree", commit, "--", *paths)
        ran = git(*self, *listing)
        return None if ran.code else ran.out


def is_met(link: Link, folder: str, need: Need) -> bool:
    checkout = _Checkout(link, folder)
    if checkout.contains("HEAD", need.commits):
        return True
    # Commits that were rewritten before their push exist only where they were made.
    return need.host.reachable and _has_their_change(checkout, need)


def _has_their_change(checkout: _Checkout, need: Need) -> bool:
    source = _Checkout(link_for(need.host), need.folder)
    newer = (f"--max-count={NEWEST_COMPARED}", "--ignore-missing", "HEAD")
    present = checkout.patch_ids(_EACH_PATCH, *newer, stdin=not_from(need.began_at))
    each = source.patch_ids(_EACH_PATCH, "--no-walk", stdin=listed(need.commits))
    if each and each <= present:
        return True
    before, after = f"{need.commits[0]}^", need.commits[-1]
    if not source.contains(after, need.commits):
        return False  # they lie on several branches, so no one change sums them up
    squashed = source.patch_ids(_ONE_PATCH, before, after)
    return bool(squashed & present) or _has_the_same_files(checkout, source, before, after)


def _has_the_same_files(checkout: _Checkout, source: _Checkout, before: str, after: str) -> bool:
    """As after a squash that took in other work too."""
    changed = git(*source, "diff-tree", "-r", "-z", "--name-only", before, after).out
    paths = changed.split("\0")[:-1]
    if not 0 < len(paths) <= MOST_FILES_COMPARED or "\N{REPLACEMENT CHARACTER}" in changed:
        return False
    wanted = source.files(after, paths)
    return wanted is not None and checkout.files("HEAD", paths) == wanted
