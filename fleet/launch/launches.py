"""The tasks that start, find and stop an assignment's chat. Each is safe to run twice."""

import contextlib
import glob
import logging
from datetime import timedelta

from fleet.launch import checkouts
from fleet.launch.options import STALE
from fleet.links.link import Link
from fleet.links.shapes import HostAway, LinkError, Uncertain
from fleet.reach import TROUBLE, alone_with, link_for
from fleet.vendors import vendor_named
from fleet.vendors.interface import Allowed, Launch, NotStarted, VendorError
from fleet.worker.texts import ALREADY_OPEN
from ledger import clock
from ledger.commands import assignments, sessions
from ledger.models import ACTIVE_STATES, Assignment, Session
from ledger.models.assignments import State
from ledger.queries.lookups import assignment_numbered, bindings_in, session_numbered
from ledger.wire.fields import storable
from ledger.wire.terms import SANDBOX

logger = logging.getLogger(__name__)

# A launch that was in flight when its assignment ended has had this long to show itself.
LATE_ARRIVAL = timedelta(minutes=2)
STOP_PATIENCE = timedelta(minutes=10)


def launch_of(assignment: Assignment) -> Launch:
    project = assignment.project
    return Launch(
        marker=assignment.marker,
        prompt=assignment.prompt,
        name=f"coop-{assignment.todo_id}",
        folder=assignment.folder,
        in_app=assignment.mode == "new",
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
        if assignment.state != State.PREPARED:
            return
        try:
            link = link_for(assignment.host)
            claimed = _check_and_begin(link, assignment)
        except LinkError as trouble:
            # Nothing has moved. The heartbeat tries again, or fails it if the host stays away.
            logger.warning("Assignment %s waits for its host: %s", assignment_id, trouble)
        except (VendorError, OSError) as trouble:
            assignments.fail(assignment_id, storable(str(trouble)), expected=State.PREPARED)
        else:
            if claimed and assignment.mode in ("remote", "new"):
                _reach_chat(link, assignment_numbered(assignment_id), start=True)


def _check_and_begin(link: Link, assignment: Assignment) -> bool:
    vendor = vendor_named(assignment.vendor)
    _check_folder(link, assignment)
    if assignment.mode in ("remote", "new"):
        effort = vendor.prepare(link, launch_of(assignment))
        return assignments.begin(assignment.pk, effort, _pull(link, assignment))
    if vendor.uses_mcp:
        vendor.prepare(link, launch_of(assignment))  # without its set-up, no chat could enroll
    if assignment.mode == "manual":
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
            if isinstance(trouble, Uncertain) and clock.now() < session.stop_due_at + STOP_PATIENCE:
                return
            left_over = f"Coop could not stop {session}; end it there yourself. {trouble}"
        sessions.mark_stopped(session_id, storable(left_over))
