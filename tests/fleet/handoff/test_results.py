"""A worker's calls, as a link brings them. Nothing here needs to ask the host."""

import pytest

from control.api.worker import answer_call
from ledger.commands import invitations, overrides, todos
from ledger.models import Message, Todo
from tests.support import ledger
from tests.support.ledger import OWNER, WORKER, fresh

pytestmark = pytest.mark.django_db


@pytest.fixture
def dispatch(clock, monkeypatch):
    monkeypatch.setattr("fleet.handoff.callers.link_for", lambda host: None)
    return ledger.accepted(mode="manual", launches=False)


def call(dispatch, verb, spooled=False, waited=0, **params):
    chat = {"vendor": "claude", "native_id": dispatch.session.native_id}
    return answer_call(
        "office", {"verb": verb, "params": params, "spooled": spooled, "waited": waited, **chat}
    )


def test_a_repeated_done_gives_the_first_answer(dispatch):
    first = call(dispatch, "done", report="Fixed.")
    assert (first["ok"], call(dispatch, "done", report="Fixed.", spooled=True)) == (True, first)
    assert dispatch.todo.thread.count() == 1


def test_a_done_whose_refusal_was_lost_does_not_close_over_the_reply(dispatch):
    todos.reply(OWNER, dispatch.todo_id, "Also the title.")
    assert "Also the title." in call(dispatch, "done", report="Fixed.")["text"]

    assert not call(dispatch, "done", report="Fixed.", spooled=True)["ok"]

    assert fresh(dispatch.todo).status == "taken"
    assert "Also the title." in Message.objects.get(state="queued").detail
    assert call(dispatch, "done", report="Fixed.")["ok"]
    assert [entry.type for entry in dispatch.todo.thread.order_by("id")] == ["reply", "report"]


def test_a_former_workers_late_report_changes_no_status(dispatch):
    overrides.steal(OWNER, dispatch.todo_id, "Too slow")
    successor = ledger.accepted(dispatch.todo)

    answer = call(dispatch, "done", report="Fixed after all.")

    assert "taken back" in answer["text"]
    assert (fresh(successor).holds, fresh(dispatch.todo).status) == (True, "taken")
    assert dispatch.entries.get().body == "Fixed after all."


def test_a_spooled_call_belongs_to_the_dispatch_of_its_time(dispatch, clock):
    clock.advance(60)
    overrides.close(OWNER, dispatch.todo_id, "Moot")
    later = invitations.take(WORKER, ledger.a_todo().pk, dispatch.session, None, "/x", {})

    call(dispatch, "done", report="The first is fixed.", spooled=True, waited=30)

    assert (fresh(later).holds, dispatch.entries.count()) == (True, 1)


def test_a_chat_with_two_todos_has_to_say_which(dispatch):
    other = invitations.take(WORKER, ledger.a_todo().pk, dispatch.session, None, "/x", {})
    assert f"#{dispatch.todo_id}, #{other.todo_id}" in call(dispatch, "done", report="x")["text"]
    assert "has not accepted" in call(dispatch, "note", id=ledger.a_todo().pk, text="x")["text"]
    assert call(dispatch, "done", id=other.todo_id, report="x")["ok"]
    assert (fresh(other).holds, fresh(dispatch).holds) == (False, True)


def test_a_report_that_is_not_all_text_is_kept(dispatch):
    assert call(dispatch, "done", report="a\x00b\udcff")["ok"]
    assert dispatch.entries.get().body == "a\ufffdb\ufffd"


def test_a_follow_up_is_filed_once_and_never_run(dispatch):
    for _ in range(2):
        call(dispatch, "add", title="Also the footer")
    follow_up = Todo.objects.get(title="Also the footer")
    assert (follow_up.project.name, follow_up.assignments.count()) == ("shop", 0)


def test_a_note_moves_the_obligation_and_wakes_nobody(dispatch, clock):
    due_at = dispatch.obligation.due_at
    clock.advance(600)
    call(dispatch, "note", text="Halfway")
    assert (fresh(dispatch.obligation).due_at - due_at).total_seconds() == 600
    assert not Message.objects.exists()
