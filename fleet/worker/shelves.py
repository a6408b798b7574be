"""Setting unfinished work aside, and bringing it back when its todo goes on."""

import contextlib
import itertools
from datetime import timedelta
from shlex import quote

import msgspec
from django.db.models import Exists, OuterRef, Q, QuerySet

from fleet.evidence.assessment import Assessment, assess
from fleet.git import shelving
from fleet.git.holdings import CONCEALED, HEADS, Holdings, look
from fleet.git.shelving import Work
from fleet.git.trail import SET_ASIDE
from fleet.links.link import Link
from fleet.links.shapes import LinkError
from fleet.reach import alone_with, link_for
from fleet.scheduler import Beat, woken_by
from fleet.vendors import vendor_named
from fleet.vendors.interface import VendorError
from fleet.worker.notices import named
from fleet.worker.objections import unclaimed
from ledger import clock
from ledger.commands import messages, sessions, shelves, standbys
from ledger.commands.core import COOP, command, update
from ledger.commands.notifications import notify
from ledger.commands.threads import write_entry
from ledger.models import (
    LANDING_STATES,
    UNSETTLED_STATES,
    Assignment,
    Dispatch,
    Entry,
    Evidence,
    Notification,
    Session,
    Shelf,
)
from ledger.queries.lookups import dispatch_numbered
from ledger.queries.queue import at_work_beside, on_standby, resting, unsettled_shelves
from ledger.wire.fields import storable
from ledger.wire.masking import excerpt

State = Shelf.State

LONGEST_PAUSE_SECONDS = 20
# After this, a chat that no longer has the todo and still runs something is stopped.
PATIENCE = timedelta(minutes=1)


def _paused() -> QuerySet[Dispatch]:
    """The sandboxed workers that hold a todo and a place, and wait for the owner."""
    sandboxed = Assignment.objects.filter(session=OuterRef("session"), sandboxed=True)
    stopped = Q(session__stopped_by_owner=True, session__stop_due_at=None)
    return resting().filter(Exists(sandboxed), stopped | Q(question__isnull=False), changes=True)


@woken_by("shelf.*", "session.read", "session.stopped", "entry.question", "message.delivered")
def tend_shelves(beat: Beat) -> None:
    for dispatch in _paused().exclude(shelves__state__in=UNSETTLED_STATES):
        if dispatch.changes_a_checkout:
            shelves.expect(dispatch)
    for shelf in unsettled_shelves().select_related("dispatch__session"):
        is_fresh = shelf.state == State.RETURNING
        age = 0 if is_fresh else (beat.now - shelf.created_at).total_seconds()
        pause = min(0.25 + age / 10, LONGEST_PAUSE_SECONDS)
        job = (tend, shelf.pk, shelf.state)  # so that one state's pause does not delay the next
        beat.start(*job, lane="land", host_id=shelf.dispatch.session.host_id, pause=pause)


def tend(shelf_id: int, state: str) -> None:
    with contextlib.suppress(LinkError):
        if shelf := Shelf.objects.filter(pk=shelf_id, state=state).first():
            step(link_for(shelf.dispatch.session.host), shelf_id)


def bring_back(link: Link, dispatch: Dispatch) -> None:
    """For a worker that has just accepted, before it is told where to work."""
    for shelf in unsettled_shelves().filter(returns_to=dispatch):
        step(link, shelf.pk)


def step(link: Link, shelf_id: int) -> None:
    with alone_with(Shelf, shelf_id):
        if not (shelf := unsettled_shelves().filter(pk=shelf_id).first()):
            return
        shelf.dispatch = dispatch_numbered(shelf.dispatch_id)
        steps = {"due": _copy, "clearing": _clear, "returning": _return, "held": _look_again}
        try:
            steps[shelf.state](link, shelf)
        except BlockingIOError:
            pass  # an earlier try, whose link was cut, still runs there
        except OSError as trouble:
            _fail(shelf, excerpt(storable(str(trouble)), 400))


def _work_of(shelf: Shelf) -> Work:
    return msgspec.convert(shelf.work, Work)


def _is_outdated(shelf: Shelf) -> bool:
    """Its worker has gone on or ended since, or the owner has given the checkout to another."""
    dispatch = dispatch_numbered(shelf.dispatch_id)
    if not dispatch.ended_at or dispatch.ended_at > shelf.created_at:
        return not _paused().filter(pk=dispatch.pk).exists()
    there = Dispatch.objects.filter(session__host=dispatch.session.host_id, folder=dispatch.folder)
    later = there.filter(changes=True, accepted_at__gt=shelf.created_at)
    return bool(shelf.problem) and later.exists()


