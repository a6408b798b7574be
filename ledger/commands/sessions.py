"""A chat's life in the ledger: found, continued, gone, back and stopped."""

from datetime import datetime

from ledger import clock
from ledger.commands import messages
from ledger.commands.core import COOP, Origin, command, record, update
from ledger.commands.notifications import notify
from ledger.models import Notification, Session
from ledger.queries.lookups import session_numbered, session_of_chat
from ledger.wire.masking import mask

# How long a finished chat runs on, unless its result is reviewed first.
RETIRE_SECONDS = 600


@command
def session_for(vendor: str, host_id: int, native_id: str, folder: str) -> Session:
    if session := session_of_chat(vendor, host_id, native_id):
        return session
    now = clock.now()
    session = Session.objects.create(
        vendor=vendor,
        host_id=host_id,
        native_id=native_id,
        folder=folder,
        created_at=now,
        activity_since=now,
    )
    record(COOP, "found", session)
    return session


@command
def follow(session_id: int, native_id: str) -> bool:
    """The vendor's records show the same chat going on under a new id. False if that is taken."""
    session = session_numbered(session_id)
    if session_of_chat(session.vendor, session.host_id, native_id):
        return False
    record(COOP, "continued", session, before=session.native_id, after=native_id)
    update(session, native_id=native_id, continued=True, gone=False)
    return True


@command
def mark_gone(session_id: int) -> None:
    session = session_numbered(session_id)
    if not session.gone:
        update(session, gone=True)
        record(COOP, "gone", session)


@command
def mark_present(session_id: int) -> None:
    """A chat that was gone or stopped is running again, which only its owner can have caused."""
    session = session_numbered(session_id)
    if not session.can_be_reached and not session.stop_due_at:
        update(session, gone=False, stopped_by_owner=False, stopped_because="")
        record(COOP, "returned", session)


def request_stop(origin: Origin, session: Session, todo_id: int, by_owner: bool = False) -> None:
    update(session, stop_due_at=clock.now(), stopped_by_owner=by_owner or session.stopped_by_owner)
    messages.drop(session.messages.all(), "The chat was stopped.")
    record(origin, "stopping", session, todo_id=todo_id)


@command
def mark_stopped(session_id: int, left_over: str) -> None:
    session = session_numbered(session_id)
    if not session.stop_due_at:
        return
    update(session, stop_due_at=None)
    _record_end("stopped", session, left_over)


def retire_in(session: Session, seconds: float = RETIRE_SECONDS) -> None:
    """Only a chat that Coop launched is Coop's to stop."""
    if session.launched:
        update(session, retire_at=clock.after(seconds))


@command
def keep_running(session_id: int, until: datetime | None) -> None:
    Session.objects.filter(pk=session_id).update(retire_at=until)


@command
def mark_retired(session_id: int, left_over: str) -> None:
    session = session_numbered(session_id)
    update(session, retire_at=None)
    _record_end("retired", session, left_over)


def _record_end(verb: str, session: Session, left_over: str) -> None:
    work = session.dispatches.order_by("id").last() or session.assignments.latest("id")
    event = record(COOP, verb, session, todo_id=work.todo_id, left_over=mask(left_over))
    if left_over:
        notify(event, Notification.Type.FAILURE, work.todo, session.host, left_over)
