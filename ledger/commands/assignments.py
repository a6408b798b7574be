"""An assignment's way from a request to a chat, and every end that comes before acceptance."""

import secrets
from dataclasses import dataclass
from typing import Any

from django.conf import settings

from ledger import clock
from ledger.commands import messages, sessions
from ledger.commands.core import COOP, Origin, command, record, update
from ledger.commands.notifications import notify
from ledger.commands.queue_entries import leave_queue
from ledger.models import (
    TRANSITIONS,
    Assignment,
    Dispatch,
    Event,
    Host,
    Message,
    Notification,
    Project,
    Session,
    Todo,
)
from ledger.models.assignments import State
from ledger.queries.lookups import (
    active_assignment,
    assignment_numbered,
    live_dispatch,
    todo_numbered,
)
from ledger.wire.refusals import Conflict
from ledger.wire.run_options import RunOptions
from ledger.wire.terms import SANDBOX, Mode

OWNER_PATIENCE_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Plan:
    """How a todo is to reach a chat."""

    mode: str
    options: RunOptions
    project: Project
    host: Host
    folder: str
    launches: bool
    marker: str
    prompt: str
    candidate_id: str = ""
    # With these, its host and its vendor stand in for those that the queue is to choose.
    any_host: bool = False
    any_vendor: bool = False
    chosen_because: str = ""


def new_token() -> str:
    return secrets.token_hex(12)


def move(origin: Origin, assignment: Assignment, state: State, **values: Any) -> Event:
    if state not in TRANSITIONS.get(assignment.state, ()):
        raise Conflict(f"Assignment {assignment.pk} is {assignment.state}; it cannot be {state}.")
    if state not in TRANSITIONS:
        values["ended_at"] = clock.now()
    update(assignment, state=state.value, **values)
    return record(origin, state.value, assignment)


def require_free(todo: Todo) -> None:
    """Refuse unless the todo is open, and neither on its way to a chat nor offered to one."""
    if todo.status == Todo.Status.DONE:
        raise Conflict(f"#{todo.pk} is done. Reopen it first, or reply to reach its worker.")
    if todo.is_planned:
        raise Conflict(
            f"#{todo.pk} is done through its plan: see `coop plan show {todo.pk}`. To run it "
            f"another way, first put that plan aside with `coop reopen {todo.pk}`."
        )
    dispatch = live_dispatch(todo.pk)
    if dispatch and dispatch.holds:
        raise Conflict(f"#{todo.pk} is taken by {dispatch.session}. Reply to it, or steal it.")
    if assignment := active_assignment(todo.pk):
        raise Conflict(
            f"#{todo.pk} is already starting: assignment {assignment.pk} is {assignment.state}. "
            "Wait for it, or cancel it."
        )
    if dispatch:
        raise Conflict(
            f"#{todo.pk} has an invitation pending with {dispatch.session}. "
            "Wait for its answer, or steal the todo."
        )


@command
def prepare(origin: Origin, todo_id: int, plan: Plan, by_hand: bool = True) -> Assignment:
    todo = todo_numbered(todo_id)
    require_free(todo)
    if by_hand:
        leave_queue(origin, todo_id, "It was run by hand.")
    assignment = Assignment.objects.create(
        todo=todo,
        revision=todo.revision,
        created_at=clock.now(),
        source=origin.source,
        sandboxed=plan.launches and plan.project.permissions.get(plan.options.vendor) == SANDBOX,
        **vars(plan),
    )
    record(origin, "prepared", assignment)
    return assignment


@command
def note_branch(assignment_id: int, branch: str) -> None:
    Assignment.objects.filter(pk=assignment_id).update(branch=branch)


@command
def begin(assignment_id: int, effort: str | None = None, not_pulled: str = "") -> bool:
    """Claim the one launch. Only the caller that gets True may start a chat, and only after it."""
    assignment = assignment_numbered(assignment_id)
    if assignment.state != State.PREPARED:
        return False
    patience = settings.COOP.launch_expiry_seconds
    move(
        COOP,
        assignment,
        State.AWAITING_SESSION,
        applied_effort=effort or "",
        not_pulled=not_pulled,
        searching=assignment.mode in (Mode.REMOTE, Mode.NEW),
        expires_at=clock.after(OWNER_PATIENCE_SECONDS if assignment.waits_for_owner else patience),
    )
    return True


