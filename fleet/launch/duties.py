"""The heartbeat's part in a handoff: which rows are due, and which deadlines have passed."""

from datetime import timedelta

from django.conf import settings

from fleet.host import calls
from fleet.launch import hosts, launches
from fleet.scheduler import LAUNCH_LANE, Beat
from fleet.worker import delivery
from ledger.commands import assignments, invitations, unreachable
from ledger.commands.assignments import OWNER_PATIENCE_SECONDS
from ledger.models import ACTIVE_STATES, PENDING_STATES, Assignment, Dispatch, Message, Session
from ledger.models.assignments import State
from ledger.queries import lookups
from ledger.queries.queue import on_standby

# As long as `todo enroll` and `todo accept` wait out an outage of Coop.
CATCH_UP_SECONDS = calls.PATIENCE_SECONDS
# An inspection starts the vendors' programs, which a flapping link must not do each time.
INSPECTION_SECONDS = 3600
# An earlier look would find nothing yet, and only slow the chat's start.
FIRST_SEARCH_SECONDS = 0.5
LATE_MESSAGE = timedelta(minutes=10)


def stop_chats(beat: Beat) -> None:
    """Before any launch, so that a chat that is handed over has left its checkout."""
    for session in Session.objects.filter(stop_due_at__isnull=False).only("host", "stop_due_at"):
        pause = min(1 + (beat.now - (session.stop_due_at or beat.now)).total_seconds(), 300)
        beat.start(
            launches.stop, session.pk, lane=LAUNCH_LANE, host_id=session.host_id, pause=pause
        )


def start_chats(beat: Beat) -> None:
    for assignment in (lookups.assignments() & lookups.starting_assignments()).order_by("id"):
        left = ((assignment.expires_at or beat.now) - beat.now).total_seconds()
        beat.again_in(0 if assignment.launches and beat.is_up(assignment.host_id) else left)
        if assignment.state == State.PREPARED:
            _launch_or_fail(beat, assignment)
        elif left <= 0 and _caught_up(beat):
            assignments.expire(assignment.pk, _why_expired(assignment))


def _caught_up(beat: Beat) -> bool:
    return bool(beat.awake_seconds >= min(CATCH_UP_SECONDS, settings.COOP.launch_expiry_seconds))


def _launch_or_fail(beat: Beat, assignment: Assignment) -> None:
    host = assignment.host
    status = beat.hub.status(host.name)
    waited = min((beat.now - assignment.created_at).total_seconds(), beat.awake_seconds)
    if waited > max(settings.COOP.launch_expiry_seconds, CATCH_UP_SECONDS):
        reason = f"{host} did not get through the checks before a launch. `coop doctor` says why."
        assignments.fail(assignment.pk, reason, expected=State.PREPARED)
    elif status.facts:
        beat.start(launches.launch, assignment.pk, lane=LAUNCH_LANE, host_id=host.pk)
    elif status.problem and status.tried_at >= assignment.created_at.timestamp():
        assignments.fail(assignment.pk, status.problem, expected=State.PREPARED)
    else:
        beat.hub.hurry(host.name)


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


def search_for_chats(beat: Beat) -> None:
    searching = Assignment.objects.filter(searching=True)
    for assignment_id, host_id, created_at in searching.values_list("id", "host_id", "created_at"):
        age = (beat.now - created_at).total_seconds()
        if 0 <= age < FIRST_SEARCH_SECONDS and beat.is_up(host_id):
            beat.again_in()
            continue
        pause = min(0.25 + age / 10, 30)
        beat.start(launches.search, assignment_id, lane=LAUNCH_LANE, host_id=host_id, pause=pause)


def deliver_messages(beat: Beat) -> None:
    """What a worker spooled comes first, so that it is judged on what it had read by then."""
    pending = Message.objects.filter(state__in=PENDING_STATES).exclude(dispatch__in=on_standby())
    for message in pending.select_related("session__host").defer("detail").order_by("due_at"):
        session = message.session
        if message.due_at > beat.now:
            beat.again_in((message.due_at - beat.now).total_seconds())
        elif beat.is_up(session.host_id) and beat.hub.spool_is_empty(session.host.name):
            beat.start(delivery.deliver, session.pk, lane="deliver", host_id=session.host_id)
        late = beat.now - message.created_at > LATE_MESSAGE and _caught_up(beat)
        if late and message.revision and not message.reported_late:
            unreachable.report_late(message.pk, _why_late(message))


def _why_late(message: Message) -> str:
    session = message.session
    if not session.host.reachable:
        return f"{session.host} is away."
    if session.activity == Session.Activity.NEEDS_INPUT:
        return f"The chat stands at a prompt: {session.activity_waiting}"
    return message.problem or f"The chat reads {session.activity}, and has not taken it up."


def lapse_invitations(beat: Beat) -> None:
    oldest = beat.now - timedelta(seconds=OWNER_PATIENCE_SECONDS)
    # Asked for those without an assignment, SQLite would walk through every one there ever was.
    for dispatch in Dispatch.objects.filter(state="invited").only("assignment", "created_at"):
        if dispatch.created_at < oldest and not dispatch.assignment_id and _caught_up(beat):
            invitations.lapse(dispatch.pk, "The chat neither accepted nor answered within a day.")


class HostCare:
    """Inspects a host when its link comes up, and keeps a Mac awake while it owes work."""

    def __init__(self) -> None:
        self._inspected: dict[int, float] = {}
        self._awake: dict[int, tuple[float, bool]] = {}

    def __call__(self, beat: Beat) -> None:
        for host in beat.hosts.values():
            if not host.reachable:
                continue
            connection = beat.hub.status(host.name).tried_at
            stale = connection - self._inspected.get(host.pk, 0) > INSPECTION_SECONDS
            if stale and beat.start(hosts.inspect, host.pk, lane="care", host_id=host.pk):
                self._inspected[host.pk] = connection
            if host.facts.get("platform") == "darwin":
                self._keep_awake(beat, host.pk, connection)

    def _keep_awake(self, beat: Beat, host_id: int, connection: float) -> None:
        owes = (
            Dispatch.objects.filter(state="accepted", session__host_id=host_id).exists()
            or Assignment.objects.filter(state__in=ACTIVE_STATES, host_id=host_id).exists()
        )
        if self._awake.get(host_id) != (connection, owes) and beat.start(
            hosts.keep_awake, host_id, owes, lane="care", host_id=host_id
        ):
            self._awake[host_id] = (connection, owes)
