"""The chief's verbs, and the request that wakes an external chief."""

import math

from django.conf import settings
from django.db.models import F

from activity import words
from activity.chief import acts, rules
from activity.chief.work import Work, work_of
from activity.notify.inbox import sweep_alarms
from control.operations.binding import handles
from control.operations.waiting import wait_for
from fleet.worker import notices
from ledger.commands import obligations
from ledger.commands.core import Origin
from ledger.models import Obligation
from ledger.queries import answers
from ledger.queries.lookups import live_dispatch, todo_numbered
from ledger.queries.shapes import brief_todo_json, obligation_json, session_json
from ledger.wire.fields import Json
from ledger.wire.masking import excerpt
from ledger.wire.refusals import Conflict


def _held(todo_id: int) -> tuple[Work, Obligation]:
    todo_numbered(todo_id)
    sweep_alarms()
    dispatch = live_dispatch(todo_id)
    for work in work_of([dispatch.session_id] if dispatch else [], awake_seconds=math.inf):
        if work.todo.pk == todo_id and work.obligation:
            return work, work.obligation
    raise Conflict(f"No chat holds #{todo_id}, so it owes no result.")


def _looked(
    origin: Origin, obligation: Obligation, seconds: int | None, parked: str = ""
) -> answers.OneObligation:
    obligations.look_again(origin, obligation, seconds or settings.COOP.obligation_seconds, parked)
    return {"obligation": obligation_json(obligation)}


@handles("chief.park")
def park(origin: Origin, id: int, reason: str, seconds: int | None = None) -> answers.OneObligation:
    _, obligation = _held(id)
    return _looked(origin, obligation, seconds, excerpt(reason, 500))


@handles("chief.wake")
def wake(
    origin: Origin, id: int, text: str = "", seconds: int | None = None
) -> answers.OneObligation:
    work, obligation = _held(id)
    if not work.case.reachable:
        raise Conflict(f"{work.session} is gone or was stopped on purpose. Escalate, or steal.")
    dispatch = obligation.dispatch
    told = notices.from_chief(dispatch, text) if text else notices.result_owed(dispatch)
    obligations.wake(origin, obligation, told)
    return _looked(origin, obligation, seconds)


@handles("chief.escalate")
def escalate(origin: Origin, id: int, text: str, seconds: int | None = None) -> Json:
    work, obligation = _held(id)
    if is_new := not rules.is_repeat(work.case):
        acts.escalate(origin, work, words.from_chief(work.session, text))
    return {**_looked(origin, obligation, seconds, rules.ESCALATED), "escalated": is_new}


@handles("chief/due")
def due(after: int, wait: int) -> Json:
    if settings.COOP.chief != "external":
        raise Conflict('The built-in chief holds the role. Set chief = "external" in config.toml.')
    referred = Obligation.objects.filter(
        discharged_at=None, referral__gt=after, referred_at__gte=F("due_at")
    )
    found = wait_for(lambda: dict(referred.values_list("pk", "dispatch__session_id")), wait)
    works = work_of(set(found.values()), awake_seconds=math.inf)
    items = [_due_json(w, w.obligation) for w in works if w.obligation and w.obligation.pk in found]
    return {"items": items, "next": max((item["referral"] for item in items), default=after)}


def _due_json(work: Work, obligation: Obligation) -> Json:
    return {
        "referral": obligation.referral,
        "todo": brief_todo_json(work.todo),
        "session": session_json(work.session),
        "obligation": obligation_json(obligation),
        "last_words": excerpt(work.session.last_words, 2500) or None,
        "silent_seconds": round(work.case.silent),
        "reminders": obligation.reminders_sent,
        "woken": work.case.woken,
        "excuse": work.case.excuse or None,
        "suggestion": rules.look(work.case, settings.COOP).action,
    }
