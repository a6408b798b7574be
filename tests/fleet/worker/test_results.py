"""A worker's calls, as a link brings them. Nothing here needs to ask the host."""

from unittest.mock import Mock

import pytest

from activity.notify import inbox
from control.operations.review import evidence_of
from fleet.links.shapes import HostAway, Uncertain
from fleet.vendors import vendor_named
from fleet.worker.objections import Ruling
from fleet.worker.verbs import answer_call
from ledger import clock as ledger_clock
from ledger.commands import invitations, messages, overrides, todos
from ledger.models import Message, Todo
from tests.support import ledger
from tests.support.ledger import OWNER, WORKER, fresh

pytestmark = pytest.mark.django_db


@pytest.fixture
def read_at(monkeypatch):
    """When the chat read each message, by its id, as its transcript would say."""
    times = {}
    monkeypatch.setattr(
        vendor_named("claude"), "had_read", lambda link, chat, uid, at: times[uid] <= at
    )
    return times


def read(message, read_at):
    messages.mark_delivered(message.pk)
    read_at[str(message.uid)] = ledger_clock.now().timestamp()


@pytest.fixture
def dispatch(clock, monkeypatch):
    monkeypatch.setattr("fleet.worker.callers.link_for", lambda host: None)
    monkeypatch.setattr("fleet.worker.objections.rule", lambda *_: Ruling())
    return ledger.accepted(mode="manual", launches=False)


def call(dispatch, verb, spooled=False, waited=0, **params):
    chat = {"vendor": "claude", "native_id": dispatch.session.native_id}
    times = {"waited": waited, "made_at": ledger_clock.now().timestamp() - waited}
    return answer_call(
        "office", {"verb": verb, "params": params, "spooled": spooled, **times, **chat}
    )


def test_a_repeated_done_gives_the_first_answer(dispatch):
    first = call(dispatch, "done", report="Fixed.")
    assert (first["ok"], call(dispatch, "done", report="Fixed.", spooled=True)) == (True, first)
    assert dispatch.todo.thread.count() == 1


def test_a_done_whose_refusal_was_lost_does_not_close_over_the_reply(dispatch, read_at):
    todos.reply(OWNER, dispatch.todo_id, "Also the title.")
    assert "Also the title." in call(dispatch, "done", report="Fixed.")["text"]

    assert not call(dispatch, "done", report="Fixed.", spooled=True)["ok"]

    assert fresh(dispatch.todo).status == "taken"
    reply, prompt = Message.objects.filter(state="queued").order_by("id")
    assert (reply.entry.delivered_at, "stays yours" in prompt.detail) == (None, True)
    read(reply, read_at)
    assert call(dispatch, "done", report="Fixed.")["ok"]
    assert [entry.type for entry in dispatch.todo.thread.order_by("id")] == ["reply", "report"]


@pytest.mark.parametrize("spooled", [False, True])
@pytest.mark.parametrize(("look", "cut"), [("receipt", HostAway), ("had_read", Uncertain)])
def test_a_done_is_not_judged_on_a_transcript_that_the_link_did_not_bring(
    dispatch, read_at, monkeypatch, spooled, look, cut
):
    _, reply = todos.reply(OWNER, dispatch.todo_id, "Also the title.")
    messages.claim_for_sending(reply)
    read_at[str(reply.uid)] = ledger_clock.now().timestamp()
    monkeypatch.setattr(vendor_named("claude"), "receipt", lambda link, chat, uid: "delivered")
    with monkeypatch.context() as while_cut:
        while_cut.setattr(vendor_named("claude"), look, Mock(side_effect=cut))
        with pytest.raises(cut):
            call(dispatch, "done", report="Fixed.", spooled=spooled)

    assert call(dispatch, "done", report="Fixed.", spooled=True)["ok"]
    assert not Message.objects.filter(kind="prompt").exists()


