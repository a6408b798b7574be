"""What lies between two looks at a checkout, and how that stands to its remote."""

import contextlib
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from fleet.git import repository
from fleet.git.containment import Checkout, has_their_change
from fleet.git.holdings import HEADS, Holdings
from fleet.git.program import Tips, sandbox_around
from fleet.git.repository import Commit, Move, commits_between
from fleet.git.scripts import GitFailed, lines, shell
from fleet.links.link import Link

REMOTE_SECONDS = 10
MOST_TIPS_COMPARED = 20
SET_ASIDE = f"{HEADS}coop/"
_LEAVING_A_DETACHED_HEAD = re.compile(r"checkout: moving from ([0-9a-f]{40,64}) to ")
# How the reflog words a move to commits that were already there.
_ARRIVAL = re.compile(
    r"(pull|checkout|reset|clone|initial pull)\b|[^:]*\((start|finish|abort)\)"
    r"|merge (FETCH_HEAD|\S*@\{u\w*\}|refs/remotes/\S+): Fast-forward"
)


class Trail(NamedTuple):
    written: set[str]  # the commits that HEAD came to by work in this checkout
    arrived: set[str]  # those that it came to by a pull, a switch or a reset
    discarded: set[str]  # written, and now on no branch here or on the remote
    branches: set[str]  # those that HEAD has been on
    tips: dict[str, str]  # those that have moved, and each detached HEAD that was left behind
    new: dict[str, Commit]  # what those reach, and neither the remote nor the first look does
    ahead: list[Commit]  # what the branch has gained and its upstream lacks
    visited: dict[str, list[str]]  # where each other worktree's HEAD has been
    copied: set[str]  # tips whose change the branch has too, rebased or squashed
    submodules: "dict[str, Trail]"


def reach(commits: Mapping[str, Commit], tips: Iterable[str]) -> set[str]:
    found, waiting = set(), list(tips)
    while waiting:
        if (each := waiting.pop()) in commits and each not in found:
            found.add(each)
            waiting += commits[each].parents
    return found


def remote_tips(link: Link, holdings: Holdings) -> Tips:
    """What the remote says that it has. What git last saw of it stands in where it does not
    answer, and for a branch that has gone on to commits that are not here."""
    if not holdings.remote:
        return {}
    ask = """there=$(git ls-remote --heads --tags -- "$1") || exit
    [ -z "$there" ] || echo "$there" | git cat-file --batch-check='%(objectname) %(rest)'"""
    with contextlib.suppress(GitFailed):
        steps = [ask, 'echo "$there"']
        here, there = shell(link, holdings.top, steps, holdings.remote, seconds=REMOTE_SECONDS)
        known = {name: tip for tip, name in map(str.split, lines(here))}
        names = there.split()[1::2]
        return {name: known.get(name) or holdings.tracked.get(name, "") for name in names}
    return holdings.tracked


def trace(link: Link, before: Holdings, after: Holdings, asks_remote: bool) -> Trail:
    if not after.top:
        return Trail(set(), set(), set(), set(), {}, {}, [], {}, set(), {})
    moves = _moves_since(link, before, after)
    arrived = {move.commit.id for move in moves if _is_arrival(move, after.remote)}
    written = {move.commit.id for move in moves if not _is_arrival(move, after.remote)}
    branch = HEADS + (before.branch or after.branch)
    tips = _moved(before, after, moves, written, branch)
    remote = remote_tips(link, after) if asks_remote and (tips or written) else after.tracked
    # With no tips to start from, as after Bind, only the time says what is new.
    since = 0 if before.tips else before.at
    settled = [*before.tips.values(), *filter(None, remote.values())]
    found = commits_between(link, after.top, settled, [*tips.values(), *written], since)
    unsettled = {commit.id: commit for commit in found}
    # An old commit that was only fetched, such as a submodule's pinned one, is nobody's work.
    fresh = {commit.id for commit in found if commit.at >= before.at} | written
    tips = {name: tip for name, tip in tips.items() if tip in fresh or tip not in unsettled}
    reached = reach(unsettled, tips.values())
    new = {commit.id: commit for commit in found if commit.id in reached}
    ahead = []
    if branch in tips and remote.get(branch):
        old = [before.tips[branch]] if branch in before.tips else before.tips.values()
        there = [remote[branch], *after.base_in(remote), *old]
        ahead = commits_between(link, after.top, there, [tips[branch]], since)
    # A worker can give a submodule any address, and from a sandbox it has pushed to none.
    asks_within = asks_remote and bool(after.submodules) and not sandbox_around(link, after.top)
    return Trail(
        written=written,
        arrived=arrived,
        discarded=written & unsettled.keys() - reached,
        branches={move.how.split()[-1] for move in moves if move.how.startswith("checkout: ")},
        tips=tips,
        new=new,
        ahead=ahead,
        visited=_visited(link, after) if tips else {},
        copied=_copied(Checkout(link, after.top), before, after.tips.get(branch), tips, new),
        submodules={
            path: trace(link, before.of_submodule(path), submodule, asks_within)
            for path, submodule in after.submodules.items()
        },
    )


def _moves_since(link: Link, before: Holdings, after: Holdings) -> list[Move]:
    recent = [move for move in repository.moves(link, after.top) if move.at >= before.at]
    return recent[: max(len(recent) - before.moves_at, 0)]


def _is_arrival(move: Move, remote: str) -> bool:
    catches_up = move.how.startswith(f"merge {remote}/") and move.how.endswith("Fast-forward")
    return catches_up or bool(_ARRIVAL.match(move.how))


def _moved(
    before: Holdings, after: Holdings, moves: list[Move], written: set[str], branch: str
) -> dict[str, str]:
    old = set(before.tips.values())
    tips = {
        name: tip
        for name, tip in after.tips.items()
        if tip not in old and not name.startswith(SET_ASIDE)
    }
    # A merge can bring the branch to a tip that was there before.
    if branch in after.tips and after.tips[branch] != before.tips.get(branch, after.tips[branch]):
        tips[branch] = after.tips[branch]
    left = (found[1] for move in moves if (found := _LEAVING_A_DETACHED_HEAD.match(move.how)))
    return tips | {tip: tip for tip in left if tip in written}


def _visited(link: Link, holdings: Holdings) -> dict[str, list[str]]:
    if not holdings.worktrees:
        return {}
    # A worktree's folder may have been deleted, and its entry left.
    step = """try_git -C "$1" rev-parse HEAD
    try_git -C "$1" rev-list --walk-reflogs --max-count=200 HEAD; shift"""
    found = shell(link, holdings.top, [step] * len(holdings.worktrees), *holdings.worktrees)
    return dict(zip(holdings.worktrees, map(lines, found), strict=True))


def _copied(
    checkout: Checkout, before: Holdings, onto: str | None, tips: Tips, new: Mapping[str, Commit]
) -> set[str]:
    if not onto:
        return set()
    on_branch, copied = reach(new, [onto]), set()
    for tip in sorted(new.keys() & set(tips.values()) - on_branch)[:MOST_TIPS_COMPARED]:
        beside = reach(new, [tip]) - on_branch
        oldest_first = tuple(each for each in reversed(list(new)) if each in beside)
        if has_their_change(checkout, checkout, oldest_first, before.tips, onto):
            copied.add(tip)
    return copied
