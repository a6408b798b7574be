"""Getting each message into its chat once, in order, and learning that it has arrived."""

from datetime import timedelta

from fleet.links.link import Link
from fleet.reach import TROUBLE, alone_with, link_for
from fleet.scheduler import Beat, woken_by
from fleet.vendors import vendor_named
from fleet.vendors.interface import ChatGone, VendorError
from fleet.worker.notices import message_text
from ledger import clock
from ledger.commands import invitations, messages, sessions, unreachable
from ledger.commands.assignments import OWNER_PATIENCE_SECONDS
from ledger.models import PENDING_STATES, Dispatch, Message, Session
from ledger.queries.lookups import session_numbered
from ledger.queries.queue import on_standby
from ledger.wire.fields import storable

# A send that was cut off may still land. Until this has passed, its absence proves nothing.
SETTLING = timedelta(seconds=10)
MOST_ATTEMPTS = 5
LONGEST_PAUSE_SECONDS = 15
LATE_MESSAGE = timedelta(minutes=10)


@woken_by("message.queued", "dispatch.came_back")
def deliver_messages(beat: Beat) -> None:
    """What a worker spooled comes first, so that it is judged on what it had read by then."""
    pending = Message.objects.filter(state__in=PENDING_STATES).exclude(dispatch__in=on_standby())
    for message in pending.select_related("session__host").defer("detail").order_by("due_at"):
        session = message.session
        if message.due_at > beat.now:
            beat.again_in((message.due_at - beat.now).total_seconds())
        elif beat.is_up(session.host_id) and beat.hub.spool_is_empty(session.host.name):
            beat.start(deliver, session.pk, lane="deliver", host_id=session.host_id)
        late = beat.now - message.created_at > LATE_MESSAGE and beat.has_caught_up
        if late and message.revision and not message.reported_late:
            unreachable.report_late(message.pk, _why_late(message))


def _why_late(message: Message) -> str:
    session = message.session
    if not session.host.reachable:
        return f"{session.host} is away."
    if session.activity == Session.Activity.NEEDS_INPUT:
        return f"The chat stands at a prompt: {session.activity_waiting}"
    return message.problem or f"The chat reads {session.activity}, and has not taken it up."


@woken_by()
def lapse_invitations(beat: Beat) -> None:
    oldest = beat.now - timedelta(seconds=OWNER_PATIENCE_SECONDS)
    # Asked for those without an assignment, SQLite would walk through every one there ever was.
    invited = Dispatch.objects.filter(state=Dispatch.State.INVITED, standby=None)
    for dispatch in invited.only("assignment", "created_at"):
        if dispatch.created_at < oldest and not dispatch.assignment_id and beat.has_caught_up:
            invitations.lapse(dispatch.pk, "The chat neither accepted nor answered within a day.")


def deliver(session_id: int) -> None:
    with alone_with(Session, session_id):
        session = session_numbered(session_id)
        pending = session.messages.filter(state__in=PENDING_STATES).order_by("id")
        problem = ""
        try:
            link = link_for(session.host)
            for message in pending.exclude(dispatch__in=on_standby()):
                if not _advance(link, message):
                    break  # a later message must not overtake it
        except TROUBLE as trouble:
            problem = storable(str(trouble))
        finally:
            _look_again(session, problem)  # whatever went wrong, other chats get their turn


def _advance(link: Link, message: Message) -> bool:
    """Whether the message is in the chat's hands, or no longer needs to be."""
    session = message.session
    vendor = vendor_named(session.vendor)
    if message.sent_at:
        receipt = vendor.receipt(link, session.native_id, str(message.uid))
        if receipt == "delivered":
            messages.mark_delivered(message.pk)
        if receipt != "absent":
            return True
        if clock.now() < message.sent_at + SETTLING * message.attempts:
            return False
        if message.wakes and not link.which(session.vendor):  # no attempt is spent on that
            raise VendorError(f"`{session.vendor}` is not on the PATH on {link.host}.")
        if message.attempts >= MOST_ATTEMPTS:
            unreachable.give_up(message.pk, f"Coop sent it {MOST_ATTEMPTS} times in vain.")
            return True
    text = message_text(message)
    if messages.claim_for_sending(message):
        try:
            vendor.deliver(link, session.native_id, str(message.uid), text, message.wakes)
        except ChatGone as gone:
            if message.wakes:
                sessions.mark_gone(session.pk)
            unreachable.give_up(message.pk, storable(str(gone)))
    return True


def _look_again(session: Session, problem: str) -> None:
    pending = session.messages.filter(state__in=PENDING_STATES)
    if newest := pending.order_by("id").last():
        age = (clock.now() - (newest.sent_at or newest.created_at)).total_seconds()
        messages.look_again(pending, clock.after(min(age / 4, LONGEST_PAUSE_SECONDS)), problem)
