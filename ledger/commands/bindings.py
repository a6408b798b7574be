"""What a worker records on its binding, and how a binding ends."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from django.conf import settings

from ledger import clock
from ledger.commands import checks, evidence, messages, order, shelves
from ledger.commands.assignments import end_dispatch, move
from ledger.commands.core import COOP, Origin, command, record, update
from ledger.commands.notifications import notify
from ledger.commands.threads import write_entry
from ledger.models import Child, Dispatch, Entry, Event, Notification, Obligation, Todo
from ledger.models.assignments import State
from ledger.queries.children import outline, parts_of, planning_of
from ledger.queries.lookups import dispatch_numbered
from ledger.wire.fields import Json
from ledger.wire.refusals import Conflict

ASKED = "It asked a question."
CHANGED_NOTHING = "It changed nothing."


class Excuses(NamedTuple):
    """A worker's reasons for what it leaves behind."""

    unpushed: str = ""
    uncommitted: str = ""

    def in_words(self) -> str:
        leads = ("Its commits are not pushed", "It left changes uncommitted")
        return "\n".join(f"{lead}: {why}" for lead, why in zip(leads, self, strict=True) if why)


NO_EXCUSES = Excuses()


def end_binding(
    origin: Origin,
    dispatch: Dispatch,
    state: Dispatch.State,
    reason: str,
    outcome: str = "",
) -> Event:
    """With an outcome the todo is done; without one it is open again."""
    event = end_dispatch(origin, dispatch, state, reason)
    Obligation.objects.filter(dispatch=dispatch).update(discharged_at=clock.now(), parked="")
    checks.abandon(dispatch, "The worker no longer has the todo.")
    evidence.expect(dispatch)
    # Completed work stays in the checkout, unless the next push would take it along unchecked.
    if outcome != Todo.Outcome.COMPLETED or (state == Dispatch.State.CLOSED and dispatch.syncs):
        shelves.expect_after_ending(dispatch)
    if dispatch.assignment:
        ending = State.DECLINED if state == Dispatch.State.RELEASED else State.RESOLVED
        move(origin, dispatch.assignment, ending, reason=reason)
    by_worker = dispatch if state == Dispatch.State.RESOLVED else None
    settle(origin, dispatch.todo, outcome, by_worker)
    return event


def settle(origin: Origin, todo: Todo, outcome: str, closed_by: Dispatch | None = None) -> None:
    update(
        todo,
        status=Todo.Status.DONE if outcome else Todo.Status.OPEN,
        outcome=outcome,
        closed_at=clock.now() if outcome else None,
        closed_by=closed_by,
    )
    record(origin, "closed" if outcome else "opened", todo)
    follow_part(todo)


def follow_part(todo: Todo) -> None:
    """Its status has changed, and so may that of a todo whose plan it is a part of."""
    for parent in Todo.objects.filter(children__todo=todo, children__kind=Child.Kind.PART):
        _follow_parts(parent)


def _follow_parts(parent: Todo) -> None:
    """It is done while they all are. With none left, it is an ordinary open todo again."""
    planner = parent.closed_by
    if not (planner and planning_of(planner)):
        return
    outcomes = dict(parts_of(parent.pk).values_list("pk", "outcome"))
    if not outcomes:
        settle(COOP, parent, outcome="")
    elif not all(outcomes.values()):
        if not parent.is_planned:
            settle(COOP, parent, "", planner)
    elif parent.is_planned:
        # So that what comes after it waits for their commits, unless that would make a cycle.
        with suppress(Conflict):
            order.link((parent.pk, part_id) for part_id in outcomes)
        evidence.supersede(parent.pk)
        settle(COOP, parent, Todo.Outcome.COMPLETED, planner)
        text = f"Done, with all its parts.\n\n{outline(parent.pk)}"
        _, event = write_entry(COOP, parent, Entry.Type.REPORT, text)
        notify(event, Notification.Type.RESULT, parent, planner.session.host, text)


def restart_obligation(dispatch: Dispatch, parked: str = "") -> None:
    Obligation.objects.filter(dispatch=dispatch, discharged_at=None).update(
        due_at=clock.after(settings.COOP.obligation_seconds), parked=parked
    )


@command
def note(origin: Origin, dispatch_id: int, text: str) -> Dispatch:
    dispatch = dispatch_numbered(dispatch_id)
    write_entry(origin, dispatch.todo, Entry.Type.NOTE, text, dispatch)
    restart_obligation(dispatch, ASKED if dispatch.question_id else "")
    return dispatch


