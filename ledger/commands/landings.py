"""A landing, which stands between a sandboxed worker's report and the closing of its todo."""

from datetime import datetime
from typing import Any

from ledger import clock
from ledger.commands import checks
from ledger.commands.core import COOP, Origin, command, record, update
from ledger.models import LANDING_STATES, Dispatch, Entry, Landing

State = Landing.State


@command
def attempt(
    origin: Origin, dispatch: Dispatch, called_at: datetime, report: str, **work: Any
) -> Landing:
    """A repeated call is the same attempt, unless it follows new commits or that attempt's end."""
    entry = dispatch.entries.filter(type=Entry.Type.REPORT, body=report).earliest("id")
    revision, now = dispatch.todo.revision, clock.now()
    same = dispatch.landings.filter(report=entry, revision=revision).order_by("id").last()
    if same and (called_at < same.ended_at if same.ended_at else same.commit == work["commit"]):
        return same
    abandon(dispatch, checks.REPORTED_AGAIN)
    checks.abandon(dispatch, checks.REPORTED_AGAIN)
    landing = Landing.objects.create(
        dispatch=dispatch, report=entry, revision=revision, created_at=now, due_at=now, **work
    )
    record(origin, "started", landing, todo_id=dispatch.todo_id)
    return landing


def abandon(dispatch: Dispatch, why: str) -> None:
    for landing in dispatch.landings.filter(state__in=LANDING_STATES):
        checks.abandon(dispatch, why)
        end(landing, State.ABANDONED, why)


@command
def move(landing: Landing, state: State, **values: Any) -> bool:
    """False if it has moved on since it was read."""
    if not Landing.objects.filter(pk=landing.pk, state=landing.state).exists():
        return False
    update(landing, state=state.value, **values)
    record(COOP, state.value, landing, todo_id=landing.dispatch.todo_id, commit=landing.commit)
    return True


@command
def end(landing: Landing, state: State, ending: str) -> bool:
    return move(landing, state, ending=ending, ended_at=clock.now(), due_at=None)


@command
def try_again(landing: Landing, seconds: float, failed: bool = False) -> None:
    unmoved = Landing.objects.filter(pk=landing.pk, state=landing.state)
    unmoved.update(failures=landing.failures + failed, due_at=clock.after(seconds))
