"""Every state of a todo against every command."""

import pytest
from django.db import IntegrityError, transaction

from ledger.commands import assignments, bindings, invitations, overrides, todos
from ledger.invariants import violations
from ledger.models import Assignment, Dispatch, Event, Obligation, Todo
from ledger.wire.refusals import Refused
from tests.support import ledger
from tests.support.ledger import OWNER, WORKER, a_plan, a_todo, fresh

pytestmark = pytest.mark.django_db


def invited_back(todo):
    ledger.resolved(todo)
    todos.reply(OWNER, todo.pk, "One more thing")


STATES = {
    "open": lambda todo: None,
    "prepared": ledger.prepared,
    "awaiting": ledger.awaiting,
    "enrolling": ledger.enrolling,
    "invited": ledger.invited,
    "accepted": ledger.accepted,
    "resolved": ledger.resolved,
    "invited_back": invited_back,
}


def newest(rows):
    return rows.order_by("id").last()


def on_assignment(command, *arguments):
    return lambda todo: command(getattr(newest(todo.assignments), "pk", 999), *arguments)


def on_dispatch(command, *arguments):
    def act(todo):
        dispatch = newest(todo.dispatches) or Dispatch(token="none", session_id=0)
        command(WORKER, dispatch.token, dispatch.session_id, *arguments)

    return act


COMMANDS = {
    "run": lambda todo: assignments.prepare(OWNER, todo.pk, a_plan()),
    "begin": on_assignment(assignments.begin),
    "fail": on_assignment(assignments.fail, "No.", Assignment.State.AWAITING_SESSION),
    "expire": on_assignment(assignments.expire, "Late."),
    "cancel": on_assignment(lambda pk: assignments.cancel(OWNER, pk)),
    "accept": on_dispatch(invitations.accept, {}),
    "decline": on_dispatch(invitations.decline, "No."),
    "steal": lambda todo: overrides.steal(OWNER, todo.pk, "Mine."),
    "close": lambda todo: overrides.close(OWNER, todo.pk, "Enough."),
    "reopen": lambda todo: overrides.reopen(OWNER, todo.pk),
    "stop": lambda todo: overrides.stop(OWNER, todo.pk),
    "handover": lambda todo: overrides.hand_over(OWNER, todo.pk, a_plan(), "", "Elsewhere."),
}

# The todo's status and its newest assignment's state afterwards. "." is a refusal.
OUTCOMES = """
             run           begin                 fail        expire       cancel
open         open/prepared .                     .           .            .
prepared     .             open/awaiting_session open/prepared open/prepared open/cancelled
awaiting     .             open/awaiting_session open/failed open/expired open/cancelled
enrolling    .             open/enrolling        open/enrolling open/expired open/cancelled
invited      .             open/dispatched       open/dispatched open/expired open/cancelled
accepted     .             taken/dispatched      taken/dispatched taken/dispatched .
resolved     .             done/resolved         done/resolved done/resolved .
invited_back .             done/resolved         done/resolved done/resolved .

             accept           decline       steal          close
open         .                .             .              done/None
prepared     .                .             open/cancelled done/cancelled
awaiting     .                .             open/cancelled done/cancelled
enrolling    .                .             open/cancelled done/cancelled
invited      taken/dispatched open/declined open/cancelled done/cancelled
accepted     taken/dispatched .             open/resolved  done/resolved
resolved     done/resolved    done/resolved .              .
invited_back taken/resolved   done/resolved done/resolved  done/resolved

             reopen        stop             handover
open         .             .                .
prepared     .             open/cancelled   .
awaiting     .             open/cancelled   .
enrolling    .             open/cancelled   .
invited      .             open/cancelled   .
accepted     .             taken/dispatched open/prepared
resolved     open/resolved done/resolved    .
invited_back open/resolved done/resolved    .
"""


def cases():
    for block in OUTCOMES.strip().split("\n\n"):
        commands, *rows = (line.split() for line in block.splitlines())
        for state, *outcomes in rows:
            yield from ((state, *pair) for pair in zip(commands, outcomes, strict=True))


def test_the_table_is_whole():
    assert {(s, c) for s, c, _ in cases()} == {(s, c) for s in STATES for c in COMMANDS}


@pytest.mark.parametrize(("state", "command", "outcome"), list(cases()))
def test_outcome(state, command, outcome):
    a_plan()
    STATES[state](todo := a_todo())
    events = Event.objects.count()
    if outcome == ".":
        with pytest.raises(Refused):
            COMMANDS[command](todo)
        assert Event.objects.count() == events
    else:
        COMMANDS[command](todo)
        assignment = newest(todo.assignments)
        assert f"{fresh(todo).status}/{assignment and assignment.state}" == outcome


def copy_of(row, **changes):
    row.pk, row._state.adding = None, True
    for name, value in changes.items():
        setattr(row, name, value)
    return row


def test_the_database_itself_refuses_bad_states():
    dispatch = ledger.accepted()
    for bad in (
        copy_of(fresh(dispatch.assignment), marker="another"),
        copy_of(fresh(dispatch), token="another", assignment=None),
        copy_of(fresh(dispatch.obligation)),
        copy_of(fresh(dispatch.todo), status="done"),
    ):
        with pytest.raises(IntegrityError), transaction.atomic():
            bad.save()


def test_a_live_dispatch_stops_a_run_even_when_the_todo_is_open():
    invited_back(todo := a_todo())
    overrides.reopen(OWNER, todo.pk)
    with pytest.raises(Refused, match="invitation pending"):
        ledger.prepared(todo)


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda: Todo.objects.update(status="open"), "holds a todo that is not taken"),
        (lambda: Obligation.objects.all().delete(), "owes no result"),
        (lambda: Assignment.objects.update(accepted_at=None), "disagrees with its dispatch"),
        (lambda: Dispatch.objects.update(state="invited", accepted_at=None), "no chat holds it"),
    ],
)
def test_the_checker_finds_damage(damage, complaint):
    ledger.accepted()
    with transaction.atomic():
        damage()
        assert any(complaint in violation for violation in violations())
        transaction.set_rollback(True)


def test_a_chat_that_turns_up_after_the_end_is_stopped_and_gets_no_work():
    assignment = ledger.awaiting()
    assignments.cancel(OWNER, assignment.pk)
    assert fresh(assignment).searching

    session = assignments.found(assignment.pk, "late", "/home/dad/shop")

    assert (bool(session.stop_due_at), fresh(assignment).searching) == (True, False)
    assert invitations.enroll(WORKER, assignment.pk) is None


def test_accepting_after_a_reply_gives_a_fresh_invitation_first():
    dispatch = ledger.invited()
    _, message = todos.reply(OWNER, dispatch.todo_id, "Wait")

    answers = [
        invitations.accept(WORKER, dispatch.token, dispatch.session_id, {}) for _ in range(3)
    ]

    assert message is None
    assert [answer.state for answer in answers] == ["invited", "accepted", "accepted"]
    assert Obligation.objects.count() == 1


def test_one_chat_releases_and_another_takes_at_once():
    dispatch = ledger.accepted()
    other = ledger.resolved(launches=False, mode="manual").session
    bindings.release(WORKER, dispatch.pk, "Not mine.")
    assert invitations.take(WORKER, dispatch.todo_id, other, None, "/x", {}).holds
