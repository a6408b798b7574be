"""Starting, finding and stopping chats: what is due, and its task. Each is safe to run twice."""

import contextlib
import glob
import logging
from datetime import timedelta

from django.conf import settings

from fleet.git import checkouts, holds
from fleet.launch.options import STALE
from fleet.launch.retirement import wind_down
from fleet.links.link import Link
from fleet.links.shapes import HostAway, LinkError, Uncertain
from fleet.reach import TROUBLE, alone_with, link_for
from fleet.scheduler import CATCH_UP_SECONDS, LAUNCH_LANE, Beat, woken_by
from fleet.vendors import vendor_named
from fleet.vendors.interface import Allowed, Launch, NotStarted, VendorError
from fleet.worker import branches
from fleet.worker.texts import ALREADY_OPEN
from ledger import clock
from ledger.commands import assignments, queue, sessions
from ledger.commands.assignments import Plan
from ledger.models import ACTIVE_STATES, Assignment, Dispatch, Session
from ledger.models.assignments import State
from ledger.queries import lookups
from ledger.queries.lookups import assignment_numbered, bindings_in, session_numbered
from ledger.queries.pull_requests import leaving
from ledger.queries.queue import unsettled_shelves
from ledger.wire.fields import storable
from ledger.wire.masking import excerpt
from ledger.wire.refusals import Conflict
from ledger.wire.terms import SANDBOX, Mode

logger = logging.getLogger(__name__)

# A launch that was in flight when its assignment ended has had this long to show itself.
LATE_ARRIVAL = timedelta(minutes=2)
STOP_PATIENCE = timedelta(minutes=10)
# An earlier look would find nothing yet, and only slow the chat's start.
FIRST_SEARCH_SECONDS = 0.5


@woken_by("session.stopping")
def stop_chats(beat: Beat) -> None:
    """Before any launch, so that a chat that is handed over has left its checkout."""
    for session in Session.objects.filter(stop_due_at__isnull=False).only("host", "stop_due_at"):
        pause = min(1 + (beat.now - (session.stop_due_at or beat.now)).total_seconds(), 300)
        beat.start(stop, session.pk, lane=LAUNCH_LANE, host_id=session.host_id, pause=pause)


# While a chat is launched the heartbeat does not rest, so the later steps need not wake it.
@woken_by("assignment.prepared")
def start_chats(beat: Beat) -> None:
    for assignment in (lookups.assignments() & lookups.starting_assignments()).order_by("id"):
        left = ((assignment.expires_at or beat.now) - beat.now).total_seconds()
        beat.again_in(0 if assignment.launches and beat.is_up(assignment.host_id) else left)
        if assignment.state == State.PREPARED:
            _launch_or_fail(beat, assignment)
        elif assignment.state == State.ENROLLING and (refusal := _model_refusal(assignment)):
            assignments.fail(assignment.pk, refusal, expected=State.ENROLLING)
        elif left <= 0 and beat.has_caught_up:
            assignments.expire(assignment.pk, _why_expired(assignment))


def _launch_or_fail(beat: Beat, assignment: Assignment) -> None:
    host = assignment.host
    status = beat.hub.status(host.name)
    waited = min((beat.now - assignment.created_at).total_seconds(), beat.awake_seconds)
    if waited > max(settings.COOP.launch_expiry_seconds, CATCH_UP_SECONDS):
        reason = f"{host} did not get through the checks before a launch. `coop doctor` says why."
        assignments.fail(assignment.pk, reason, expected=State.PREPARED)
    elif status.facts:
        beat.start(launch, assignment.pk, lane=LAUNCH_LANE, host_id=host.pk)
    elif status.problem and status.tried_at >= assignment.created_at.timestamp():
        assignments.fail(assignment.pk, status.problem, expected=State.PREPARED)
    else:
        beat.hub.hurry(host.name)


def _model_refusal(assignment: Assignment) -> str:
    """Only a vendor's server knows its models, so the first turn's error is the earliest word."""
    session, model = assignment.session, assignment.model
    if not (model and assignment.launches and session) or session.rate_limited:
        return ""
    if session.activity != Session.Activity.ERROR or model not in session.activity_waiting:
        return ""
    return f"{session.activity_waiting}\nRun the todo again with another model, or with none."


