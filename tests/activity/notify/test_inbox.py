import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from activity.notify import inbox
from ledger.commands import assignments, bindings, messages, overrides, todos, unreachable
from ledger.models import Notification
from tests.support.ledger import OWNER, WORKER, accepted, fresh, prepared, resolved
from tests.support.supervision import HOUR, inbox_types, prompting, reads, types_told

pytestmark = pytest.mark.usefixtures("office")


def failed():
    assignment = prepared()
    assignments.fail(assignment.pk, "mini does not answer.", expected="prepared")
    return assignment


def test_what_holds_a_worker_up_comes_before_news(api, clock):
    done, failure, asking, waiting = resolved(), failed(), accepted(), accepted()
    reads(waiting, prompting("curl -u dad:hunter example.com"))
    clock.advance(5)
    bindings.ask(WORKER, asking.pk, "Blue?")

    items = api.get("inbox").json()["items"]

    assert [(item["type"], item["todo_id"]) for item in items] == [
        ("waiting", waiting.todo_id),
        ("question", asking.todo_id),
        ("failure", failure.todo_id),
        ("result", done.todo_id),
    ]
    assert items[0]["answer_at"] == f"`claude attach {waiting.session.native_id[:8]}` on office"
    assert "curl -u dad:[secret] example.com" in items[0]["text"]
    assert "hunter" not in str(items)


def test_a_reply_answers_every_question_before_it():
    dispatch = accepted()
    for question in ("Blue?", "Round?"):
        bindings.ask(WORKER, dispatch.pk, question)
    assert inbox_types() == ["question"] * 2
    todos.reply(OWNER, dispatch.todo_id, "Yes to both.")
    bindings.ask(WORKER, dispatch.pk, "Big?")
    assert [item.text for item in inbox.items()] == ["Big?"]
    overrides.steal(OWNER, dispatch.todo_id, "Too many questions.")
    assert inbox_types() == []


def test_a_result_goes_when_its_todo_is_reopened_and_a_failure_when_it_is_run_again():
    done, failure = resolved(), failed()
    overrides.reopen(OWNER, done.todo_id)
    assert inbox_types() == ["failure"]
    prepared(failure.todo)
    assert inbox_types() == []


def test_a_late_reply_is_a_failure_until_it_arrives():
    _, message = todos.reply(OWNER, accepted().todo_id, "Go on.")
    unreachable.report_late(message.pk, "mini is away.")
    assert inbox_types() == ["failure"]
    messages.mark_delivered(message.pk)
    assert inbox_types() == []


def test_only_news_is_cleared_by_seeing_it(api):
    first, _, _ = resolved(), resolved(), failed()
    bindings.ask(WORKER, accepted().pk, "Blue?")
    assert api.command("inbox.seen").status_code == 400
    assert api.command("inbox.seen", todo=first.todo_id).json()["seen"] == 1
    assert api.command("inbox.seen", ids=[inbox.items()[0].notification_id]).json()["seen"] == 0
    assert api.command("inbox.seen", all=True).json()["seen"] == 2
    assert inbox_types() == ["question"]


def test_a_dismissed_escalation_is_not_made_again_and_its_wait_still_shows(api, office):
    reads(accepted(), prompting())
    office.passes(HOUR, step=HOUR)
    api.command("inbox.seen", ids=[inbox.items()[0].notification_id])
    office.passes(HOUR, step=HOUR / 2)
    assert (types_told(), inbox_types()) == (["escalation"], ["waiting"])


def test_tidying_marks_only_what_has_passed():
    kept, reopened = resolved(), resolved()
    overrides.reopen(OWNER, reopened.todo_id)
    inbox.sweep(Notification.Type.RESULT)
    passed = {each.todo_id for each in Notification.objects.exclude(passed_at=None)}
    assert passed == {reopened.todo_id}
    assert [item.todo for item in inbox.items()] == [fresh(kept.todo)]


def test_its_queries_and_its_length_are_bounded(monkeypatch):
    monkeypatch.setattr(inbox, "MOST_NEWS", 2)

    def queries_with(more):
        for _ in range(more):
            resolved(), failed(), reads(accepted(), prompting())
        with CaptureQueriesContext(connection) as queries:
            [item.as_json() for item in inbox.items()]
        return len(queries)

    assert queries_with(1) == queries_with(3)
    assert inbox_types() == ["waiting"] * 4 + ["failure"] * 2 + ["result"] * 2
