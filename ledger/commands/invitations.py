"""Inviting a chat, and its answer."""

from django.conf import settings

from ledger import clock
from ledger.commands import evidence, messages, pull_requests, sessions, shelves
from ledger.commands.assignments import (
    end_dispatch,
    end_unaccepted,
    move,
    new_token,
    require_free,
)
from ledger.commands.bindings import follow_part
from ledger.commands.core import COOP, Origin, command, record, update
from ledger.commands.notifications import notify
from ledger.commands.queue_entries import leave_queue
from ledger.commands.threads import write_entry
from ledger.models import (
    Dispatch,
    Entry,
    Host,
    Message,
    Notification,
    Obligation,
    Project,
    Session,
    Todo,
)
from ledger.models.assignments import State
from ledger.queries.lookups import (
    assignment_numbered,
    dispatch_numbered,
    dispatch_with_token,
    dispatches,
    live_dispatch,
    neighbours,
    todo_numbered,
)
from ledger.wire.fields import Json
from ledger.wire.refusals import Conflict, Forbidden

CANNOT_TAKE = "A chat that Coop launched cannot take todos. It works only on what it is given."


def offer(
    origin: Origin,
    todo: Todo,
    session: Session,
    project: Project | None,
    folder: str,
    changes: bool,
    assignment_id: int | None = None,
) -> Dispatch:
    dispatch = Dispatch.objects.create(
        todo=todo,
        session=session,
        assignment_id=assignment_id,
        token=new_token(),
        project=project,
        folder=folder,
        changes=changes,
        revision=todo.revision,
        created_at=clock.now(),
    )
    record(origin, "invited", dispatch)
    return dispatch


@command
def relocate(assignment_id: int, vendor: str, host: Host, folder: str) -> None:
    """A brief goes where the owner pastes it, which need not be where he first said."""
    assignment = assignment_numbered(assignment_id)
    if assignment.is_active and not assignment.session:
        update(assignment, vendor=vendor, host=host, folder=folder)


@command
def enroll(origin: Origin, assignment_id: int) -> Dispatch | None:
    """The invitation or binding of an assignment whose chat is known; None once it has ended."""
    assignment = assignment_numbered(assignment_id)
    if not (assignment.is_active and assignment.session):
        return None
    if assignment.state == State.ENROLLING:
        move(origin, assignment, State.DISPATCHED)
        place = (assignment.project, assignment.folder, assignment.changes)
        return offer(origin, assignment.todo, assignment.session, *place, assignment.pk)
    dispatch = dispatches().get(assignment=assignment)
    if not dispatch.holds:
        _refresh(origin, dispatch)
    return dispatch


def _refresh(origin: Origin, dispatch: Dispatch) -> bool:
    """Make the invitation a fresh one if the todo has moved on."""
    if dispatch.revision == dispatch.todo.revision:
        return False
    messages.mark_shown(dispatch)
    update(dispatch, revision=dispatch.todo.revision)
    record(origin, "refreshed", dispatch)
    return True


def invitation(token: str, session_id: int | None) -> Dispatch:
    dispatch = dispatch_with_token(token)
    if not dispatch or dispatch.session_id != session_id:
        raise Forbidden("This chat has no invitation with that token. It has no work to do.")
    return dispatch


@command
def accept(origin: Origin, token: str, session_id: int, holdings: Json) -> Dispatch:
    """Bind, unless the invitation has ended or had to be refreshed. The dispatch's state tells."""
    dispatch = invitation(token, session_id)
    if dispatch.state == Dispatch.State.INVITED and not _refresh(origin, dispatch):
        sessions.mark_present(session_id)
        bind(origin, dispatch, holdings)
    return dispatch