def _why_expired(assignment: Assignment) -> str:
    session, host = assignment.session, assignment.host
    if not host.reachable:
        cause = f"{host} stopped answering. {host.problem}"
    elif session and session.activity_waiting:
        cause = f"The chat did not accept. It read {session.activity}: {session.activity_waiting}"
    elif session:
        said = f" Its last words: {session.last_words}" if session.last_words else ""
        cause = f"The chat did not accept in time.{said}"
    elif assignment.waits_for_owner:
        cause = "No chat was given the prompt within a day."
    else:
        cause = f"No chat turned up on {host}. `coop doctor` checks the program there."
    return f"{cause}\nRun the todo again when that is mended."


@woken_by()
def search_for_chats(beat: Beat) -> None:
    searching = Assignment.objects.filter(searching=True)
    for assignment_id, host_id, created_at in searching.values_list("id", "host_id", "created_at"):
        age = (beat.now - created_at).total_seconds()
        if 0 <= age < FIRST_SEARCH_SECONDS and beat.is_up(host_id):
            beat.again_in()
            continue
        pause = min(0.25 + age / 10, 30)
        beat.start(search, assignment_id, lane=LAUNCH_LANE, host_id=host_id, pause=pause)


def launch_of(assignment: Assignment) -> Launch:
    project = assignment.project
    return Launch(
        marker=assignment.marker,
        prompt=assignment.prompt,
        name=f"coop-{assignment.todo_id}",
        folder=assignment.folder,
        in_app=assignment.mode == Mode.NEW,
        options=assignment.options,
        applied_effort=assignment.applied_effort,
        permission=SANDBOX
        if assignment.sandboxed
        else project.permissions.get(assignment.vendor, ""),
        allowed=Allowed(project.allowed_domains, project.writable_folders),
    )


def launch(assignment_id: int) -> None:
    with alone_with(Assignment, assignment_id):
        assignment = assignment_numbered(assignment_id)
        if assignment.state != State.PREPARED or _is_being_cleared(assignment):
            return
        try:
            link = link_for(assignment.host)
            claimed = _check_and_begin(link, assignment)
        except LinkError as trouble:
            # Nothing has moved. The heartbeat tries again, or fails it if the host stays away.
            logger.warning("Assignment %s waits for its host: %s", assignment_id, trouble)
        except holds.Held as held:
            queue.hold_back(assignment_id, held.obstacle, holds.SECONDS_BETWEEN)
        except (VendorError, OSError) as trouble:
            assignments.fail(assignment_id, storable(str(trouble)), expected=State.PREPARED)
        else:
            if claimed and assignment.mode in (Mode.REMOTE, Mode.NEW):
                _reach_chat(link, assignment_numbered(assignment_id), start=True)
        wind_down(assignment.host, assignment.vendor)


def require_startable(todo_id: int, plan: Plan) -> None:
    """The checks before a launch, for a caller that is about to give up a worker for it."""
    if not plan.host.reachable:
        return  # the ledger knows that, and refuses by itself
    assignment = Assignment(todo_id=todo_id, **vars(plan))  # never saved
    try:
        _check(link_for(plan.host), assignment)
    except TROUBLE as trouble:
        raise Conflict(
            f"#{todo_id} stays with its present worker. {excerpt(storable(str(trouble)))}"
        ) from None


def _check(link: Link, assignment: Assignment) -> str | None:
    """Gives the effort to be applied."""
    vendor = vendor_named(assignment.vendor)
    _check_folder(link, assignment)
    if assignment.changes:
        branches.require_alone(assignment)
        place = (assignment.todo_id, assignment.host, assignment.project, assignment.folder)
        assignments.note_branch(assignment.pk, branches.require_fit(link, *place))
    # Without its set-up, not even an open chat could enroll.
    if assignment.mode in (Mode.REMOTE, Mode.NEW) or vendor.uses_mcp:
        return vendor.prepare(link, launch_of(assignment))
    return None


def _is_being_cleared(assignment: Assignment) -> bool:
    """Another's work is on its way out of the checkout. Work that is held stops only the queue."""
    there = Dispatch.objects.filter(session__host=assignment.host_id, folder=assignment.folder)
    return (
        unsettled_shelves().filter(problem="", dispatch__in=there).exists()
        or (leaving() & there).filter(switch_problem="").exists()
    )


