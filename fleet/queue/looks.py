"""The tasks that ask git what the queue needs to know. Each is safe to run twice."""

import contextlib

from fleet.git import git
from fleet.handoff import checkouts
from fleet.handoff.plans import folder_of
from fleet.links.link import Link
from fleet.links.shapes import HostAway
from fleet.queue import facts, starting
from fleet.queue.commits import Need, Needs, needs_of
from fleet.reach import TROUBLE, link_for
from ledger.commands import queue, standbys
from ledger.models import Dispatch, QueueEntry
from ledger.queries.queue import waiting
from ledger.wire.fields import storable
from ledger.wire.masking import excerpt

SECONDS_BETWEEN = 20


def start_follower(entry_id: int) -> None:
    if not (entry := waiting().filter(pk=entry_id).first()):
        return
    needs = needs_of(entry)
    if any(need.soon for need in needs.values()):
        return  # it keeps its turn
    try:
        obstacle, needs_owner = _obstacle(entry, needs) if needs else ("", False)
    except HostAway:
        return
    except TROUBLE as trouble:
        obstacle, needs_owner = f"Coop could not read its checkout: {excerpt(str(trouble))}", True
    if obstacle:
        queue.meet_obstacle(entry_id, storable(obstacle), needs_owner, SECONDS_BETWEEN)
    else:
        starting.start(entry_id, needs)


def _obstacle(entry: QueueEntry, needs: Needs) -> tuple[str, bool]:
    """What keeps the commits from its checkout, and whether only the owner can mend that."""
    for todo_id, need in needs.items():
        if not need.known:
            return f"Waits for {need.host}, to learn what #{todo_id} committed there.", False
    link, folder = link_for(entry.host), folder_of(entry.project, entry.host)
    if not (todo_id := _lacking(link, folder, needs)):
        return "", False
    why = "Pull them there, or let Coop: `coop project set NAME --sync`."
    if entry.project.syncs_on(entry.host):
        if facts.is_in_use(entry.host.name, folder):
            return (
                f"Waits for the commits of #{todo_id}, until its checkout is free to pull.",
                False,
            )
        not_pulled = checkouts.fast_forward(link, folder)
        if not (todo_id := _lacking(link, folder, needs)):
            return "", False
        push = f"Push them from {needs[todo_id].host}."
        why = f"Coop did not pull, because {not_pulled}." if not_pulled else push
    return _missing(entry, todo_id, needs[todo_id], why), True


def _missing(entry: QueueEntry, todo_id: int, need: Need, why: str) -> str:
    if need.host == entry.host.name:
        why = "They were made there, and are not on its present branch."
    return (
        f"Waits for the commits of #{todo_id} (up to {need.commits[-1][:7]}) to be in the checkout "
        f"on {entry.host}. {why} If they were rebased or squashed, run the todo by hand."
    )


def _lacking(link: Link, folder: str, needs: Needs) -> int:
    """The first predecessor with a commit that HEAD does not reach, or 0."""
    for todo_id, need in needs.items():
        wanted = "".join(f"{commit}\n" for commit in need.commits)
        beyond = git(link, folder, "rev-list", "--max-count=1", "--stdin", "^HEAD", stdin=wanted)
        if beyond.code or beyond.out:
            return todo_id
    return 0


def free_place(dispatch_id: int, episode: int) -> None:
    """A worker that has asked gives up its place, if it left nothing behind and has not moved."""
    resting = facts.resting_askers().filter(pk=dispatch_id, session__episode=episode)
    with contextlib.suppress(*TROUBLE):
        if (dispatch := resting.first()) and _left_nothing(dispatch):
            standbys.stand_by(resting.filter(question=dispatch.question_id))


def _left_nothing(dispatch: Dispatch) -> bool:
    """Where work ends with a push, the next worker would push this one's half-done commits."""
    if not dispatch.changes or (dispatch.project and dispatch.project.is_none):
        return True
    link, folder = link_for(dispatch.session.host), dispatch.folder
    leftovers = [git(link, folder, "status", "--porcelain", "--untracked-files=normal")]
    if dispatch.syncs:
        leftovers.append(git(link, folder, "rev-list", "-1", "HEAD", "--not", "--remotes"))
    return not any(ran.code or ran.out for ran in leftovers)