@command
def begin_in_open_chat(assignment_id: int, folder: str, not_pulled: str) -> bool:
    if claimed := begin(assignment_id, not_pulled=not_pulled):
        assignment = assignment_numbered(assignment_id)
        session = found(assignment_id, assignment.candidate_id, folder)
        sessions.mark_present(session.pk)
        messages.queue(session, Message.Kind.SET_UP, assignment.todo_id, assignment=assignment)
    return claimed


@command
def found(assignment_id: int, native_id: str, folder: str) -> Session:
    """The assignment's chat is known. One that turns up too late gets no work."""
    assignment = assignment_numbered(assignment_id)
    if assignment.session:
        return assignment.session
    session = sessions.session_for(assignment.vendor, assignment.host_id, native_id, folder)
    if assignment.launches:
        update(session, launched=True)
    update(assignment, session=session, searching=False)
    if assignment.is_active:
        move(COOP, assignment, State.ENROLLING)
    elif assignment.launches:
        sessions.request_stop(COOP, session, assignment.todo_id)
    return session


@command
def stop_searching(assignment_id: int) -> None:
    Assignment.objects.filter(pk=assignment_id).update(searching=False)


@command
def fail(assignment_id: int, reason: str, expected: State) -> None:
    """No chat was started. `expected` keeps a repeated task from failing its twin's launch."""
    assignment = assignment_numbered(assignment_id)
    if expected == State.AWAITING_SESSION:
        update(assignment, searching=False)
    if assignment.state == expected:
        update(assignment, applied_effort="")
        end_unaccepted(COOP, assignment, State.FAILED, reason, tell_owner=True)


@command
def expire(assignment_id: int, reason: str) -> None:
    assignment = assignment_numbered(assignment_id)
    if State.EXPIRED in TRANSITIONS.get(assignment.state, ()) and not assignment.accepted_at:
        end_unaccepted(COOP, assignment, State.EXPIRED, reason, tell_owner=True)


@command
def cancel(origin: Origin, assignment_id: int, reason: str = "") -> Assignment:
    assignment = assignment_numbered(assignment_id)
    if not assignment.is_active:
        raise Conflict(f"Assignment {assignment.pk} has already ended: it is {assignment.state}.")
    if assignment.accepted_at:
        raise Conflict(
            f"A worker has accepted #{assignment.todo_id}, so assignment {assignment.pk} cannot be "
            "cancelled. Reply to the worker, or steal or close the todo."
        )
    reason = reason or f"Cancelled by {origin.actor}. Run the todo again when you want it."
    end_unaccepted(origin, assignment, State.CANCELLED, reason)
    return assignment


def end_unaccepted(
    origin: Origin, assignment: Assignment, state: State, reason: str, tell_owner: bool = False
) -> None:
    event = move(origin, assignment, state, reason=reason)
    if tell_owner:
        text = f"No worker took it ({state}). {reason}"
        notify(event, Notification.Type.FAILURE, assignment.todo, assignment.host, text)
    declined = state == State.DECLINED
    if dispatch := Dispatch.objects.filter(assignment=assignment).first():
        ending = Dispatch.State.DECLINED if declined else Dispatch.State.WITHDRAWN
        end_dispatch(origin, dispatch, ending, reason)
    if not (session := assignment.session):
        return
    unaware = assignment.messages.filter(state=Message.State.QUEUED).exists()
    messages.drop(assignment.messages.all(), "The assignment ended.")
    if assignment.launches:
        sessions.request_stop(origin, session, assignment.todo_id)
    elif not (declined or unaware or session.gone):
        messages.queue(session, Message.Kind.ENDED, assignment.todo_id, assignment=assignment)


def end_dispatch(origin: Origin, dispatch: Dispatch, state: Dispatch.State, reason: str) -> Event:
    update(dispatch, state=state.value, reason=reason, ended_at=clock.now(), question=None)
    messages.drop(dispatch.messages.all(), "The chat no longer has this todo.")
    sessions.retire_in(dispatch.session)
    return record(origin, state.value, dispatch)