def bind(origin: Origin, dispatch: Dispatch, holdings: Json) -> None:
    now, todo, session = clock.now(), dispatch.todo, dispatch.session
    found = {"holdings": (rest := dict(holdings)), "git_tips": rest.pop("tips", {})}
    update(dispatch, state=Dispatch.State.ACCEPTED, accepted_at=now, **found)
    update(todo, status=Todo.Status.TAKEN, outcome="", closed_at=None, closed_by=None)
    if dispatch.assignment:
        update(dispatch.assignment, accepted_at=now, branch=dispatch.branch)
    Obligation.objects.create(
        dispatch=dispatch, due_at=clock.after(settings.COOP.obligation_seconds)
    )
    follow_part(todo)
    messages.mark_shown(dispatch)
    pull_requests.expect(dispatch)
    shelves.call_back(dispatch)
    leave_queue(origin, todo.pk, f"{session} took it.")
    event = record(origin, "accepted", dispatch)
    text = f"Accepted by {session}. {session.link}"
    notify(event, Notification.Type.ACCEPTED, todo, session.host, text)
    for neighbour in {other.session_id: other for other in neighbours(dispatch)}.values():
        messages.tell(neighbour, Message.Kind.NEWCOMER, detail=f"{session}, on #{todo.pk}")


@command
def decline(origin: Origin, token: str, session_id: int, reason: str) -> Dispatch:
    dispatch = invitation(token, session_id)
    if dispatch.holds:
        raise Conflict(f"You have accepted #{dispatch.todo_id}. To give it back, release it.")
    if not dispatch.is_live:
        return dispatch
    if assignment := dispatch.assignment:
        write_entry(origin, dispatch.todo, Entry.Type.NOTE, f"Declined: {reason}", dispatch)
        words = f"The chat said: {reason}"
        end_unaccepted(origin, assignment, State.DECLINED, words, tell_owner=True)
    else:
        _answer_without_reopening(origin, dispatch, reason)
    return invitation(token, session_id)


def _answer_without_reopening(origin: Origin, dispatch: Dispatch, answer: str) -> None:
    """The invitation stays live if there is a newer reply, which the chat is then shown."""
    is_last = not _refresh(origin, dispatch)
    unchanged = evidence.return_to_review(dispatch.todo) if is_last else ""
    if not dispatch.entries.filter(body=answer).exists():
        _, event = write_entry(origin, dispatch.todo, Entry.Type.NOTE, answer, dispatch)
        text = f"{unchanged} The worker says:\n\n{answer}" if unchanged else answer
        notify(event, Notification.Type.RESULT, dispatch.todo, dispatch.session.host, text)
    if is_last:
        messages.mark_shown(dispatch)
        end_dispatch(origin, dispatch, Dispatch.State.DECLINED, answer)


@command
def take(
    origin: Origin,
    todo_id: int,
    session: Session,
    project: Project | None,
    folder: str,
    holdings: Json,
) -> Dispatch:
    todo = todo_numbered(todo_id)
    if (live := live_dispatch(todo_id)) and live.holds and live.session == session:
        return live
    if session.launched:
        raise Forbidden(CANNOT_TAKE)
    if todo.dispatches.filter(session=session, state=Dispatch.State.STOLEN).exists():
        raise Forbidden(f"#{todo_id} was taken back from this chat, so it cannot take it again.")
    require_free(todo)
    sessions.mark_present(session.pk)
    dispatch = offer(origin, todo, session, project, folder, changes=True)
    bind(origin, dispatch, holdings)
    return dispatch


def withdraw(origin: Origin, dispatch: Dispatch, reason: str) -> None:
    """End the invitation that a reply to a done todo made."""
    aware = dispatch.messages.exclude(state=Message.State.QUEUED).exists()
    end_dispatch(origin, dispatch, Dispatch.State.WITHDRAWN, reason)
    if aware:
        messages.tell(dispatch, Message.Kind.ENDED)
    evidence.return_to_review(dispatch.todo)


@command
def lapse(dispatch_id: int, reason: str) -> None:
    """An invitation back to a done todo has found no answer."""
    dispatch = dispatch_numbered(dispatch_id)
    if dispatch.state == Dispatch.State.INVITED:
        way_on = evidence.return_to_review(dispatch.todo) or "Reopen the todo and run it to go on."
        withdraw(COOP, dispatch, reason)
        text = f"Your reply got no answer. {reason} {way_on}"
        event = record(COOP, "lapsed", dispatch)
        notify(event, Notification.Type.FAILURE, dispatch.todo, dispatch.session.host, text)
