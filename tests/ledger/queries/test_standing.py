import random

import pytest

from activity.notify import inbox
from ledger import clock
from ledger.commands import (
    assignments,
    bindings,
    checks,
    landings,
    overrides,
    places,
    sessions,
    standbys,
    todos,
)
from ledger.commands.core import command
from ledger.models import Check, Dispatch, Landing, Todo
from ledger.queries.standing import facts_of, former_chats, require_as_seen, standing_of
from ledger.wire.refusals import Conflict, Refused
from tests.support import ledger
from tests.support.ledger import OWNER, WORKER, fresh
from tests.support.supervision import STOPPED, UNKNOWN, failing, idle, prompting, reads, working

pytestmark = pytest.mark.django_db


def stands(work):
    return standing_of(fresh(work.todo))


def asking(*questions, **plan):
    dispatch = ledger.accepted(**plan)
    for question in questions or ["Red?"]:
        bindings.ask(WORKER, dispatch.pk, question)
    reads(dispatch, idle())
    return dispatch


def needs():
    return [(item.type, item.text.partition(",")[0]) for item in inbox.items()]


@pytest.mark.parametrize(
    ("snapshot", "alone", "with_a_question"),
    [
        (working(), "working", "asking"),
        (idle(), "idle", "asking"),
        (idle("Which one?"), "ended_asking", "asking"),
        (prompting(), "at_prompt", "at_prompt"),
        (failing(), "error", "error"),
        (STOPPED, "exited", "asking"),
        (UNKNOWN, "unknown", "unknown"),
    ],
)
def test_a_held_todo_stands_by_its_reading_and_its_question(snapshot, alone, with_a_question):
    dispatch = ledger.accepted()
    reads(dispatch, snapshot)
    assert stands(dispatch).name == alone
    bindings.ask(WORKER, dispatch.pk, "Red?")
    assert stands(dispatch).name == with_a_question


def test_a_result_stands_as_being_published_or_checked_until_that_ends():
    dispatch = bindings.keep_report(WORKER, ledger.accepted().pk, "Done.")
    reads(dispatch, idle())
    places.set_check(OWNER, "shop", "make test", None)
    dispatch = Dispatch.objects.get()
    landing = landings.attempt(WORKER, dispatch, clock.now(), "Done.")
    assert stands(dispatch).label == "Being published"
    check = checks.attempt(WORKER, dispatch, clock.now(), "Done.", bindings.NO_EXCUSES, {})
    assert (stands(dispatch).label, needs()) == ("Being checked", [])
    command(checks.end)(check, Check.State.FAILED, "It exited with status 1.", "")
    command(landings.end)(landing, Landing.State.FAILED, "The check did not pass.")
    assert stands(dispatch).label == "Idle"


def test_a_worker_that_asked_and_was_stopped_no_longer_asks():
    dispatch = asking()
    overrides.stop(OWNER, dispatch.todo_id)
    assert (stands(dispatch).label, needs()) == ("Stopping", [])

    sessions.mark_stopped(dispatch.session_id, "")
    stopped = stands(dispatch)
    assert (stopped.label, stopped.actions) == ("Stopped", ("handover", "steal", "close"))
    assert needs() == [("escalation", "You stopped the chat")]

    sessions.mark_present(dispatch.session_id)
    assert (stands(dispatch).label, needs()) == ("Asks you", [("question", "Red?")])


def test_a_worker_that_asked_and_is_gone_no_longer_asks():
    dispatch = asking()
    sessions.mark_gone(dispatch.session_id)
    assert (stands(dispatch).label, needs()) == (
        "Stopped",
        [("escalation", "The chat has stopped")],
    )


def test_a_chat_that_outlives_its_stop_is_not_called_stopped():
    dispatch = ledger.accepted()
    reads(dispatch, working())
    overrides.stop(OWNER, dispatch.todo_id)
    sessions.mark_stopped(dispatch.session_id, "Coop could not stop it.")
    assert stands(dispatch).name == "stopping"
    assert "stop" in stands(dispatch).actions


def test_an_answered_worker_that_waits_for_a_place_asks_nothing():
    dispatch = asking()
    standbys.stand_by(Dispatch.objects.all())
    todos.reply(OWNER, dispatch.todo_id, "Yes.")
    assert (stands(dispatch).name, needs()) == ("answered", [])


def test_a_reply_to_one_question_leaves_the_other_open():
    dispatch = asking("Red?", "Large?", "Round?")
    red, _, round_ = (item.question_id for item in inbox.items())
    for question in (round_, red):
        todos.reply(OWNER, dispatch.todo_id, "Yes.", question)
    assert (stands(dispatch).name, needs()) == ("asking", [("question", "Large?")])
    todos.reply(OWNER, dispatch.todo_id, "No, blue.", red)
    assert needs() == [("question", "Large?")]

    todos.reply(OWNER, dispatch.todo_id, "Yes to all.")
    assert (stands(dispatch).name, needs()) == ("idle", [])

    overrides.steal(OWNER, dispatch.todo_id, "Mine.")
    ledger.accepted(dispatch.todo)
    with pytest.raises(Conflict, match="no longer has"):
        todos.reply(OWNER, dispatch.todo_id, "Green.", red)


