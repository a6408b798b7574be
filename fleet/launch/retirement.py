"""Stopping a launched chat that nobody needs any more. A later message still wakes it."""

import contextlib
import math

from django.db.models import Q

from fleet.links.link import Link
from fleet.reach import TROUBLE, alone_with, link_for
from fleet.scheduler import BINDING_ENDS, LAUNCH_LANE, Beat, woken_by
from fleet.vendors import vendor_named
from ledger import clock
from ledger.commands import sessions
from ledger.commands.sessions import RETIRE_SECONDS
from ledger.models import LIVE_STATES, PENDING_STATES, Assignment, Dispatch, Host, Message, Session
from ledger.queries.lookups import session_numbered, starting_assignments
from ledger.wire.fields import storable

SHORTEST_PAUSE_SECONDS = 2


@woken_by(*BINDING_ENDS, "evidence.reviewed")
def retire_chats(beat: Beat) -> None:
    retiring = Session.objects.filter(retire_at__isnull=False, stop_due_at=None)
    for host_id in filter(beat.is_up, beat.hosts):
        soonest = retiring.filter(host=host_id).order_by("retire_at").only("retire_at").first()
        if not (soonest and soonest.retire_at):
            continue
        if soonest.retire_at > beat.now:
            beat.again_in((soonest.retire_at - beat.now).total_seconds())
        else:
            # In the launches' lane, so that no launch meets a daemon that is being stopped.
            beat.start(retire, soonest.pk, lane=LAUNCH_LANE, host_id=host_id, pause=1)


def retire(session_id: int) -> None:
    with alone_with(Session, session_id):  # a message waits, and then wakes the chat
        session = session_numbered(session_id)
        if not session.retire_at or session.retire_at > clock.now():
            return
        ended_at = session.dispatches.latest("id").ended_at
        if not ended_at or _has_work(Q(session=session)):
            sessions.keep_running(session_id, None)  # the end of that work sets a new time
            return
        age = (clock.now() - ended_at).total_seconds()
        with contextlib.suppress(*TROUBLE):
            if _stop_if_unneeded(link_for(session.host), session, age):
                return
        pause = min(max(age / 4, SHORTEST_PAUSE_SECONDS), RETIRE_SECONDS)
        sessions.keep_running(session_id, clock.after(pause))


def _stop_if_unneeded(link: Link, session: Session, age: float) -> bool:
    """`age` is the seconds since its last todo ended."""
    vendor, native_id = vendor_named(session.vendor), session.native_id
    if session.messages.filter(state__in=PENDING_STATES).exists():
        return False
    snapshot, now = vendor.snapshots(link, [native_id])[native_id], link.now()
    if snapshot.status not in ("idle", "failed", "gone") or snapshot.prompt:
        return False
    left_over = ""
    if snapshot.status != "gone":
        is_quiet = now - (snapshot.moved_at or 0) >= RETIRE_SECONDS
        if vendor.is_attended(link, native_id, math.inf if is_quiet else now - age):
            return False
        left_over = vendor.stop(link, native_id)
    if not _is_needed(session.host, session.vendor, but=session.pk):
        vendor.shut_down(link)
    sessions.mark_retired(session.pk, storable(left_over))
    return True


def _has_work(whose: Q) -> bool:
    return Dispatch.objects.filter(whose, state__in=LIVE_STATES).exists()


def wind_down(host: Host, vendor: str) -> None:
    """After a failed launch or a stop, which may leave no chat whose retirement would do this."""
    if not _is_needed(host, vendor):
        with contextlib.suppress(*TROUBLE):
            vendor_named(vendor).shut_down(link_for(host))


def _is_needed(host: Host, vendor: str, but: int = 0) -> bool:
    """Whether any chat there still needs the vendor's daemon."""
    place = {"host": host, "vendor": vendor}
    beside = Q(session__host=host, session__vendor=vendor)
    others = Session.objects.filter(**place).exclude(pk=but)
    return (
        _has_work(beside)
        or starting_assignments().filter(**place).exists()
        or Assignment.objects.filter(searching=True, **place).exists()
        or Message.objects.filter(beside, state__in=PENDING_STATES).exists()
        or others.filter(retire_at__isnull=False).exists()
        or others.filter(stop_due_at__isnull=False).exists()
    )
