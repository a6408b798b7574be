"""Carrying out what the rules decide. Each act changes its case, so that it is not done twice."""

from django.conf import settings

from activity import words
from activity.chief import rules
from activity.chief.rules import Verdict
from activity.chief.work import Work
from fleet.worker import notices
from ledger.commands import obligations
from ledger.commands.core import COOP, Origin
from ledger.models import Assignment, Dispatch, Notification, Obligation, Session

Activity = Session.Activity
Type = Notification.Type
Cause = Notification.Cause

CHIEF = Origin("Chief", "coop")


def remind(work: Work) -> None:
    if isinstance(work.row, Assignment):
        obligations.remind_to_enroll(work.row)
    elif work.obligation:
        obligations.remind(work.obligation, notices.result_owed(work.row))
    else:
        obligations.remind_to_accept(work.row, notices.invitation_unanswered(work.row))


def give_notice(work: Work) -> None:
    session = work.session
    text = words.no_answer(session) if session.activity == Activity.IDLE else words.wait(session)
    obligations.raise_alarm(COOP, Type.WAITING, Cause.EPISODE, session, work.todo, text)


def hasten(work: Work) -> None:
    obligations.fall_due(work.session)


def look(work: Work) -> None:
    assert work.obligation
    verdict = rules.look(work.case, settings.COOP)
    if settings.COOP.chief == "external" and _is_worth_waking_for(work, verdict):
        obligations.refer(work.obligation)
    else:
        _carry_out(work, work.obligation, verdict)


def _is_worth_waking_for(work: Work, verdict: Verdict) -> bool:
    may_pass = verdict.action == "wait" and work.case.activity in (Activity.ERROR, Activity.UNKNOWN)
    return not (rules.is_repeat(work.case) or may_pass)


def _carry_out(work: Work, obligation: Obligation, verdict: Verdict) -> None:
    if verdict.action == "wake":
        obligations.wake(CHIEF, obligation, notices.woken(obligation.dispatch))
    elif verdict.action == "remind":
        obligations.remind(obligation, notices.beside_a_job(obligation.dispatch))
    elif verdict.action == "escalate":
        escalate(CHIEF, work, _evidence(work))
    obligations.look_again(CHIEF, obligation, verdict.next_in, verdict.parked)


def escalate(origin: Origin, work: Work, text: str) -> None:
    cause = rules.cause_of_escalation(work.case)
    obligations.raise_alarm(origin, Type.ESCALATION, cause, work.session, work.todo, text)


def _evidence(work: Work) -> str:
    session, case = work.session, work.case
    match case.activity:
        case "needs_input":
            return words.long_wait(session, case.lasted)
        case "working" if case.beside_a_job:
            return words.no_result(session)
        case "working":
            return words.silence(session, case.silent)
        case "stopped":
            return words.stopped(session)
        case "idle":
            return words.no_result(session) if case.reachable else words.stopped(session)
    return words.host_trouble(session, _todos_in_same_trouble(work))


def _todos_in_same_trouble(work: Work) -> list[int]:
    session = work.session
    alike = {"session__host": session.host_id, "session__activity": session.activity}
    if session.activity == Activity.ERROR:
        alike["session__vendor"] = session.vendor
    return sorted(
        Dispatch.objects.filter(state=Dispatch.State.ACCEPTED, **alike).values_list(
            "todo", flat=True
        )
    )
