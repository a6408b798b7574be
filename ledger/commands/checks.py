"""A project's check, which stands between a worker's report and the closing of its todo."""

from collections.abc import Mapping
from datetime import datetime

from ledger import clock
from ledger.commands.assignments import new_token
from ledger.commands.core import COOP, Origin, command, record, update
from ledger.models import Check, Dispatch, Entry

REPORTED_AGAIN = "The worker reported again."


@command
def attempt(
    origin: Origin,
    dispatch: Dispatch,
    called_at: datetime,
    report: str,
    excuses: tuple[str, str],
    git_tips: Mapping[str, str],
) -> Check:
    """A repeated call is the same attempt, unless it follows new commits or that attempt's end."""
    entry = dispatch.entries.filter(type=Entry.Type.REPORT, body=report).earliest("id")
    same = (
        dispatch.checks.filter(report=entry, revision=dispatch.todo.revision).order_by("id").last()
    )
    if same and (called_at < same.ended_at if same.ended_at else same.git_tips == git_tips):
        return same
    assert dispatch.project
    abandon(dispatch, REPORTED_AGAIN)
    check = Check.objects.create(
        dispatch=dispatch,
        name=new_token(),
        command=dispatch.project.check_command,
        seconds=dispatch.project.check_seconds,
        report=entry,
        unpushed_because=excuses[0],
        uncommitted_because=excuses[1],
        revision=dispatch.todo.revision,
        git_tips=dict(git_tips),
        created_at=clock.now(),
    )
    record(origin, "started", check, todo_id=dispatch.todo_id)
    return check


def abandon(dispatch: Dispatch, why: str) -> None:
    for check in dispatch.checks.filter(state=Check.State.RUNNING):
        end(check, Check.State.ABANDONED, why)


def end(check: Check, state: Check.State, ending: str, output: str = "") -> None:
    update(check, state=state.value, ending=ending, output=output, ended_at=clock.now())
    record(COOP, state.value, check, todo_id=check.dispatch.todo_id)


@command
def mark_cleared(check: Check) -> None:
    update(check, on_host=False)
    record(COOP, "cleared", check, todo_id=check.dispatch.todo_id)
