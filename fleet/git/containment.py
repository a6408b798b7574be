"""Whether a branch has some commits: as they were made, rebased or squashed."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from fleet.git.program import Tips, git, not_from
from fleet.git.repository import listed
from fleet.git.scripts import GitFailed, shell
from fleet.links.link import Link

NEWEST_COMPARED = 300
MOST_FILES_COMPARED = 1000
# Plumbing, which no setting changes. Without context, which a rebase may have changed.
_PATCH = "git diff-tree --root -p -U0 --full-index"
_EACH_PATCH = f'git rev-list "$@" --stdin | {_PATCH} --stdin'
_ONE_PATCH = f'{_PATCH} "$@"'


class Checkout(NamedTuple):
    link: Link
    folder: str

    def contains(self, tip: str, commits: Sequence[str]) -> bool:
        walk = ("rev-list", "--max-count=1", "--stdin", f"^{tip}")
        beyond = git(*self, *walk, stdin=listed(commits))
        return not (beyond.code or beyond.out)

    def patch_ids(self, patches: str, *arguments: str, stdin: str = "") -> Counter[str]:
        """None for commits that this checkout lacks, so that they match nothing."""
        try:
            [found] = shell(*self, [f"{patches} | git patch-id --stable"], *arguments, stdin=stdin)
        except GitFailed:
            return Counter()
        return Counter(line.split()[0] for line in found.splitlines())

    def files(self, commit: str, paths: list[str]) -> str | None:
        """The mode and hash of each of these that the commit has."""
        listing = ("--literal-pathspecs", "ls-tree", "-z", "--full-tree", commit, "--", *paths)
        ran = git(*self, *listing)
        return None if ran.code else ran.out


def has_their_change(
    checkout: Checkout, source: Checkout, commits: Sequence[str], began_at: Tips, tip: str = "HEAD"
) -> bool:
    """`commits` are in `source`, oldest first, and were made after `began_at`."""
    newer = (f"--max-count={NEWEST_COMPARED}", "--ignore-missing", tip)
    present = checkout.patch_ids(_EACH_PATCH, *newer, stdin=not_from(began_at))
    each = source.patch_ids(_EACH_PATCH, "--no-walk", stdin=listed(commits))
    if each and each <= present:
        return True
    before, after = f"{commits[0]}^", commits[-1]
    if not source.contains(after, commits):
        return False  # they lie on several branches, so no one change sums them up
    if source.patch_ids(_ONE_PATCH, before, after) & present:
        return True
    # A squash may have taken in other work too.
    changed = git(*source, "diff-tree", "-r", "-z", "--name-only", before, after).out
    paths = changed.split("\0")[:-1]
    if not 0 < len(paths) <= MOST_FILES_COMPARED or "\N{REPLACEMENT CHARACTER}" in changed:
        return False
    wanted = source.files(after, paths)
    return wanted is not None and checkout.files(tip, paths) == wanted
