"""Switching a checkout to a todo's own branch while its worker is there, and back to the base.

Each step starts from what git says now, so one whose end was lost is simply taken again.
"""

import contextlib
from shlex import quote

from django.db.models import Q

from fleet.git import github, holds, publishing, switching
from fleet.git.holdings import HEADS, Holdings, look
from fleet.git.publishing import Refused, Target
from fleet.git.scripts import GitFailed
from fleet.links.link import Link
from fleet.links.shapes import LinkError
from fleet.reach import alone_with, link_for
from fleet.scheduler import BINDING_ENDS, Beat, woken_by
from fleet.worker import pull_requests as following
from fleet.worker.shelves import is_in_use, is_resting
from ledger.commands import bindings, pull_requests, standbys
from ledger.commands.core import COOP, command, update
from ledger.commands.notifications import notify
from ledger.commands.threads import write_entry
from ledger.models import (
    ACTIVE_STATES,
    LIVE_STATES,
    UNSETTLED_STATES,
    Assignment,
    Dispatch,
    Entry,
    Host,
    Notification,
    Project,
    PullRequest,
    Shelf,
    Todo,
)
from ledger.queries.lookups import dispatch_numbered
from ledger.queries.pull_requests import SWITCHED, is_delivered_by_one, leaving, switched_in
from ledger.queries.queue import at_work_beside, on_standby
from ledger.wire.fields import storable
from ledger.wire.masking import excerpt
from ledger.wire.refusals import Conflict

Switch = Dispatch.Switch


def require_fit(link: Link, todo_id: int, host: Host, project: Project, folder: str) -> str:
    """As `holds.require_fit`, and also for a pull request, if the todo is to end in one."""
    if not is_delivered_by_one(todo_id, project):
        return holds.require_fit(link, host, project, folder)
    place, now = f"The checkout {folder} on {host}", None
    with contextlib.suppress(OSError):
        now = look(link, folder)
    pull = now and PullRequest.objects.filter(project=project, branch=now.branch).first()
    if pull and pull.todo_id != todo_id:
        raise holds.Held(
            f"{place} is on the branch of #{pull.todo_id}. Once no worker needs that, run "
            f"`git -C {quote(folder)} switch {quote(pull.base)}`."
        )
    branch = pull.branch if pull else holds.require_fit(link, host, project, folder)
    if now and not now.top:
        raise holds.Held(f"{place} is not a git repository, so it takes no pull request.")
    try:
        github.repository_of(link, folder, now.remote if now else "origin")
    except Refused as refusal:
        raise holds.Held(str(refusal)) from None
    except OSError:
        pass  # GitHub may be back by the time that the work is done
    return branch


def require_alone(assignment: Assignment) -> None:
    """A checkout is on one branch at a time."""
    if not assignment.project.delivers_by_pull_request:
        return
    there = {"folder": assignment.folder, "changes": True}
    starting = Assignment.objects.filter(state__in=ACTIVE_STATES, host=assignment.host, **there)
    placed = Dispatch.objects.filter(state__in=LIVE_STATES, standby=None, **there)
    others = {
        *starting.exclude(state__in=["prepared", "dispatched"]).values_list("todo", flat=True),
        *placed.filter(session__host=assignment.host).values_list("todo", flat=True),
    } - {assignment.todo_id}
    if others:
        raise holds.Held(
            f"The worker of #{min(others)} has the checkout {assignment.folder} on "
            f"{assignment.host}, and a pull request needs it alone. Queue the todo, or give the "
            "project another checkout."
        )


@woken_by(*BINDING_ENDS, "dispatch.switched", "dispatch.stood_by", "shelf.*", "evidence.*")
def switch_checkouts(beat: Beat) -> None:
    due = Dispatch.objects.filter(SWITCHED, Q(switch=Switch.DUE) | Q(pk__in=leaving()))
    for dispatch_id, host_id, state, problem in due.values_list(
        "id", "session__host", "switch", "switch_problem"
    ):
        pause = holds.SECONDS_BETWEEN if problem else 1
        beat.start(tend, dispatch_id, state, lane="land", host_id=host_id, pause=pause)


def tend(dispatch_id: int, state: str) -> None:
    with contextlib.suppress(LinkError):
        if (dispatch := dispatch_numbered(dispatch_id)).switch == state:
            step(link_for(dispatch.session.host), dispatch)


def enter(link: Link, dispatch: Dispatch) -> Dispatch:
    """For a worker that has just accepted, before it is told where to work."""
    if dispatch.switch != Switch.DUE:
        return dispatch
    step(link, dispatch)
    if (dispatch := dispatch_numbered(dispatch.pk)).switch == Switch.DUE:
        raise Conflict("Coop is still preparing the checkout. Change nothing, and call this again.")
    return dispatch