def _copy(link: Link, shelf: Shelf) -> None:
    dispatch = shelf.dispatch
    if _is_outdated(shelf):
        shelves.move(shelf, State.ENDED)
        return
    if is_in_use(dispatch) or _may_write(link, shelf):
        return
    found = assess(link, dispatch)
    work = _unfinished(found)
    if not (work.commits or work.paths or found.after.operation):
        _give_up_place(shelf, State.ENDED)
    elif why := _inseparable(dispatch, found, work):
        _hold(shelf, why, work)
    else:
        copied = msgspec.to_builtins(shelving.copy(link, dispatch.folder, work))
        _give_up_place(shelf, State.CLEARING, work=copied, branch=_free_name(dispatch, found.after))


def is_in_use(dispatch: Dispatch) -> bool:
    """By Coop itself, which has yet to end a step there or to see what the worker left."""
    return (
        dispatch.checks.filter(on_host=True).exists()
        or dispatch.landings.filter(state__in=LANDING_STATES).exists()
        or dispatch.shelves.filter(state__in=[State.CLEARING, State.RETURNING]).exists()
        or Evidence.objects.filter(dispatch=dispatch, state=Evidence.State.PENDING).exists()
    )


def is_resting(link: Link, session: Session) -> bool:
    """By a fresh look, since a reading may be old, and a chat with no todo gets none."""
    with contextlib.suppress(VendorError):
        chat = vendor_named(session.vendor).snapshots(link, [session.native_id])[session.native_id]
        has_ended_its_turn = chat.status == "idle" or (chat.status == "waiting" and chat.turn_ended)
        return (has_ended_its_turn or chat.status in ("gone", "failed")) and not chat.background
    return False


def _may_write(link: Link, shelf: Shelf) -> bool:
    if shelf.dispatch.session.stop_due_at:
        return True
    if is_resting(link, shelf.dispatch.session):
        return False
    if clock.now() > shelf.created_at + PATIENCE and not shelf.dispatch.holds:
        _stop_chat(shelf)
    return True


@command
def _stop_chat(shelf: Shelf) -> None:
    dispatch = dispatch_numbered(shelf.dispatch_id)
    if not dispatch.session.dispatches.filter(ended_at=None).exists():
        sessions.request_stop(COOP, dispatch.session, dispatch.todo_id)
    if clock.now() > shelf.created_at + 3 * PATIENCE:
        _fail(shelf, "Coop cannot tell that its chat has stopped writing.")


def _unfinished(found: Assessment) -> Work:
    after, verdict = found.after, found.verdict
    ahead, base = {commit.id: commit for commit in verdict.ahead}, after.head
    while base in ahead:
        base = next(iter(ahead[base].parents), "")
    commits = [commit.identity for commit in verdict.ahead]
    paths = [line[3:] for line in (*verdict.uncommitted, *verdict.mixed)]
    return Work(after.branch, base, after.head, commits, paths)


def _inseparable(dispatch: Dispatch, found: Assessment, work: Work) -> str:
    """Why the work cannot be taken out of the checkout with nothing of anybody else's."""
    before, after, verdict = Holdings.of(dispatch), found.after, found.verdict
    if others := [f"#{other.todo_id}" for other in at_work_beside(dispatch)]:
        return f"The worker of {', '.join(others)} has the checkout too."
    if after.operation:
        return f"The checkout is in the middle of a `git {after.operation}`."
    if not (after.branch and after.branch == before.branch and work.base):
        return "The checkout is not on the branch that the worker found, or that had no commit."
    folders = tuple(path for path in work.paths if path.endswith("/"))
    if mixed := [
        *(line[3:] for line in verdict.mixed),
        *(path for path in before.dirty if path.startswith(folders)),
        *(p for p, state in after.dirty.items() if p not in work.paths and state[0] not in " ?h"),
    ]:
        return f"Changes of yours are mixed in, or staged:\n{named(mixed)}"
    if doubtful := unclaimed(verdict):
        return f"These commits may be yours:\n{named(doubtful)}"
    own = {commit.id for commit in verdict.ahead}
    beneath = {commit.parents[0] for commit in verdict.ahead if commit.parents} - own
    if own and (after.head not in own or beneath != {work.base}):
        return "Commits that are not the worker's lie on top of its own, or between them."
    if unmovable := [path for path in work.paths if _is_unmovable(path, after)]:
        return f"Coop moves no submodule, and no file that git overlooks:\n{named(unmovable)}"
    return ""


def _is_unmovable(path: str, after: Holdings) -> bool:
    is_inside = path not in after.dirty
    return is_inside or path in after.submodules or after.dirty[path].startswith(CONCEALED)


def _free_name(dispatch: Dispatch, after: Holdings) -> str:
    first = f"{SET_ASIDE}{dispatch.todo_id}"
    names = itertools.chain([first], (f"{first}-{number}" for number in itertools.count(2)))
    return next(name for name in names if name not in after.tips).removeprefix(HEADS)


