"""A checkout's commits, and how its HEAD came to them. Nothing here changes one."""

from collections.abc import Iterable
from typing import NamedTuple

from fleet.git.scripts import lines, shell
from fleet.links.link import Link
from ledger.wire.fields import storable

MOST_COMMITS = 2000
LOG = "git log --no-show-signature --no-color --encoding=UTF-8"
_COMMIT = "%H%x1f%ae %at%x1f%P%x1f%ct%x1f%s"
# How the reflog words the making of a commit. A rebase's `pick` only moves one.
MAKING = ("commit", "cherry-pick", "revert", "am")
REWRITING = ("(reword)", "(squash)", "(fixup)", "(continue)")


class Commit(NamedTuple):
    id: str
    author: str  # with the time of writing
    subject: str
    parents: tuple[str, ...] = ()
    at: int = 0  # when it took this form

    @property
    def identity(self) -> tuple[str, str]:
        """What a rebase leaves as it is."""
        return self.author, self.subject

    @property
    def is_merge(self) -> bool:
        return len(self.parents) > 1

    def __str__(self) -> str:
        return f"{self.id[:7]} {self.subject[:200]}"


class Move(NamedTuple):
    """An entry of a reflog."""

    at: int
    how: str
    commit: Commit

    @property
    def makes_its_commit(self) -> bool:
        action = self.how.partition(": ")[0]
        merges = action.startswith("merge ") and "Merge made by" in self.how
        return merges or action.partition(" ")[0] in MAKING or action.endswith(REWRITING)


def _commit(line: str) -> Commit:
    commit_id, author, parents, at, subject = line.split("\x1f", 4)
    return Commit(commit_id, author, subject, tuple(parents.split()), int(at))


def commits_between(
    link: Link,
    folder: str,
    old: Iterable[str],
    new: Iterable[str],
    since: float = 0,
    most: int = MOST_COMMITS,
) -> list[Commit]:
    """What the new tips reach and the old ones do not, newest first."""
    left_out = set(old)
    if not (wanted := sorted(set(new) - left_out)):
        return []
    walk = f"--max-count={most} --topo-order" + (f" --max-age={int(since)}" if since else "")
    step = f"{LOG} {walk} --format='{_COMMIT}' --ignore-missing --stdin"
    stdin = listed([*wanted, *(f"^{tip}" for tip in left_out)])
    [found] = shell(link, folder, [step], stdin=stdin)
    return [_commit(line) for line in lines(storable(found))]


def moves(link: Link, folder: str, refs: str = "HEAD") -> list[Move]:
    """Newest first. There are none where the repository keeps no reflog."""
    walk = f"--walk-reflogs --max-count={4 * MOST_COMMITS} --ignore-missing --date=unix"
    [found] = shell(link, folder, [f"{LOG} {walk} --format='%gd%x1d%gs%x1d{_COMMIT}' {refs} --"])
    entries = (line.split("\x1d", 2) for line in lines(storable(found)))
    return [
        Move(int(selector.rpartition("{")[2].rstrip("}")), how, _commit(commit))
        for selector, how, commit in entries
    ]


def made_here(link: Link, folder: str, start: float, end: float) -> list[Commit] | None:
    """The commits written in this repository in that time, as they were before any rebase.

    None if it keeps no reflog.
    """
    every = moves(link, folder, "HEAD --branches")
    made = (move.commit for move in every if int(start) <= move.at <= end and move.makes_its_commit)
    return list(dict.fromkeys(made)) if every else None


def listed(commit_ids: Iterable[str]) -> str:
    return "".join(f"{commit_id}\n" for commit_id in commit_ids)
