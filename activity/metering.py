"""Counting what workers spend while they work, and stopping one that is past its run's limit."""

import contextlib
from datetime import datetime

from django.db.models import Exists, OuterRef, Q, QuerySet

from activity import spending
from fleet.evidence import tokens
from fleet.links.shapes import LinkError
from fleet.reach import link_for
from fleet.scheduler import Beat, woken_by
from ledger.commands import overrides
from ledger.commands.core import COOP, announce, command, record, update
from ledger.commands.notifications import notify
from ledger.models import Budget, Check, Dispatch, Landing, Meter, Notification
from ledger.queries.standing import stopped_note
from ledger.wire.wording import duration

# A count reads the chat's whole transcript.
SECONDS_BETWEEN_COUNTS = 10


def _metered() -> QuerySet[Dispatch]:
    """A worker whose result is being checked or published has finished spending."""
    budgeted = Budget.objects.filter(tokens_per_day__isnull=False).values("vendor")
    own = {"dispatch": OuterRef("pk")}
    rows = Dispatch.objects.filter(
        Q(assignment__max_minutes__gt=0)
        | Q(assignment__max_tokens__gt=0)
        | Q(session__vendor__in=budgeted),
        ~Exists(Check.objects.filter(state=Check.State.RUNNING, **own)),
        ~Exists(Landing.objects.filter(due_at__isnull=False, **own)),
        state=Dispatch.State.ACCEPTED,
    )
    return rows.select_related("assignment", "meter", "session__host").defer("session__recent")


@woken_by("meter.*", "budget.set")
def meter_workers(beat: Beat) -> None:
    for dispatch in _metered():
        session = dispatch.session
        meter = dispatch.meter if hasattr(dispatch, "meter") else Meter()
        if session.moved_at and session.moved_at != meter.read_up_to:
            where = {"host_id": session.host_id, "pause": SECONDS_BETWEEN_COUNTS}
            beat.start(count, dispatch.pk, lane="meter", **where)
        is_unstopped = session.can_be_reached and not meter.exceeded
        if is_unstopped and (limit := _limit_passed(beat, dispatch, meter.tokens)):
            _stop(dispatch.pk, limit)


def _limit_passed(beat: Beat, dispatch: Dispatch, spent: int) -> str:
    """Only time at work counts, so a worker that waits for an answer uses none."""
    if not (run := dispatch.assignment):
        return ""
    if run.max_tokens and spent > run.max_tokens:
        return f"It used {spent:,} tokens, past its limit of {run.max_tokens:,}"
    most = run.max_minutes * 60
    # After sleep or an outage, its result may still be on its way.
    is_known = beat.has_caught_up and beat.is_up(dispatch.session.host_id)
    if not (most and is_known and (beat.now - dispatch.created_at).total_seconds() > most):
        return ""
    worked = spending.time_of(dispatch)["working"]
    return f"It worked past its limit of {duration(most)}" if worked > most else ""


def count(dispatch_id: int) -> None:
    dispatch = Dispatch.objects.select_related("session__host").get(pk=dispatch_id)
    with contextlib.suppress(LinkError):
        spent = tokens.so_far(link_for(dispatch.session.host), dispatch)
        keep_count(dispatch_id, spent, dispatch.session.moved_at)


@command
def keep_count(dispatch_id: int, spent: int, read_up_to: datetime | None) -> None:
    found = {"tokens": spent, "read_up_to": read_up_to}
    Meter.objects.update_or_create(found, dispatch_id=dispatch_id)
    announce("meter.read")


@command
def _stop(dispatch_id: int, limit: str) -> None:
    """Once: a chat that the owner then opens and sets going again is left alone."""
    if not (dispatch := _metered().filter(pk=dispatch_id).first()):
        return
    meter, _ = Meter.objects.update_or_create({"exceeded": True}, dispatch=dispatch)
    event = record(COOP, "exceeded", meter, todo_id=dispatch.todo_id, limit=limit)
    session = dispatch.session
    text = f"{limit}. Coop did not launch that chat, so it cannot stop it. End it yourself."
    if session.launched:
        update(session, stopped_because=limit)
        overrides.stop(COOP, dispatch.todo_id, session.pk)
        text = stopped_note(session)
    notify(event, Notification.Type.FAILURE, dispatch.todo, session.host, text)