@command
def _give_up_place(shelf: Shelf, state: State, **values: object) -> None:
    """From here on its messages wait, so that nothing wakes the worker while its files move."""
    if _is_outdated(shelf):
        shelves.move(shelf, State.ENDED)
    else:
        standbys.stand_by(_paused().filter(pk=shelf.dispatch_id))
        shelves.move(shelf, state, problem="", **values)


def _clear(link: Link, shelf: Shelf) -> None:
    shelving.clear(link, shelf.dispatch.folder, _work_of(shelf), shelf.branch)
    _keep(shelf)


@command
def _keep(shelf: Shelf) -> None:
    shelves.move(shelf, State.KEPT)
    words = (
        f"Its unfinished work is set aside on {_place(shelf)}, so that other todos can use that "
        "checkout. It comes back when the todo goes on there, and not on another host."
    )
    write_entry(COOP, shelf.dispatch.todo, Entry.Type.NOTE, words)


def _place(shelf: Shelf) -> str:
    dispatch = shelf.dispatch
    return f"the branch `{shelf.branch}` in {dispatch.folder} on {dispatch.session.host}"


@command
def _fail(shelf: Shelf, problem: str) -> None:
    if shelf.state == State.RETURNING:
        _returned(shelf, problem)
    elif shelf.state == State.CLEARING:
        _hold(shelf, problem, _work_of(shelf))
    elif not shelf.problem:
        _tell_owner(shelf, State(shelf.state), problem, "until that is mended")


@command
def _hold(shelf: Shelf, why: str, work: Work) -> None:
    for dispatch in on_standby().filter(pk=shelf.dispatch_id):
        standbys.come_back(dispatch)
    update(shelf, work=msgspec.to_builtins(work))
    until = "until that work is committed and pushed or removed, or the todo goes on"
    _tell_owner(shelf, State.HELD, why, until)


def _tell_owner(shelf: Shelf, state: State, why: str, until: str) -> None:
    dispatch = shelf.dispatch
    shelves.move(shelf, state, problem=why)
    words = (
        f"Coop cannot set its unfinished work aside, so the queue starts nothing in "
        f"{dispatch.folder} {until}. {why}"
    )
    _, event = write_entry(COOP, dispatch.todo, Entry.Type.NOTE, words)
    notify(event, Notification.Type.FAILURE, dispatch.todo, dispatch.session.host, words)


def _look_again(link: Link, shelf: Shelf) -> None:
    """Held work is never set aside later, since by then more of it may be the owner's."""
    if _is_outdated(shelf):
        shelves.move(shelf, State.ENDED)
        return
    work, now = _work_of(shelf), look(link, shelf.dispatch.folder)
    unpushed = {commit.identity for commit in now.unpushed if shelf.dispatch.syncs}
    dirty = {line[3:] for line in now.uncommitted}
    if not (now.operation or unpushed & set(work.commits) or dirty & set(work.paths)):
        _give_up_place(shelf, State.ENDED)


def _return(link: Link, shelf: Shelf) -> None:
    dispatch, work = dispatch_numbered(shelf.returns_to_id or 0), _work_of(shelf)
    if dispatch.switch == Dispatch.Switch.DUE and dispatch.holds:
        return  # its branch comes first
    if at_work_beside(dispatch):
        _returned(shelf, "another worker has the checkout")
        return
    # What the owner has changed there meanwhile is not the worker's to account for.
    dirty = look(link, dispatch.folder).dirty
    found = {path: state for path, state in dirty.items() if path not in work.paths}
    _returned(shelf, shelving.bring_back(link, dispatch.folder, work, shelf.branch), found)


@command
def _returned(shelf: Shelf, problem: str, dirty: dict[str, str] | None = None) -> None:
    dispatch, work = dispatch_numbered(shelf.returns_to_id or 0), _work_of(shelf)
    shelves.move(shelf, State.ENDED, problem=problem)
    if dirty is not None and dispatch.holdings:
        # Nor is the shelf part of what the worker found, since its commits are the todo's own.
        tips = {
            name: tip for name, tip in dispatch.git_tips.items() if name != HEADS + shelf.branch
        }
        update(dispatch, git_tips=tips, holdings={**dispatch.holdings, "dirty": dirty})
    commits = quote(f"{work.base[:12]}..{shelf.branch}")
    words = (
        f"The unfinished work of #{dispatch.todo_id} stays on {_place(shelf)}, because {problem}. "
        f"To go on from it, run `git cherry-pick --no-commit {commits}`, and resolve any conflict."
        if problem
        else "The unfinished work that was set aside is back in the checkout, as it was left: "
        "see `git log` and `git status`."
    )
    write_entry(COOP, dispatch.todo, Entry.Type.NOTE, words)
    if dispatch.holds and dispatch == shelf.dispatch:
        standbys.come_back(dispatch)
        if problem:
            messages.prompt(dispatch, words)