def test_a_start_that_waits_for_the_owner_is_in_the_inbox():
    assignment = ledger.awaiting(mode="manual", launches=False)
    [item] = inbox.items()
    assert (stands(assignment).label, item.todo) == ("Starting, needs you", assignment.todo)
    assert item.text.startswith("Paste its brief")


@pytest.mark.parametrize("take_back", [overrides.steal, overrides.close])
def test_a_chat_that_loses_its_todo_at_a_prompt_is_stopped(take_back):
    dispatch = ledger.accepted()
    reads(dispatch, prompting())
    take_back(OWNER, dispatch.todo_id, "Mine.")
    assert fresh(dispatch.session).stop_due_at


def test_an_earlier_chat_is_shown_until_it_has_heard_and_can_be_stopped_by_name():
    first = ledger.accepted()
    overrides.steal(OWNER, first.todo_id, "Mine.")
    second = ledger.accepted(first.todo)
    [chat] = former_chats(first.todo_id)
    assert (chat.session, chat.can_be_stopped) == (first.session, True)
    assert "not yet heard" in chat.note

    overrides.stop(OWNER, first.todo_id, first.session_id)
    assert fresh(first.session).stop_due_at
    assert not fresh(second.session).stop_due_at
    sessions.mark_stopped(first.session_id, "")
    assert former_chats(first.todo_id) == [(first.session, "", False)]


def test_a_handover_with_a_host_away():
    mini = ledger.a_host("mini")
    here, there = ledger.accepted(), ledger.accepted(host="mini")
    places.observe_host(mini.pk, reachable=False)
    with pytest.raises(Conflict, match=r"mini is away, so .* stays with its present worker"):
        overrides.hand_over(OWNER, here.todo_id, ledger.a_plan("mini"), "", "Move.")
    assert fresh(here).holds
    assert not fresh(here.session).stop_due_at

    overrides.hand_over(OWNER, there.todo_id, ledger.a_plan(), "", "Move.")
    assert "mini is away, so the chat may run on" in former_chats(there.todo_id)[0].note


def test_a_mark_holds_until_the_todo_changes_hands(clock):
    todo = ledger.a_todo()
    marks = [standing_of(todo).mark]
    for step in (
        lambda: ledger.prepared(todo),
        lambda: (overrides.steal(OWNER, todo.pk, "No."), ledger.accepted(todo)),
        lambda: (overrides.steal(OWNER, todo.pk, "No."), ledger.accepted(todo)),
        lambda: overrides.close(OWNER, todo.pk, "Done."),
        lambda: (overrides.reopen(OWNER, todo.pk), ledger.resolved(todo)),
        lambda: todos.reply(OWNER, todo.pk, "Once more."),
    ):
        clock.advance(1)
        step()
        for mark in marks:
            with pytest.raises(Conflict, match="has moved on"):
                require_as_seen(mark)
        marks.append(standing_of(fresh(todo)).mark)
        for dispatch in todo.dispatches.filter(ended_at=None):
            reads(dispatch, working())
        require_as_seen(marks[-1])
    with pytest.raises(Refused, match="must be the mark"):
        require_as_seen("seven")


def test_any_number_of_todos_takes_five_queries(django_assert_num_queries):
    for _ in range(3):
        ledger.a_todo(), ledger.enrolling(), asking(), ledger.resolved()
    every = list(Todo.objects.all())
    with django_assert_num_queries(5):
        assert {f.session.host.name for f in facts_of(every).values() if f.session} == {"office"}


@pytest.mark.parametrize("seed", range(4))
def test_what_is_offered_works_and_what_needs_the_owner_is_in_the_inbox(seed):
    chance, todo = random.Random(seed), ledger.a_todo()
    starts = [ledger.accepted] * 3 + [ledger.invited, ledger.enrolling, ledger.resolved]
    starts.append(lambda todo: ledger.awaiting(todo, mode="manual", launches=False))
    offered = {
        "run": lambda: chance.choice(starts)(todo),
        "cancel": lambda: assignments.cancel(OWNER, todo.assignments.latest("id").pk),
        "reply": lambda: todos.reply(OWNER, todo.pk, "Go on.")[1].pk,
        "attach": lambda: None,
        "stop": lambda: overrides.stop(OWNER, todo.pk),
        "handover": lambda: overrides.hand_over(OWNER, todo.pk, ledger.a_plan(), "", "Move."),
        "steal": lambda: overrides.steal(OWNER, todo.pk, "Mine."),
        "close": lambda: overrides.close(OWNER, todo.pk, "Enough."),
        "reopen": lambda: overrides.reopen(OWNER, todo.pk),
    }
    snapshots = [working(), idle(), idle("Red?"), prompting(), failing(), STOPPED, UNKNOWN]
    happenings = [
        *[lambda work: reads(work, chance.choice(snapshots))] * 3,
        lambda work: isinstance(work, Dispatch) and bindings.ask(WORKER, work.pk, "Red?"),
        lambda work: sessions.mark_stopped(work.session_id, ""),
        lambda work: sessions.mark_gone(work.session_id),
    ]
    for _ in range(60):
        facts = facts_of([fresh(todo)])[todo.pk]
        if facts.session and chance.random() < 0.6:
            chance.choice(happenings)(facts.dispatch or facts.starting)
        else:
            offered[chance.choice(standing_of(fresh(todo)).actions)]()
        standing = standing_of(fresh(todo))
        if standing.needs_owner:
            assert any(item.type in inbox.BLOCKING for item in inbox.items()), standing
