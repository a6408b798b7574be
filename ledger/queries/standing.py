"""Where a todo stands, and what can be done about it. Every door shows this and derives none."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from django.db.models import Case, Exists, OuterRef, QuerySet, Value, When

from ledger.models import (
    LANDING_STATES,
    LIVE_STATES,
    PENDING_STATES,
    Assignment,
    Check,
    Dispatch,
    Landing,
    Message,
    Session,
    Todo,
)
from ledger.queries import answers, order
from ledger.queries.lookups import starting_assignments, todo_numbered
from ledger.queries.prepared import prepared
from ledger.queries.questions import is_answered
from ledger.queries.queue import waiting_among
from ledger.wire.fields import quoted
from ledger.wire.refusals import Conflict, Refused
from ledger.wire.terms import Mode

Activity = Session.Activity
# Each is the operation of that name, but `attach`: its chat can be opened. `reply` is offered where
# a worker that holds the todo would get it.
Action = Literal["run", "cancel", "reply", "attach", "stop", "handover", "steal", "close", "reopen"]
Awaits = Literal["", "a_place", "the_check", "the_push"]


class Facts(NamedTuple):
    todo: Todo
    starting: Assignment | None = None  # active, and not accepted yet
    dispatch: Dispatch | None = None  # live
    awaits: Awaits = ""  # what that dispatch's worker waits for Coop to do
    blocked_by: tuple[int, ...] = ()
    queue_entry: int | None = None  # waiting

    @property
    def session(self) -> Session | None:
        work = self.dispatch or self.starting
        return work.session if work else None


class Standing(NamedTuple):
    name: str
    label: str
    stage: str  # the board's column
    glyph: str
    tone: Literal["plain", "working", "waiting", "trouble", "done"] = "plain"
    needs_owner: bool = False  # nothing moves until he acts, so it is in the inbox
    note: str = ""  # what the label leaves unsaid
    actions: tuple[Action, ...] = ()
    mark: str = ""  # changes when the todo changes hands; see `require_as_seen`
    since: datetime = datetime.min.replace(tzinfo=UTC)

    @property
    def is_routine(self) -> bool:
        """A worker has it, or is about to, and wants nothing of you."""
        return self.stage in ("starting", "working") and self.tone in ("plain", "working")

    @property
    def is_stranded(self) -> bool:
        """A chat holds it, and no message would reach that chat."""
        return self.stage == "working" and "reply" not in self.actions

    def as_json(self) -> answers.Standing:
        return {
            "name": self.name,
            "label": self.label,
            "note": self.note or None,
            "glyph": self.glyph,
            "tone": self.tone,
            "needs_you": self.needs_owner,
            "actions": list(self.actions),
            "mark": self.mark,
        }


OPEN = Standing("open", "Open", "open", "open")
BLOCKED = Standing("blocked", "Blocked", "blocked", "blocked")
PLANNED = Standing("planned", "Planned", "blocked", "blocked", note="It closes with its parts.")
STARTING = Standing("starting", "Starting", "starting", "starting")
AWAITS_OWNER = Standing(
    "starting_needs_you", "Starting, needs you", "starting", "starting", "waiting", True
)
INVITED_BACK = Standing("invited_back", "Invited back", "starting", "starting")
WORKING = Standing("working", "Working", "working", "working", "working")
IDLE = Standing("idle", "Idle", "working", "working")
UNREAD = Standing("unknown", "Accepted, no reading", "working", "working")
ASKING = Standing("asking", "Asks you", "working", "waiting", "waiting", True)
ANSWERED = Standing("answered", "Answered, waits for a place", "working", "working")
CHECKING = Standing("checking", "Being checked", "working", "working", "working")
PUBLISHING = Standing("publishing", "Being published", "working", "working", "working")
# It may only have forgotten to report, so it is reminded before the owner is told.
ENDED_ASKING = Standing("ended_asking", "Ended on a question", "working", "waiting", "waiting")
AT_PROMPT = Standing("at_prompt", "Waiting for you", "working", "waiting", "waiting", True)
ERROR = Standing("error", "Error", "working", "trouble", "trouble", True)
EXITED = Standing("exited", "Stopped", "working", "trouble", note="A reply wakes the chat.")
STOPPING = Standing("stopping", "Stopping", "working", "trouble", "trouble")
STOPPED = Standing("stopped", "Stopped", "working", "trouble", "trouble", True)
DONE = Standing("done", "Done", "done", "done", "done")
DROPPED = Standing("dropped", "Dropped", "done", "dropped")

_BY_READING = {
    "working": WORKING,
    "idle": IDLE,
    "needs_input": ENDED_ASKING,
    "stopped": EXITED,
}


def derive(facts: Facts) -> Standing:
    return _kind(facts)._replace(actions=_actions(facts), mark=_mark(facts), since=_since(facts))


def _kind(facts: Facts) -> Standing:
    todo, dispatch, session = facts.todo, facts.dispatch, facts.session
    if dispatch and dispatch.holds:
        return _while_held(dispatch, facts.awaits)
    if todo.status == Todo.Status.DONE:
        closed = DROPPED if todo.outcome == Todo.Outcome.DROPPED else DONE
        return closed._replace(note=_invitation(dispatch)) if dispatch else closed
    if session and session.is_stuck:
        return AWAITS_OWNER._replace(note="No worker has accepted yet.")
    if facts.starting:
        return _while_starting(facts.starting)
    if dispatch:
        return INVITED_BACK._replace(note=_invitation(dispatch))
    if todo.is_planned:
        return PLANNED
    return BLOCKED if facts.blocked_by else OPEN


def _invitation(dispatch: Dispatch) -> str:
    return f"Its worker on {dispatch.session.host} is invited to take it up again, or to answer."


def _while_starting(assignment: Assignment) -> Standing:
    if assignment.session or not assignment.waits_for_owner:
        return STARTING._replace(note="No worker has accepted yet.")
    if assignment.mode == Mode.MANUAL:
        note = "Paste its brief into a chat of your choice. The first to enroll is invited."
    else:
        note = "Press Enter in the app on office. No worker has accepted yet."
    return AWAITS_OWNER._replace(note=note)


def _while_held(dispatch: Dispatch, awaits: Awaits) -> Standing:
    session = dispatch.session
    if session.stop_due_at or (session.stopped_by_owner and session.activity == Activity.WORKING):
        return STOPPING._replace(note=stopping_note(session))
    if not session.can_be_reached:
        return STOPPED._replace(note=stopped_note(session))
    if session.is_stuck:
        return ERROR if session.activity == Activity.ERROR else AT_PROMPT
    if session.activity == Activity.UNKNOWN:
        return UNREAD
    if dispatch.question_id:
        return ANSWERED if awaits == "a_place" else ASKING
    if awaits:
        return PUBLISHING if awaits == "the_push" else CHECKING
    return _BY_READING[session.activity]


def stopped_note(session: Session) -> str:
    how = "You stopped the chat" if session.stopped_by_owner else "The chat has stopped"
    if session.stopped_because:
        how = f"{session.stopped_because}, so Coop stopped the chat"
    return f"{how}, and its result is still owed. Close the todo, or hand it over."


def stopping_note(session: Session) -> str:
    if not session.host.reachable:
        return f"{session.host} is away, so the chat may run on until Coop reaches that host."
    return f"Coop is stopping the chat on {session.host}."


def _actions(facts: Facts) -> tuple[Action, ...]:
    dispatch, session = facts.dispatch, facts.session
    is_done, is_held = facts.todo.status == Todo.Status.DONE, bool(dispatch and dispatch.holds)
    is_there = bool(session and session.can_be_reached and not session.stop_due_at)
    offered: dict[Action, bool] = {
        "run": not (is_done or dispatch or facts.starting or facts.todo.is_planned),
        "cancel": bool(facts.starting),
        "reply": is_held and is_there,
        "attach": is_there,
        "handover": is_held,
        "steal": bool(dispatch and not facts.starting),
        "stop": bool(dispatch and not facts.starting and dispatch.session.can_be_stopped),
        "close": not is_done,
        "reopen": is_done,
    }
    return tuple(action for action, applies in offered.items() if applies)


def _mark(facts: Facts) -> str:
    """A new reading leaves it alone: the same chat has the same todo."""
    todo, dispatch = facts.todo, facts.dispatch
    if facts.starting:
        state = f"a{facts.starting.pk}"
    elif dispatch:
        state = f"{'d' if dispatch.holds else 'i'}{dispatch.pk}"
    elif todo.is_planned:
        state = f"p{todo.closed_by_id}"
    elif todo.closed_at:
        state = f"c{todo.closed_at.timestamp() * 1000:.0f}"
    else:
        state = f"q{facts.queue_entry}" if facts.queue_entry else "open"
    return f"{todo.pk}:{state}"


def _since(facts: Facts) -> datetime:
    if facts.dispatch and facts.dispatch.holds:
        return facts.dispatch.session.stop_due_at or facts.dispatch.session.activity_since
    if facts.starting:
        return facts.starting.created_at
    return facts.todo.closed_at or facts.todo.created_at


def facts_of(todos: Iterable[Todo]) -> dict[int, Facts]:
    """Five queries at most, for any number of todos."""
    by_id = {todo.pk: todo for todo in todos}
    open_ids = [todo.pk for todo in by_id.values() if todo.status == Todo.Status.OPEN]
    dispatches = {dispatch.todo_id: dispatch for dispatch in _live_among(list(by_id))}
    starting = {assignment.todo_id: assignment for assignment in _starting_among(open_ids)}
    entries, blockers = dict(waiting_among(open_ids)), order.blockers(open_ids)
    awaits = dict(_awaited([each.pk for each in dispatches.values()]))
    return {
        todo_id: Facts(
            todo,
            starting.get(todo_id),
            dispatches.get(todo_id),
            awaits.get(todo_id, ""),
            tuple(blockers.get(todo_id, ())),
            entries.get(todo_id),
        )
        for todo_id, todo in by_id.items()
    }


@prepared
def _live_among(todo_ids: list[int]) -> QuerySet[Dispatch]:
    live = Dispatch.objects.filter(todo__in=todo_ids, state__in=LIVE_STATES)
    return live.select_related("session__host")


@prepared
def _starting_among(todo_ids: list[int]) -> QuerySet[Assignment]:
    return starting_assignments().filter(todo__in=todo_ids).select_related("host", "session__host")


@prepared
def _awaited(dispatch_ids: list[int]) -> QuerySet[Dispatch, tuple[int, Any]]:
    checks = Check.objects.filter(dispatch=OuterRef("pk"), state=Check.State.RUNNING)
    landings = Landing.objects.filter(dispatch=OuterRef("pk"), state__in=LANDING_STATES)
    awaits = Case(
        When(is_answered("question"), then=Value("a_place")),  # the reply has not left yet
        When(Exists(checks), then=Value("the_check")),
        When(Exists(landings), then=Value("the_push")),
        default=Value(""),
    )
    return Dispatch.objects.filter(pk__in=dispatch_ids).values_list("todo", awaits)


def standing_of(todo: Todo) -> Standing:
    return derive(facts_of([todo])[todo.pk])


def require_as_seen(seen: str) -> None:
    """Refuse a form or a button whose todos have changed hands since it was drawn.

    `seen` holds the mark of each todo, with spaces between.
    """
    marks = {todo_of_mark(mark): mark for mark in seen.split()}
    found = Todo.objects.defer("body", "search_text").in_bulk(marks)
    for todo_id, facts in facts_of(found.get(n) or todo_numbered(n) for n in marks).items():
        if (now := derive(facts)).mark != marks[todo_id]:
            chat = f" ({facts.session})" if facts.session else ""
            raise Conflict(
                f"#{todo_id} has moved on since you looked, so nothing was changed. "
                f"It now reads: {now.label}{chat}. Look again."
            )


def todo_of_mark(mark: str) -> int:
    number, _, state = mark.partition(":")
    if not (number.isdecimal() and len(number) < 10 and state):
        raise Refused(f"seen must be the mark of a todo's standing, not {quoted(mark)}.")
    return int(number)


class FormerChat(NamedTuple):
    """A chat that no longer has a todo. With a note, it may be at work on it all the same."""

    session: Session
    note: str
    can_be_stopped: bool

    @property
    def warning(self) -> str:
        return f"An earlier chat, {self.session}, may still be at work on it. {self.note}"


def former_chats(todo_id: int, only_with_notes: bool = False) -> list[FormerChat]:
    """Newest first."""
    rows = [
        (pk, unaware, worked and not busy)
        for pk, stop_due_at, unaware, busy, worked in _former_sessions(todo_id)
        if stop_due_at or unaware or not only_with_notes
    ]
    if not rows:
        return []
    sessions = Session.objects.select_related("host").in_bulk(row[0] for row in rows)
    return [
        FormerChat(chat := sessions[pk], _former_note(chat, unaware), free and chat.can_be_stopped)
        for pk, unaware, free in rows
    ]


@prepared
def _former_sessions(todo_id: int) -> QuerySet[Session, tuple[Any, ...]]:
    had = Dispatch.objects.filter(todo=todo_id).values_list("session")
    offered = Assignment.objects.filter(todo=todo_id).values_list("session")
    live = Dispatch.objects.filter(session=OuterRef("pk"), ended_at=None)
    worked = Dispatch.objects.filter(session=OuterRef("pk"), todo=todo_id).exclude(accepted_at=None)
    unheard = Message.objects.filter(
        session=OuterRef("pk"), todo=todo_id, kind=Message.Kind.ENDED, state__in=PENDING_STATES
    )
    sessions = (
        Session.objects.filter(pk__in=had.union(offered))
        .exclude(Exists(live.filter(todo=todo_id)))
        .exclude(Exists(starting_assignments().filter(session=OuterRef("pk"), todo=todo_id)))
        .annotate(unaware=Exists(unheard), busy=Exists(live), worked=Exists(worked))
    )
    return sessions.order_by("-id").values_list("pk", "stop_due_at", "unaware", "busy", "worked")


def _former_note(session: Session, unaware: bool) -> str:
    if session.stop_due_at:
        return stopping_note(session)
    return "It has not yet heard that it no longer has this todo." if unaware else ""