def test_the_answer_to_a_spooled_done_shows_nobody_anything(dispatch):
    entry, _ = todos.reply(OWNER, dispatch.todo_id, "Also the title.")
    call(dispatch, "done", report="Fixed.", spooled=True)
    assert fresh(entry).delivered_at is None

    answer = call(dispatch, "done", report="Fixed, and tested.")

    assert (answer["ok"], "Also the title." in answer["text"]) == (False, True)


@pytest.mark.parametrize("spooled", [False, True])
@pytest.mark.parametrize(("waited", "closes"), [(100, True), (300, False)])
def test_a_done_closes_only_over_replies_that_were_read_before_it(
    dispatch, clock, read_at, spooled, waited, closes
):
    sent = [todos.reply(OWNER, dispatch.todo_id, words)[1] for words in ("First.", "Second.")]
    for message in sent:
        messages.claim_for_sending(message)
    for message in sent:
        read(message, read_at)
        clock.advance(200)

    answer = call(dispatch, "done", report="Fixed.", spooled=spooled, waited=waited)

    assert (answer["ok"], fresh(dispatch).holds) == (closes, not closes)
    assert "First." not in answer["text"]
    assert ("Second." in answer["text"]) == (not closes and not spooled)
    assert call(dispatch, "done", report="Fixed.")["ok"]


@pytest.mark.parametrize(
    ("verb", "words"), [("done", "report"), ("ask", "question"), ("note", "text")]
)
def test_a_chat_that_is_invited_back_is_told_to_answer_that_first(dispatch, verb, words):
    call(dispatch, "done", report="Fixed.")
    invitation = todos.reply(OWNER, dispatch.todo_id, "Also the title.")[1].dispatch

    answer = call(dispatch, verb, **{words: "Fixed."})

    assert (answer["ok"], f"accept {invitation.token}" in answer["text"]) == (False, True)


def test_a_done_that_is_quicker_than_the_transcript_still_closes(dispatch, read_at, monkeypatch):
    _, message = todos.reply(OWNER, dispatch.todo_id, "Please report.")
    messages.claim_for_sending(message)
    read_at[str(message.uid)] = 0
    looks = iter(["held", "delivered"])
    monkeypatch.setattr(vendor_named("claude"), "receipt", lambda *_: next(looks))
    monkeypatch.setattr("fleet.worker.receipts.TRANSCRIPT_LAG_SECONDS", 60)

    assert call(dispatch, "done", report="Fixed.")["ok"]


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


def test_an_answered_question_is_not_replayed_as_still_open(dispatch):
    first = call(dispatch, "ask", question="Go on?")
    assert call(dispatch, "ask", question="Go on?") == first
    todos.reply(OWNER, dispatch.todo_id, "yes")
    assert "got a reply" in call(dispatch, "ask", question="Go on?")["text"]


def test_the_report_that_closes_is_the_result_even_if_another_came_between(dispatch):
    for report in ("A", "B"):
        todos.reply(OWNER, dispatch.todo_id, f"Not yet, {report}.")
        assert not call(dispatch, "done", report=report)["ok"]

    for retried in ("A", "A", "B"):
        assert call(dispatch, "done", report=retried)["ok"]

    [result] = evidence_of(dispatch.todo_id)["items"]
    assert (result["report"]["body"], result["report"]["author"]) == ("A", "claude@office")
    assert [entry.body for entry in dispatch.entries.order_by("id")] == ["A", "B", "A"]


def test_a_refused_spooled_call_goes_to_the_chat_or_else_whole_to_the_owner(dispatch):
    report = "The footer is fixed. " * 500 + "That is all."
    call(dispatch, "done", id=999, report=report, spooled=True)
    assert ("has not accepted #999" in Message.objects.get().detail, Todo.objects.count()) == (
        True,
        1,
    )

    overrides.close(OWNER, dispatch.todo_id, "Moot")
    for is_spooled in (False, True, True):
        assert not call(dispatch, "done", id=999, report=report, spooled=is_spooled)["ok"]

    [item] = inbox.items()
    assert "has not accepted #999" in item.text
    assert "The footer is fixed." in item.text
    assert report in Todo.objects.exclude(pk=dispatch.todo_id).get().body
