"""Keeping what Coop saw of a binding's work, and the owner's verdict on it."""

from datetime import datetime
from typing import Any

from ledger import clock
from ledger.commands import sessions
from ledger.commands.core import COOP, Origin, command, record, update
from ledger.commands.notifications import mark_seen
from ledger.models import Child, Dispatch, Evidence, Notification, Todo
from ledger.queries.children import children_of
from ledger.queries.evidence import newest_result, to_review
from ledger.queries.notifications import QUEUE_TABLES, not_passed
from ledger.wire.fields import Json

Verdict = Evidence.Verdict


def expect(dispatch: Dispatch) -> None:
    """The binding has ended, so its evidence is due, and its review covers any older result."""
    supersede(dispatch.todo_id)
    now, is_result = clock.now(), dispatch.state == Dispatch.State.RESOLVED
    Evidence.objects.create(
        dispatch=dispatch,
        result_at=now,
        due_at=now,
        verdict=Verdict.AWAITED if is_result else "",
    )


def supersede(todo_id: int) -> None:
    Evidence.objects.filter(dispatch__todo=todo_id, verdict=Verdict.AWAITED).update(verdict="")


@command
def witness(dispatch_id: int, result_at: datetime, sighting: Json | None) -> None:
    """When the worker really ended, which a spooled call puts earlier, and what Coop saw."""
    seen = {} if sighting is None else {"sighting": sighting, "sighted_at": clock.now()}
    unseen = Evidence.objects.filter(dispatch_id=dispatch_id, sighted_at=None)
    unseen.update(result_at=result_at, **seen)


@command
def keep(evidence: Evidence, due_at: datetime | None, **found: Any) -> None:
    news = {name: value for name, value in found.items() if getattr(evidence, name) != value}
    update(evidence, due_at=due_at, **news)
    if "model" in news and evidence.dispatch.assignment:
        update(evidence.dispatch.assignment, applied_model=evidence.model)
    if news:
        record(COOP, "gathered", evidence, todo_id=evidence.dispatch.todo_id, state=evidence.state)


@command
def judge(origin: Origin, todo_id: int, verdict: Evidence.Verdict, seen: int | None) -> Evidence:
    """`seen` is the result that he was looking at, if he says."""
    result = newest_result(todo_id, seen)
    if result.verdict != verdict:
        update(result, verdict=verdict.value, reviewed_at=clock.now())
        record(origin, "reviewed", result, todo_id=todo_id, verdict=verdict.value)
        if result.dispatch.session.retire_at:
            sessions.retire_in(result.dispatch.session, 0)
    told = not_passed(Notification.Type.RESULT).filter(todo_id=todo_id)
    mark_seen(origin, told.exclude(event__table__in=QUEUE_TABLES))
    # A second opinion stands beside the result, so it has been dealt with too.
    opinions = children_of(todo_id, Child.Kind.SECOND_OPINION)
    for opinion in to_review().filter(dispatch__todo__in=opinions):
        judge(origin, opinion.dispatch.todo_id, Verdict.GOOD, None)
    return result


def return_to_review(todo: Todo) -> str:
    """Its invitation back has ended unaccepted. Gives what the owner should know of that."""
    rejected = Evidence.objects.filter(dispatch=todo.closed_by_id or 0, verdict=Verdict.SENT_BACK)
    if not (result := rejected.only("id").first()):
        return ""
    update(result, verdict=Verdict.AWAITED.value)
    record(COOP, "returned", result, todo_id=todo.pk)
    return "What you sent back is unchanged, and waits for your review again."
