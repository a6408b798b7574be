"""A todo's own branch: its checkout's way there and back, and what becomes of its pull request."""

import secrets
from datetime import datetime
from typing import Any

from ledger import clock
from ledger.commands.core import COOP, command, record, update
from ledger.commands.threads import write_entry
from ledger.models import Dispatch, Entry, PullRequest
from ledger.queries.pull_requests import is_delivered_by_one, unmerged

State = PullRequest.State
Switch = Dispatch.Switch


@command
def expect(dispatch: Dispatch) -> None:
    """For a new binding. A todo keeps its branch until that is merged."""
    project = dispatch.project
    if not (project and dispatch.changes and is_delivered_by_one(dispatch.todo_id, project)):
        return
    former = dispatch.pull_request
    pull = unmerged(dispatch.todo_id, project).first() or PullRequest.objects.create(
        todo=dispatch.todo,
        project=project,
        host=dispatch.session.host,
        # No other ledger's todo has had this name, so a pull request from it is this one's.
        branch=f"coop-{dispatch.todo_id}-{secrets.token_hex(3)}",
        base=former.base if former else "",
        changed_at=clock.now(),
    )
    is_ours = dispatch.todo.pull_requests.filter(branch=dispatch.branch).first()
    if not (pull.commit or former):
        update(pull, base=is_ours.base if is_ours else dispatch.branch)
    if pull != former:
        switch(dispatch, Switch.DUE, pull_request=pull)


def call_back(dispatch: Dispatch) -> bool:
    """Whether a worker that gave up its place has to wait for its branch."""
    if dispatch.pull_request_id and not dispatch.switch:
        switch(dispatch, Switch.DUE)
    return dispatch.switch == Switch.DUE


@command
def switch(dispatch: Dispatch, state: str, problem: str = "", **values: Any) -> None:
    update(dispatch, switch=str(state), switch_problem=problem, **values)
    record(COOP, "switched", dispatch, state=str(state))


@command
def observe(pull: PullRequest, due_at: datetime | None, **found: Any) -> None:
    """What GitHub says of it, or the `problem` that kept Coop from asking."""
    pull.refresh_from_db()
    before = (pull.number, pull.state, pull.problem)
    update(pull, due_at=due_at, **{"problem": "", **found})
    if (pull.number, pull.state) != before[:2]:
        update(pull, changed_at=clock.now())
        words = f"Its pull request is {pull.state}: {pull.url}"
        write_entry(COOP, pull.todo, Entry.Type.NOTE, words)
    if (pull.number, pull.state, pull.problem) != before:
        record(COOP, pull.state, pull, url=pull.url)
