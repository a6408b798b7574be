import pytest

from ledger.commands import bindings, checks, todos
from ledger.models import Message
from tests.support.ledger import OWNER, WORKER, enrolling, fresh, invited, resolved
from tests.support.supervision import (
    HOUR,
    MINUTE,
    idle,
    inbox_types,
    prompting,
    prompts,
    reads,
    told,
    types_told,
    working,
)


def test_an_idle_worker_is_reminded_after_a_minute_and_twice_at_most(office, dispatch):
    reads(dispatch, idle())
    office.passes(59)
    assert (prompts(), office.beat()) == ([], 1)
    office.passes(1)
    [reminder] = prompts()
    assert f"/bin/todo done {dispatch.todo_id} 'REPORT'" in reminder
    office.passes(59)
    assert len(prompts()) == 1
    office.passes(10 * MINUTE)
    assert (len(prompts()), told()) == (2, [])


def test_one_that_ignores_them_is_escalated_once_and_the_result_stays_owed(office, dispatch):
    reads(dispatch, idle("All good."))
    office.passes(3 * MINUTE)
    office.passes(5 * HOUR, step=HOUR / 2)
    [escalation] = told()
    assert escalation.type == "escalation"
    assert "Its last words: All good." in escalation.text
    assert fresh(dispatch).holds
    assert fresh(dispatch.obligation).due_at > office.clock.now


def test_the_chief_lets_reminders_run_their_course(office, dispatch):
    reads(dispatch, working())
    office.passes(30 * MINUTE - 1, step=HOUR)
    reads(dispatch, idle())
    office.passes(2 * MINUTE + 30, step=30)
    assert (len(prompts()), told()) == (2, [])
    office.passes(2 * MINUTE)
    assert types_told() == ["escalation"]


def test_a_worker_that_notes_in_every_turn_never_wakes_itself(office, dispatch):
    for turn in range(8):
        bindings.note(WORKER, dispatch.pk, f"Turn {turn}")
        reads(dispatch, idle(f"Turn {turn}", moved_at=turn))
        office.passes(MINUTE)
    assert Message.objects.count() == 2


def test_a_reply_starts_the_count_afresh_and_gives_the_chat_a_minute(office, dispatch):
    reads(dispatch, idle())
    office.passes(5 * MINUTE)
    todos.reply(OWNER, dispatch.todo_id, "Go on.")
    office.passes(59, step=20)
    assert len(prompts()) == 2
    office.passes(5 * MINUTE)
    assert len(prompts()) == 4


def test_none_while_the_spool_may_hold_the_result(office, dispatch):
    reads(dispatch, idle())
    office.spool_collected = False
    office.passes(HOUR, step=HOUR)
    assert (prompts(), told()) == ([], [])
    office.spool_collected = True
    office.beat()
    assert (len(prompts()), told()) == (1, [])


def test_none_while_a_message_is_pending_but_a_stuck_one_does_not_hide_the_chat(office, dispatch):
    reads(dispatch, idle())
    office.delivers = False
    todos.reply(OWNER, dispatch.todo_id, "Go on.")
    office.passes(29 * MINUTE, step=HOUR)
    assert (prompts(), told()) == ([], [])
    office.passes(2 * MINUTE)
    assert (prompts(), types_told()) == ([], ["escalation"])


def test_a_turn_that_ended_beside_a_job_is_reminded_only_when_its_result_is_due(office, dispatch):
    session = reads(dispatch, idle("Shall I wait?", background="npm run dev"))
    assert session.activity == "working"
    assert session.activity_waiting.endswith("this still runs: npm run dev")
    office.passes(29 * MINUTE, step=15 * MINUTE)
    assert (prompts(), told(), inbox_types()) == ([], [], [])
    office.passes(2 * MINUTE)
    assert (len(prompts()), told()) == (1, [])
    office.passes(5 * HOUR, step=15 * MINUTE)
    [escalation] = told()
    assert len(prompts()) == 2
    assert "npm run dev" in escalation.text


def test_a_question_in_plain_words_is_reminded_before_the_owner_is_told(office, dispatch):
    assert reads(dispatch, idle("Blue or green?")).activity == "needs_input"
    office.passes(2 * MINUTE)
    assert (len(prompts()), told(), inbox_types()) == (2, [], [])
    office.passes(MINUTE)
    [notice] = told()
    assert notice.text.startswith("The worker asks: Blue or green?")
    assert inbox_types() == ["waiting"]


@pytest.mark.parametrize("ending", ["I have asked.", "Blue or green?"])
def test_an_open_question_excuses_the_worker_until_it_is_answered(office, dispatch, ending):
    bindings.ask(WORKER, dispatch.pk, "Blue or green?")
    reads(dispatch, idle(ending))
    office.passes(3 * HOUR, step=HOUR / 2)
    assert (prompts(), types_told(), inbox_types()) == ([], ["question"], ["question"])
    assert fresh(dispatch.obligation).parked == bindings.ASKED
    todos.reply(OWNER, dispatch.todo_id, "Blue.")
    assert inbox_types() == []
    office.passes(2 * MINUTE)
    assert len(prompts()) == 1


def test_a_worker_rests_in_peace_while_its_result_is_checked(office, dispatch):
    bindings.keep_report(WORKER, dispatch.pk, "Fixed.")
    checks.attempt(WORKER, dispatch, office.clock.now, "Fixed.", ("", ""), {})
    reads(dispatch, idle())
    office.passes(HOUR, step=HOUR / 2)
    assert (prompts(), told()) == ([], [])
    assert fresh(dispatch.obligation).parked == "Its result is being checked."


def test_a_chat_that_has_not_enrolled_gets_its_set_up_prompt_once_more(office):
    assignment = enrolling()
    reads(assignment, idle("Coop is down."))
    office.passes(5 * MINUTE)
    assert [message.kind for message in assignment.messages.all()] == ["set_up"]
    assert told() == []


def test_an_invited_chat_is_reminded_once(office):
    dispatch = invited()
    reads(dispatch, idle("Coop is down."))
    office.passes(5 * MINUTE)
    [reminder] = prompts()
    assert f"accept {dispatch.token}" in reminder


def test_a_prompt_before_acceptance_is_noticed_like_any_other(office):
    assignment = enrolling()
    reads(assignment, prompting("todo enroll"))
    assert inbox_types() == ["waiting"]
    office.passes(5 * MINUTE)
    assert (types_told(), inbox_types()) == (["waiting"], ["waiting"])


def test_a_reply_to_a_done_todo_that_gets_only_plain_words_is_reported(office):
    dispatch = resolved()
    todos.reply(OWNER, dispatch.todo_id, "Why that way?")
    reads(dispatch, idle("It was shorter."))
    office.passes(6 * MINUTE)
    [notice] = told("waiting")
    assert "Its last words: It was shorter." in notice.text
