"""The owner's and the chief's decisions over a worker's head."""

from ledger import clock
from ledger.commands import assignments, invitations, messages, sessions
from ledger.commands.assignments import Plan
from ledger.commands.bindings import end_binding, settle
from ledger.commands.core import Origin, command, record, update
from ledger.commands.queue_entries import leave_queue
from ledger.commands.threads import write_entry
from ledger.models import Assignment, Dispatch, Entry, Message, Obligation, Session, Todo
from ledger.models.assignments import State
from ledger.queries.lookups import active_assignment, dispatches, live_dispatch, todo_numbered
from ledger.wire.refusals import Conflict, NotFound


def _take_back(
    origin: Origin, todo_id: int, state: Dispatch.State, reason: str, outcome: str = ""
) -> bool:
    """End whatever holds, is offered or is starting the todo. False if there was nothing."""
    dispatch = live_dispatch(todo_id)
    if dispatch and dispatch.holds:
        end_binding(origin, dispatch, state, reason, outcome)
        _dismiss(origin, dispatch)
    elif assignment := active_assignment(todo_id):
        assignments.end_unaccepted(origin, assignment, State.CANCELLED, reason)
    elif dispatch:
        invitations.withdraw(origin, dispatch, reason)
    else:
        return False
    return True


def _dismiss(origin: Origin, dispatch: Dispatch) -> None:
    """At a prompt a chat would never hear, and would go on with the todo once it was answered."""
    session = dispatch.session
    has_other_work = session.dispatches.filter(ended_at=None).exists()
    if session.is_at_prompt and session.can_be_stopped and not has_other_work:
        sessions.request_stop(origin, session, dispatch.todo_id)
    else:
        messages.tell(dispatch, Message.Kind.ENDED)


@command
def steal(origin: Origin, todo_id: int, reason: str) -> Todo:
    todo = todo_numbered(todo_id)
    if not _take_back(origin, todo_id, Dispatch.State.STOLEN, reason):
        raise Conflict(f"No chat has #{todo_id}, so there is nothing to take back.")
    write_entry(origin, todo, Entry.Type.NOTE, f"Taken back: {reason}")
    return todo_numbered(todo_id)


@command
def close(origin: Origin, todo_id: int, reason: str, dropped: bool = False) -> Todo:
    outcome = Todo.Outcome.DROPPED if dropped else Todo.Outcome.COMPLETED
    todo_numbered(todo_id)
    leave_queue(origin, todo_id, "It was closed by hand.")
    ended_something = _take_back(origin, todo_id, Dispatch.State.CLOSED, reason, outcome)
    todo = todo_numbered(todo_id)
    if todo.status != Todo.Status.DONE:
        settle(origin, todo, outcome)
    elif not ended_something:
        raise Conflict(f"#{todo_id} is already done. Reopen it to change its outcome.")
    write_entry(origin, todo, Entry.Type.REPORT, reason)
    return todo


@command
def reopen(origin: Origin, todo_id: int, reason: str = "") -> Todo:
    todo = todo_numbered(todo_id)
    if todo.status != Todo.Status.DONE and not todo.is_planned:
        raise Conflict(f"#{todo_id} is {todo.status}. Only a done todo can be reopened.")
    settle(origin, todo, outcome="")
    if reason:
        write_entry(origin, todo, Entry.Type.NOTE, f"Reopened: {reason}")
    return todo


@command
def stop(origin: Origin, todo_id: int, session_id: int | None = None) -> Session | None:
    """Stop the todo's newest chat, or the one that is named. A result that it owes stays owed."""
    todo_numbered(todo_id)
    starting = active_assignment(todo_id)
    is_launching = starting and starting.launches and not starting.accepted_at
    if starting and is_launching and session_id in (None, starting.session_id):
        assignments.cancel(origin, starting.pk, f"Stopped by {origin.actor} before acceptance.")
        return starting.session
    had = dispatches().filter(todo_id=todo_id).order_by("id")
    if not (dispatch := (had.filter(session=session_id) if session_id else had).last()):
        raise Conflict(f"#{todo_id} has no {'such ' if session_id else ''}chat to stop.")
    if not (session := dispatch.session).launched:
        raise Conflict(
            f"Coop did not launch {session}, so it does not stop it. "
            "End that chat yourself, or steal the todo."
        )
    if not dispatch.is_live and (other := session.dispatches.filter(ended_at=None).first()):
        raise Conflict(f"That chat now has #{other.todo_id}. To stop it, stop that todo.")
    sessions.request_stop(origin, session, todo_id, by_owner=True)
    for invited in session.dispatches.filter(state=Dispatch.State.INVITED):
        _take_back(origin, invited.todo_id, Dispatch.State.STOLEN, "The chat was stopped.")
    return session


@command
def hand_over(origin: Origin, todo_id: int, plan: Plan, last_words: str, reason: str) -> Assignment:
    todo = todo_numbered(todo_id)
    dispatch = live_dispatch(todo_id)
    if not (dispatch and dispatch.holds):
        raise Conflict(f"No chat holds #{todo_id}, so there is nothing to hand over. Run it.")
    if plan.candidate_id == dispatch.session.native_id:
        raise Conflict(f"That chat already holds #{todo_id}. Choose another.")
    if not (plan.host.reachable or plan.host.is_office):
        raise Conflict(f"{plan.host} is away, so #{todo_id} stays with its present worker.")
    if last_words := last_words or dispatch.session.last_words:
        words = f"The last words of {dispatch.session}:\n\n{last_words}"
        write_entry(origin, todo, Entry.Type.NOTE, words, dispatch)
    if dispatch.session.can_be_stopped:
        stop(origin, todo_id)
    steal(origin, todo_id, reason)
    return assignments.prepare(origin, todo_id, plan)


@command
def rebind(origin: Origin, todo_id: int, session_id: int, reason: str) -> Dispatch:
    """Record that another chat is the one that really does the work."""
    if todo_numbered(todo_id).status == Todo.Status.DONE:
        raise Conflict(f"#{todo_id} is done. Reopen it first.")
    if not (session := Session.objects.filter(pk=session_id).first()):
        raise NotFound(f"There is no session {session_id}.")
    old = live_dispatch(todo_id)
    if old and old.session_id == session_id:
        raise Conflict(f"That chat already has #{todo_id}.")
    _take_back(origin, todo_id, Dispatch.State.STOLEN, reason)
    todo = todo_numbered(todo_id)
    changes = old.changes if old else True
    checkout = session.host.checkouts.filter(path=session.folder).first()
    project = checkout.project if checkout else None
    dispatch = invitations.offer(origin, todo, session, project, session.folder, changes)
    invitations.bind(origin, dispatch, {})
    record(origin, "rebound", dispatch, reason=reason)
    return dispatch


@command
def discharge(origin: Origin, obligation_id: int, reason: str, outcome: str = "") -> int:
    """A binding always owes a result, so it ends too: the todo is done with the outcome, or open
    without one. Gives the todo's number."""
    if not (obligation := Obligation.objects.filter(pk=obligation_id).first()):
        raise NotFound(f"There is no obligation {obligation_id}.")
    todo_id = obligation.dispatch.todo_id
    if obligation.discharged_at:
        raise Conflict(f"That obligation of #{todo_id} is already discharged.")
    record(origin, "discharged", obligation, todo_id=todo_id, reason=reason)
    if not obligation.dispatch.holds:  # only in a damaged ledger
        update(obligation, discharged_at=clock.now(), parked="")
    elif outcome:
        close(origin, todo_id, reason, dropped=outcome == Todo.Outcome.DROPPED)
    else:
        steal(origin, todo_id, reason)
    return todo_id
