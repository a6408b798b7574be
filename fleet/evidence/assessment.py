"""A binding's checkout as it stands now, judged against how its worker found it."""

import contextlib
import posixpath
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from fleet.evidence import commits
from fleet.evidence.hosttime import host_time
from fleet.git import holds
from fleet.git.holdings import HEADS, Holdings, look
from fleet.git.judgement import Claims, Verdict, judge
from fleet.git.repository import Commit
from fleet.git.scripts import GitFailed
from fleet.git.trail import Trail, trace
from fleet.links.link import Link
from fleet.reach import TROUBLE
from fleet.vendors.interface import VendorError
from ledger import clock
from ledger.models import Dispatch, Host, Project
from ledger.queries.evidence import checkout_mates
from ledger.wire.fields import Json

MOST_LISTED = 200
MOST_HAND_OVERS = 10


class Assessment(NamedTuple):
    after: Holdings
    verdict: Verdict
    # False in a shared checkout, and for a binding that began without a look at its files.
    answers_for_files: bool
    sighting: Json  # what its evidence keeps


def at_acceptance(link: Link, host: Host, project: Project | None, folder: str) -> Json:
    """If git fails now, whatever is dirty at the result has to be accounted for."""
    try:
        return holds.survey(link, host, folder, bool(project and project.syncs_on(host))).stored()
    except OSError:
        return Holdings(at=int(link.now())).stored()


def assess(link: Link, dispatch: Dispatch) -> Assessment:
    """Raises OSError if git cannot say."""
    before = _as_found(link, dispatch)
    after = look(link, dispatch.folder, before.base)
    if before.tips and not after.top:
        raise GitFailed("The folder is no longer a git repository.")
    trail = trace(link, before, after, asks_remote=dispatch.syncs and dispatch.changes)
    verdict = judge(before, after, trail, _claims(link, dispatch, before, after, trail))
    mates = [each for each in checkout_mates(dispatch) if each.todo_id != dispatch.todo_id]
    is_alone = not any(mate.changes and not hasattr(mate, "standby") for mate in mates)
    sighting: Json = {"in_repository": bool(after.top)}
    if after.top:
        uncommitted = after.uncommitted
        sighting |= {
            "branch": after.branch,
            "tips": after.tips,
            "unpushed": list(dict.fromkeys(commit.id for commit in _unpublished(trail))),
            "uncommitted": uncommitted[:MOST_LISTED],
            "uncommitted_count": len(uncommitted),
            "changed_nothing": dispatch.changes_a_checkout and not verdict.changed,
        }
    return Assessment(after, verdict, is_alone and bool(dispatch.holdings), sighting)


def glance(link: Link, dispatch: Dispatch) -> Json | None:
    """For an ending that nothing can refuse. Without it, the evidence looks again later."""
    with contextlib.suppress(*TROUBLE):
        return assess(link, dispatch).sighting
    return None


def _as_found(link: Link, dispatch: Dispatch) -> Holdings:
    """What a worker left unfinished is the business of the next one on that todo."""
    before = Holdings.of(dispatch)
    assert dispatch.accepted_at
    if not dispatch.holdings:
        before.at = int(host_time(link, dispatch.accepted_at, dispatch.accepted_at)[0])
    if not dispatch.todo.dispatches.filter(
        state__in=[Dispatch.State.RELEASED, Dispatch.State.STOLEN]
    ).exists():
        return before
    earlier = holds.bindings_there(dispatch.session.host, dispatch.folder).filter(
        pk__lt=dispatch.pk
    )
    for former in earlier[:MOST_HAND_OVERS]:
        if former.todo_id != dispatch.todo_id or former.state not in (
            Dispatch.State.RELEASED,
            Dispatch.State.STOLEN,
        ):
            break
        found, branch = Holdings.of(former), HEADS + before.branch
        left = {line[3:] for line in former.evidence.sighting.get("uncommitted", ())}
        left -= found.dirty.keys()
        dirty = {path: state for path, state in before.dirty.items() if path not in left}
        before = msgspec.structs.replace(before, dirty=dirty)
        if found.branch == before.branch and branch in found.tips:
            tips = {**before.tips, branch: found.tips[branch], "HEAD": found.tips[branch]}
            before = msgspec.structs.replace(
                before, tips=tips, at=found.at, moves_at=found.moves_at
            )
    return before


def _unpublished(trail: Trail) -> Iterator[Commit]:
    yield from (*trail.ahead, *trail.new.values())
    for inner in trail.submodules.values():
        yield from _unpublished(inner)


def _claims(
    link: Link, dispatch: Dispatch, before: Holdings, after: Holdings, trail: Trail
) -> Claims:
    """Transcripts are read only where they could change the answer."""
    moves_commits = dispatch.syncs or dispatch.coop_sets_aside
    waiting = list(dict.fromkeys(_unpublished(trail))) if moves_commits else []
    fresh = [path for path in after.worktrees if path not in before.worktrees]
    if not (waiting or fresh):
        return Claims()
    try:
        own, mates = commits.commands_of(link, dispatch)
    except (VendorError, OSError):
        return Claims()  # then every commit may be its own, and may be the owner's
    credit = commits.credited(link, dispatch, waiting, clock.now(), (own, mates), all_local=True)
    adding = [command for command, _ in own if "worktree add" in command]
    return Claims(
        own={commit.id for commit in waiting if credit[commit] == "own"},
        mates={commit.id for commit in waiting if credit[commit] == "other"},
        worktrees=[path for path in fresh if any(posixpath.basename(path) in c for c in adding)],
    )