def _check_and_begin(link: Link, assignment: Assignment) -> bool:
    vendor, effort = vendor_named(assignment.vendor), _check(link, assignment)
    if assignment.mode in (Mode.REMOTE, Mode.NEW):
        return assignments.begin(assignment.pk, effort, _pull(link, assignment))
    if assignment.mode == Mode.MANUAL:
        return assignments.begin(assignment.pk, not_pulled=ALREADY_OPEN)
    for chat in vendor.chats(link):
        if chat.native_id == assignment.candidate_id:
            return assignments.begin_in_open_chat(
                assignment.pk, storable(chat.folder), ALREADY_OPEN
            )
    raise NotStarted(STALE)


def _check_folder(link: Link, assignment: Assignment) -> None:
    if link.glob(f"{glob.escape(assignment.folder)}/."):
        return  # it can be entered, and no program had to start to show that
    if assignment.project.is_none:
        link.run(["mkdir", "-p", assignment.folder])
    try:
        checkouts.real_folder(link, assignment.folder)
    except OSError as trouble:
        raise NotStarted(
            f"The checkout {assignment.folder} cannot be opened on {assignment.host} "
            f"({trouble.strerror}). Clone the repository there, or give the project its new place "
            "with `coop project add NAME PATH`."
        ) from None


def _pull(link: Link, assignment: Assignment) -> str:
    if not assignment.project.syncs_on(assignment.host):
        return ""
    starting = Assignment.objects.filter(
        state__in=ACTIVE_STATES, host=assignment.host, folder=assignment.folder
    ).exclude(state=State.PREPARED)
    if starting.exists() or bindings_in(assignment.host_id, assignment.folder):
        return "another worker is using it"
    return storable(checkouts.fast_forward(link, assignment.folder))


def search(assignment_id: int) -> None:
    """Look for the one chat that a launch may have made. Never launch again."""
    with alone_with(Assignment, assignment_id), contextlib.suppress(HostAway):
        assignment = assignment_numbered(assignment_id)
        if assignment.searching:
            _reach_chat(link_for(assignment.host), assignment, start=False)
            wind_down(assignment.host, assignment.vendor)


def _reach_chat(link: Link, assignment: Assignment, start: bool) -> None:
    vendor, wanted = vendor_named(assignment.vendor), launch_of(assignment)
    try:
        native_id = vendor.launch(link, wanted) if start else vendor.find(link, wanted)
    except NotStarted as refusal:
        assignments.fail(assignment.pk, storable(str(refusal)), expected=State.AWAITING_SESSION)
        return
    except TROUBLE as trouble:
        logger.warning("Assignment %s may have a chat: %s", assignment.pk, trouble)
        if isinstance(trouble, LinkError):
            return
        native_id = None
    if native_id:
        assignments.found(assignment.pk, native_id, assignment.folder)
    elif _is_over(assignment):
        assignments.stop_searching(assignment.pk)


def _is_over(assignment: Assignment) -> bool:
    if not assignment.ended_at:
        return False
    # A chat that the owner opens late is told at enrolment; only a launched one has to be stopped.
    last_chance = max(assignment.ended_at, assignment.expires_at or assignment.ended_at)
    return not assignment.launches or clock.now() > last_chance + LATE_ARRIVAL


def stop(session_id: int) -> None:
    with alone_with(Session, session_id), contextlib.suppress(HostAway):
        session = session_numbered(session_id)
        if not session.stop_due_at:
            return
        try:
            left_over = vendor_named(session.vendor).stop(link_for(session.host), session.native_id)
        except (Uncertain, VendorError, OSError) as trouble:
            # A program that cannot be started may be in the middle of an upgrade.
            may_pass = isinstance(trouble, Uncertain | OSError)
            if may_pass and clock.now() < session.stop_due_at + STOP_PATIENCE:
                return
            left_over = f"Coop could not stop {session}; end it there yourself. {trouble}"
        sessions.mark_stopped(session_id, storable(left_over))
        wind_down(session.host, session.vendor)