def step(link: Link, dispatch: Dispatch) -> None:
    with alone_with(Todo, dispatch.todo_id):
        dispatch = dispatch_numbered(dispatch.pk)
        try:
            if leaving().filter(pk=dispatch.pk).exists():
                _leave(link, dispatch)
            elif dispatch.switch == Switch.DUE:
                _enter(link, dispatch)
        except BlockingIOError:
            pass  # an earlier try, whose link was cut, still runs there
        except OSError as trouble:
            _fail(dispatch, excerpt(storable(str(trouble)), 400))


def _pull_of(dispatch: Dispatch) -> PullRequest:
    return PullRequest.objects.get(pk=dispatch.pull_request_id or 0)


def _enter(link: Link, dispatch: Dispatch) -> None:
    there = switched_in(dispatch.session.host_id, dispatch.folder)
    if other := at_work_beside(dispatch).first() or there.exclude(todo=dispatch.todo_id).first():
        raise GitFailed(f"#{other.todo_id} has the checkout.")
    if not Holdings.of(dispatch).base:  # it has not begun, and a merged branch takes no more work
        following.look(link, _pull_of(dispatch).pk)
        pull_requests.expect(dispatch)
    pull = _pull_of(dispatch)
    base, published = Target(dispatch.remote, pull.base), ""
    with contextlib.suppress(GitFailed):  # the landing fetches again
        publishing.fetch(link, dispatch.folder, base)
        published = publishing.fetch(link, dispatch.folder, base._replace(branch=pull.branch))
    switching.enter(link, dispatch.folder, pull.branch, published, base)
    found = holds.survey(link, dispatch.session.host, dispatch.folder, syncs=True)
    found.base = pull.base
    # What an earlier worker left unpublished on the branch is this one's to account for.
    if start := next(iter(found.unpushed[-1].parents), "") if found.unpushed else "":
        found.tips |= {"HEAD": start, HEADS + pull.branch: start}
    _entered(dispatch, found)


@command
def _entered(dispatch: Dispatch, found: Holdings) -> None:
    dispatch, holdings = dispatch_numbered(dispatch.pk), found.stored()
    there = switched_in(dispatch.session.host_id, dispatch.folder)
    for former in there.exclude(pk=dispatch.pk):
        pull_requests.switch(former, "")
    pull_requests.switch(dispatch, Switch.MADE, git_tips=holdings.pop("tips"), holdings=holdings)
    if dispatch.assignment:
        update(dispatch.assignment, branch=found.branch)
    if dispatch.holds and on_standby().filter(pk=dispatch.pk).exists():
        standbys.come_back(dispatch)


def _leave(link: Link, dispatch: Dispatch) -> None:
    shelves = dispatch.shelves.filter(state__in=UNSETTLED_STATES)
    if held := shelves.filter(state=Shelf.State.HELD).first():
        if not dispatch.switch_problem:  # the owner has been told
            pull_requests.switch(dispatch, dispatch.switch, held.problem)
        return
    is_finished = dispatch.state == Dispatch.State.RESOLVED
    if shelves.exists() or is_in_use(dispatch):
        return
    pull, now = _pull_of(dispatch), look(link, dispatch.folder)
    there = switched_in(dispatch.session.host_id, dispatch.folder)
    if now.branch == pull.branch and not there.filter(pk__gt=dispatch.pk, ended_at=None).exists():
        if not (is_finished or dispatch.coop_sets_aside or is_resting(link, dispatch.session)):
            return
        if not is_finished and now.dirty.keys() - Holdings.of(dispatch).dirty.keys():
            raise GitFailed("It has uncommitted changes. Commit or stash them there.")
        switching.leave(link, dispatch.folder, pull.branch, pull.base)
    pull_requests.switch(dispatch, "")


@command
def _fail(dispatch: Dispatch, problem: str) -> None:
    dispatch, pull = dispatch_numbered(dispatch.pk), _pull_of(dispatch)
    is_leaving = leaving().filter(pk=dispatch.pk).exists()
    is_on_standby = on_standby().filter(pk=dispatch.pk).exists()
    goal = pull.base if is_leaving else pull.branch
    words = f"Coop cannot switch {dispatch.folder} to the branch `{goal}`. {problem}"
    if not (is_leaving or is_on_standby):
        pull_requests.switch(dispatch, "")
        bindings.release(COOP, dispatch.pk, words)
        return
    if problem != dispatch.switch_problem:
        pull_requests.switch(dispatch, dispatch.switch, problem)
        words += "\nThe queue starts nothing there until that is mended."
        _, event = write_entry(COOP, dispatch.todo, Entry.Type.NOTE, words)
        notify(event, Notification.Type.FAILURE, dispatch.todo, dispatch.session.host, words)
    if is_leaving and is_on_standby:
        standbys.come_back(dispatch)  # it keeps its place, so that a reply still reaches it