@command
def ask(origin: Origin, dispatch_id: int, question: str, options: Sequence[str] = ()) -> Dispatch:
    dispatch = dispatch_numbered(dispatch_id)
    entry, event = write_entry(
        origin, dispatch.todo, Entry.Type.QUESTION, question, dispatch, options=options
    )
    if dispatch.holds:
        update(dispatch, question=entry)
        restart_obligation(dispatch, ASKED)
        notify(event, Notification.Type.QUESTION, dispatch.todo, dispatch.session.host, question)
    return dispatch


@command
def escalate(dispatch: Dispatch, words: str) -> None:
    """Coop asks in the worker's stead, so the worker is left in peace until there is a reply."""
    entry, event = write_entry(COOP, dispatch.todo, Entry.Type.QUESTION, words)
    update(dispatch, question=entry)
    restart_obligation(dispatch, ASKED)
    about = {"cause": Notification.Cause.BINDING, "session": dispatch.session}
    notify(
        event, Notification.Type.ESCALATION, dispatch.todo, dispatch.session.host, words, **about
    )


@command
def release(origin: Origin, dispatch_id: int, reason: str) -> Dispatch:
    dispatch = dispatch_numbered(dispatch_id)
    write_entry(origin, dispatch.todo, Entry.Type.REPORT, reason, dispatch)
    if dispatch.holds:
        event = end_binding(origin, dispatch, Dispatch.State.RELEASED, reason)
        text = f"The worker gave it back, so it is open again: {reason}"
        notify(event, Notification.Type.FAILURE, dispatch.todo, dispatch.session.host, text)
    return dispatch


def _reports(dispatch_id: int) -> list[Entry]:
    return list(Entry.objects.filter(dispatch=dispatch_id, type=Entry.Type.REPORT).order_by("id"))


@command
def keep_report(origin: Origin, dispatch_id: int, report: str) -> Dispatch:
    """A report is kept whether or not it closes the todo, and a retry does not double it."""
    dispatch = dispatch_numbered(dispatch_id)
    if all(kept.body != report for kept in _reports(dispatch_id)):
        write_entry(origin, dispatch.todo, Entry.Type.REPORT, report, dispatch)
    return dispatch


@command
def show_news(origin: Origin, dispatch: Dispatch) -> None:
    messages.mark_shown(dispatch)
    record(origin, "shown", dispatch, revision=dispatch.todo.revision)


@command
def resolve(
    origin: Origin,
    dispatch: Dispatch,
    report: str,
    excuses: Excuses = NO_EXCUSES,
    sighting: Json | None = None,
) -> None:
    _put_last(origin, dispatch, report)
    if reason := excuses.in_words():
        write_entry(origin, dispatch.todo, Entry.Type.NOTE, reason, dispatch)
    elif sighting and sighting.get("changed_nothing"):
        reason = CHANGED_NOTHING
    event = end_binding(origin, dispatch, Dispatch.State.RESOLVED, reason, Todo.Outcome.COMPLETED)
    if excuses.unpushed:
        shelves.expect_after_ending(dispatch)
    # Before the report, which may be cut.
    if (pull := dispatch.pull_request) and pull.url:
        reason = f"{reason}\nPull request: {pull.url}".lstrip()
    text = f"Done. {reason}\n\n{report}" if reason else f"Done. {report}"
    if branch := (sighting or {}).get("branch"):
        text += f"\n\nBranch: {branch}"
    notify(event, Notification.Type.RESULT, dispatch.todo, dispatch.session.host, text)


@command
def propose(origin: Origin, dispatch: Dispatch, report: str) -> None:
    """A planner's result. Its todo is open, and waits for the owner and then for the parts."""
    _put_last(origin, dispatch, report)
    end_binding(origin, dispatch, Dispatch.State.RESOLVED, reason="")
    todo, event = dispatch.todo, record(origin, "proposed", dispatch)
    text = f"This plan waits for your approval.\n\n{outline(todo.pk)}\n\n{report}"
    notify(event, Notification.Type.RESULT, todo, dispatch.session.host, text)
    _follow_parts(todo)


def _put_last(origin: Origin, dispatch: Dispatch, report: str) -> None:
    """A binding's last report is its result, so an earlier one that closes it is said again."""
    reports = _reports(dispatch.pk)
    if (kept := [each for each in reports if each.body == report]) and kept[-1] != reports[-1]:
        worker = origin._replace(actor=kept[-1].author)
        write_entry(worker, dispatch.todo, Entry.Type.REPORT, report, dispatch)
