"""What a worker has left unpublished: a pure comparison of before, after and the remote."""

import posixpath
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from fleet.git.holdings import HEADS, Holdings
from fleet.git.repository import Commit
from fleet.git.trail import Trail, reach

_STASHED_ON = re.compile(r"(?:WIP on|On) ([^:]+):")


class Claims(NamedTuple):
    """What the transcripts show."""

    own: Collection[str] = ()  # commits
    mates: Collection[str] = ()
    worktrees: Collection[str] = ()  # those that the worker made


class Stray(NamedTuple):
    commit: Commit
    where: str  # in words, such as "on the branch side"
    on_no_branch: bool = False


@dataclass
class Verdict:
    ahead: list[Commit] = field(default_factory=list)  # unpushed on its branch, oldest first
    astray: list[Stray] = field(default_factory=list)  # unpushed anywhere else
    doubtful: set[str] = field(default_factory=set)  # those of both that may be the owner's
    beneath: list[Commit] = field(default_factory=list)  # the owner's, which a push would publish
    uncommitted: list[str] = field(default_factory=list)  # clean before, as `git status` has them
    mixed: list[str] = field(default_factory=list)  # dirty before, and changed since
    hidden: list[str] = field(default_factory=list)  # a stash entry, a paused rebase, in words
    changed: bool = False


def judge(before: Holdings, after: Holdings, trail: Trail, claims: Claims) -> Verdict:
    verdict = Verdict(hidden=_hidden(before, after, trail, claims))
    for path, state in after.dirty.items():
        if path not in before.dirty:
            verdict.uncommitted.append(after.status_of(path))
        elif state[2:] != before.dirty[path][2:]:
            verdict.mixed.append(after.status_of(path))
    tips = _workers_tips(before, after, trail, claims)
    _sort_commits(verdict, before, after, trail._replace(tips=tips), claims)
    verdict.changed = bool(
        trail.written - trail.discarded
        or set(tips.values()) - trail.arrived
        or any((verdict.ahead, verdict.uncommitted, verdict.mixed, verdict.hidden))
    )
    for path, submodule in after.submodules.items():
        commits_only = claims._replace(worktrees=())
        inner = judge(before.of_submodule(path), submodule, trail.submodules[path], commits_only)
        _add_submodule(verdict, path, inner)
    return verdict


def _workers_tips(
    before: Holdings, after: Holdings, trail: Trail, claims: Claims
) -> dict[str, str]:
    """Less those that moved in a worktree of the owner's."""
    visits = (each for path, each in trail.visited.items() if path not in claims.worktrees)
    theirs = {commit for each in visits for commit in each}
    theirs.update(trail.tips.get(branch, "") for branch in before.worktrees.values())
    theirs -= trail.written | set(claims.own)
    own = ("HEAD", HEADS + (before.branch or after.branch))
    return {name: tip for name, tip in trail.tips.items() if tip not in theirs or name in own}


def _sort_commits(
    verdict: Verdict, before: Holdings, after: Holdings, trail: Trail, claims: Claims
) -> None:
    branch = HEADS + (before.branch or after.branch)
    on_branch = reach(trail.new, [trail.tips.get(branch, "")])
    ahead = trail.ahead or [commit for commit in trail.new.values() if commit.id in on_branch]
    # A rebase gives the owner's commits new ids.
    owners = {commit.identity for commit in before.owners}
    verdict.beneath = [commit for commit in after.unpushed if commit.identity in owners]

    def counts(commit: Commit) -> bool:
        is_owners = commit.identity in owners and commit.id not in claims.own
        return not (is_owners or commit.id in claims.mates)

    verdict.ahead = list(filter(counts, reversed(ahead)))
    seen = on_branch
    # Branches first, so that a commit is on no branch only if none has it.
    for name in sorted(trail.tips, key=lambda name: (not name.startswith("refs/"), name)):
        if trail.tips[name] not in trail.copied:
            beside = reach(trail.new, [trail.tips[name]]) - seen
            seen |= beside
            found = (each for each in reversed(trail.new.values()) if each.id in beside)
            verdict.astray += [_stray(each, name, before) for each in filter(counts, found)]
    every = [*verdict.ahead, *(stray.commit for stray in verdict.astray)]
    verdict.doubtful = {commit.id for commit in every if commit.id not in claims.own}


def _stray(commit: Commit, ref: str, before: Holdings) -> Stray:
    if ref.startswith("refs/"):
        _, kind, name = ref.split("/", 2)
        return Stray(commit, f"on the {'branch' if kind == 'heads' else 'tag'} {name}")
    # Where HEAD was detached to begin with, that is where the work belongs.
    return Stray(commit, "on a detached HEAD", on_no_branch=bool(before.branch) or ref != "HEAD")


def _hidden(before: Holdings, after: Holdings, trail: Trail, claims: Claims) -> list[str]:
    # All worktrees share one stash, and an entry's subject names its branch.
    here = {before.branch, after.branch, "(no branch)", *trail.branches}

    def is_from_here(subject: str) -> bool:
        named = _STASHED_ON.match(subject)
        return not (named and (before.worktrees or after.worktrees)) or named[1] in here

    hidden = [
        f"a stash entry: {subject[:200]}"
        for entry, subject in after.stash.items()
        if entry not in before.stash and is_from_here(subject)
    ]
    if after.operation and after.operation != before.operation:
        hidden.append(f"an unfinished `git {after.operation}`")
    return hidden + [f"a worktree of your own: {path}" for path in claims.worktrees]


def _add_submodule(verdict: Verdict, path: str, inner: Verdict) -> None:
    def within(line: str) -> str:
        return line[:3] + posixpath.join(path, line[3:])

    where = f"in the submodule {path}"
    verdict.astray += [Stray(commit, where) for commit in inner.ahead]
    verdict.astray += [Stray(stray.commit, f"{stray.where} {where}") for stray in inner.astray]
    verdict.doubtful |= inner.doubtful
    verdict.uncommitted += map(within, inner.uncommitted)
    verdict.mixed += map(within, inner.mixed)
    verdict.hidden += [f"{where}, {each}" for each in inner.hidden]
    verdict.changed |= inner.changed
