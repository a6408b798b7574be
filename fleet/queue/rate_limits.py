"""Waiting out a vendor's rate limit, and setting its stalled workers going again."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.conf import settings

from fleet.queue.rules import Wait
from fleet.worker import notices
from fleet.worker.notices import done_call
from ledger import clock
from ledger.commands import messages
from ledger.commands.core import COOP, command, record, update
from ledger.models import PENDING_STATES, Assignment, Dispatch, Message, RateLimit, Session
from ledger.queries.queue import on_standby, rate_limited
from ledger.wire.vendors import REGISTRY

LONGEST_PAUSE = timedelta(minutes=30)


def pause_after(tries: int) -> timedelta:
    """For a vendor that names no time: as long as before a reminder, and then twice the last."""
    first = timedelta(seconds=settings.COOP.idle_reminder_seconds)
    return min(first * (1 << min(tries, 20)), LONGEST_PAUSE)


def retry_times() -> dict[str, datetime]:
    return dict(RateLimit.objects.filter(nudged_at=None).values_list("vendor", "retry_at"))


def holding() -> dict[str, datetime | None]:
    """The vendors that the queue starts nothing with, and when each is tried again."""
    return dict.fromkeys(rate_limited().values_list("vendor", flat=True)) | retry_times()


def waits() -> dict[str, Wait]:
    return {
        vendor: Wait("rate_limit", f"Waits for the rate limit of {REGISTRY[vendor].title} to end.")
        for vendor in holding()
    }


def tend() -> None:
    stalled = rate_limited().defer("recent")
    limits = {limit.vendor: limit for limit in RateLimit.objects.all()}
    for vendor in limits.keys() | {session.vendor for session in stalled}:
        _tend(vendor, limits.get(vendor), [each for each in stalled if each.vendor == vendor])


def _tend(vendor: str, limit: RateLimit | None, stalled: Sequence[Session]) -> None:
    now = clock.now()
    if not limit:
        _wait(RateLimit(vendor=vendor), stalled)
    elif not limit.nudged_at:
        if any(session.pk not in limit.stalled for session in stalled):
            _wait(limit, stalled)
        elif now >= limit.retry_at:
            _nudge_all(limit)
    elif relapsed := [session for session in stalled if _has_relapsed(session, limit.nudged_at)]:
        _wait(limit, relapsed)
    elif not stalled and now > limit.nudged_at + LONGEST_PAUSE:
        _forget(limit)


def _has_relapsed(session: Session, nudged_at: datetime) -> bool:
    """A turn can fail between two readings, and then only time tells that the nudge was in vain."""
    is_new = session.episode_since is not None and session.episode_since > nudged_at
    return is_new or clock.now() > nudged_at + pause_after(0)


@command
def _wait(limit: RateLimit, stalled: Sequence[Session]) -> None:
    now = clock.now()
    ends = [each.limit_ends_at for each in stalled if each.limit_ends_at]
    if limit.pk and not limit.nudged_at:
        ends.append(limit.retry_at)
    limit.retry_at = max((end for end in ends if end > now), default=now + pause_after(limit.tries))
    unnudged = [] if limit.nudged_at else limit.stalled
    limit.nudged_at = None
    limit.stalled = sorted({*unnudged, *(session.pk for session in stalled)})
    limit.save()
    record(COOP, "met", limit, vendor=limit.vendor, retry_at=limit.retry_at.isoformat())


@command
def _nudge_all(limit: RateLimit) -> None:
    """A chat may have exited during a long wait, and is then woken."""
    stuck = Session.objects.filter(
        pk__in=limit.stalled,
        episode_activity__in=[Session.Activity.ERROR, Session.Activity.STOPPED],
    )
    stuck = stuck.exclude(messages__state__in=PENDING_STATES)
    for assignment in Assignment.objects.filter(
        state=Assignment.State.ENROLLING, session__in=stuck
    ):
        assert assignment.session
        set_up = Message.Kind.SET_UP
        messages.queue(assignment.session, set_up, assignment.todo_id, assignment=assignment)
    live = Dispatch.objects.filter(ended_at=None, session__in=stuck).exclude(pk__in=on_standby())
    for dispatch in list(live):
        messages.prompt(dispatch, _carry_on(dispatch))
    update(limit, nudged_at=clock.now(), tries=limit.tries + 1)
    record(COOP, "retried", limit, vendor=limit.vendor)


def _carry_on(dispatch: Dispatch) -> str:
    if not dispatch.holds:
        return notices.invitation_unanswered(dispatch)
    return (
        f"A rate limit stopped your turn. Carry on with todo #{dispatch.todo_id} where you left "
        f"off. When it is finished:\n{done_call(dispatch)}"
    )


@command
def _forget(limit: RateLimit) -> None:
    limit.delete()
