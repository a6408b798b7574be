"""What git says of a checkout. Nothing here changes one."""

from collections.abc import Iterable
from typing import NamedTuple

from fleet.git.program import Tips, git, not_from, tips_in
from fleet.links.link import Link
from fleet.links.shapes import Ran
from ledger.wire.fields import Json, storable
from ledger.wire.masking import excerpt

MOST_UNCOMMITTED = 200
MOST_COMMITS = 2000
LOG = ("-c", "core.quotePath=false", "log", "--no-show-signature", "--no-color", "--encoding=UTF-8")
# How the reflog words the making of a commit. A rebase's `pick` only moves one.
MAKING = ("commit", "cherry-pick", "revert", "am")
REWRITING = ("(reword)", "(squash)", "(fixup)", "(continue)")


class GitFailed(OSError):
    pass


class Commit(NamedTuple):
    id: str
    author: str  # with the time of writing
    subject: str

    @property
    def identity(self) -> tuple[str, str]:
        """What a rebase leaves as it is."""
        return self.author, self.subject


def output(ran: Ran) -> str:
    if ran.code:
        raise GitFailed(f"git failed: {excerpt(ran.err, 300)}")
    return storable(ran.out)


def lines(ran: Ran) -> list[str]:
    return output(ran).split("\n")[:-1]


def sight(link: Link, folder: str, since: Tips, seconds: float = 20) -> Json:
    """All that the next worker could change, and no more, so that it is quick."""
    options = ("--porcelain", "--untracked-files=normal")
    status = git(link, folder, "-c", "core.quotePath=false", "status", *options, seconds=seconds)
    if "not a git repository" in status.err:
        return {"in_repository": False}
    uncommitted = lines(status)
    tips = tips_in(git(link, folder, "show-ref", "--head", "--heads", seconds=seconds).out)
    return {
        "in_repository": True,
        "tips": {storable(name): commit for name, commit in tips.items()},
        "unpushed": _unpushed(link, folder, since, tips, seconds),
        "uncommitted": uncommitted[:MOST_UNCOMMITTED],
        "uncommitted_count": len(uncommitted),
    }


def _unpushed(link: Link, folder: str, since: Tips, tips: Tips, seconds: float) -> list[str]:
    if not _has_moved(since, tips):
        return []
    walk = (f"--max-count={MOST_COMMITS}", "--ignore-missing", "--stdin", "--not", "--remotes")
    return lines(git(link, folder, "rev-list", *walk, stdin=_between(since, tips), seconds=seconds))


def _has_moved(since: Tips, tips: Tips) -> bool:
    return not set(tips.values()) <= set(since.values())


def _between(since: Tips, tips: Tips) -> str:
    return "".join(f"{commit}\n" for commit in set(tips.values())) + not_from(since)


def new_commits(link: Link, folder: str, since: Tips, tips: Tips) -> list[Commit]:
    """Oldest first. A merge is left out, since its lines are other commits' lines."""
    if not _has_moved(since, tips):
        return []
    walk = (f"--max-count={MOST_COMMITS}", "--no-merges", "--topo-order", "--reverse")
    options = (*walk, "--format=%H%x1f%ae %at%x1f%s", "--ignore-missing", "--stdin")
    found = lines(git(link, folder, *LOG, *options, stdin=_between(since, tips)))
    return [Commit(*line.split("\x1f", 2)) for line in found]


def made_here(link: Link, folder: str, start: float, end: float) -> list[Commit] | None:
    """The commits written in this repository in that time, as they were before any rebase.

    None if it keeps no reflog.
    """
    shape = ("--date=unix", "--format=%gd%x1f%H%x1f%ae %at%x1f%s%x1f%gs")
    walk = ("--walk-reflogs", f"--max-count={4 * MOST_COMMITS}", "--ignore-missing")
    moves = lines(git(link, folder, *LOG, *walk, *shape, "HEAD", "--branches", "--"))
    made = {}
    for selector, commit_id, author, subject, *how in (move.split("\x1f") for move in moves):
        at = int(selector.rpartition("{")[2].rstrip("}"))
        if int(start) <= at <= end and _makes_a_commit(how[-1]):
            made[commit_id] = Commit(commit_id, author, subject)
    return list(made.values()) if moves else None


def _makes_a_commit(how: str) -> bool:
    action = how.partition(": ")[0]
    return action.partition(" ")[0] in MAKING or action.endswith(REWRITING)


def listed(commit_ids: Iterable[str]) -> str:
    return "".join(f"{commit_id}\n" for commit_id in commit_ids)
