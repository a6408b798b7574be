import pytest

from ledger.commands import bindings, messages, overrides, places, sessions, todos, unreachable
from ledger.models import Host, Notification, Project, Scope
from ledger.wire.refusals import Conflict
from tests.support import ledger
from tests.support.ledger import OWNER, WORKER, a_todo, fresh

pytestmark = pytest.mark.django_db


def test_only_text_and_replies_raise_the_revision():
    todo = a_todo()
    assert todos.edit(OWNER, todo.pk, priority="high", scope="web", title=todo.title).revision == 1
    assert todos.edit(OWNER, todo.pk, body="More").revision == 2
    todos.reply(OWNER, todo.pk, "Yes")
    assert fresh(todo).revision == 3


def test_an_edit_from_an_older_revision_shows_both_texts_and_loses_neither():
    todo = a_todo(body="Old")
    todos.edit(OWNER, todo.pk, revision=1, body="First tab")

    with pytest.raises(Conflict) as conflict:
        todos.edit(OWNER, todo.pk, revision=1, body="Second tab", scope="new")

    shown = conflict.value.as_json()["error"]
    assert (shown["current"]["body"], shown["yours"]["body"]) == ("First tab", "Second tab")
    assert (fresh(todo).body, Scope.objects.count()) == ("First tab", 1)
    assert todo.events.get(kind="todo.edited").data["before"] == {"body": "Old"}


def test_a_scope_is_one_scope_in_any_case_and_composition():
    decomposed = "\u1100\u1161\u1100\u1166"
    scopes = [a_todo(scope=name).scope_id for name in ("Straße", "STRASSE", "가게", decomposed)]
    assert (scopes[0], scopes[2]) == (scopes[1], scopes[3])
    assert Scope.objects.count() == 2


def test_a_reply_answers_the_question_and_ends_the_parking():
    dispatch = bindings.ask(WORKER, ledger.accepted().pk, "Which colour?")
    assert fresh(dispatch.obligation).parked

    entry, message = todos.reply(OWNER, dispatch.todo_id, "Green")

    assert (message.session, message.entry) == (dispatch.session, entry)
    assert (fresh(dispatch).question, fresh(dispatch.obligation).parked) == (None, "")


@pytest.mark.parametrize(
    "lose_the_worker",
    [
        lambda dispatch: overrides.steal(OWNER, dispatch.todo_id, "Mine"),
        lambda dispatch: overrides.close(OWNER, dispatch.todo_id, "Enough"),
        lambda dispatch: overrides.stop(OWNER, dispatch.todo_id),
        lambda dispatch: sessions.mark_gone(dispatch.session_id),
        lambda dispatch: bindings.release(WORKER, dispatch.pk, "Back"),
    ],
)
def test_a_reply_goes_to_no_other_chat(lose_the_worker):
    ledger.accepted()
    lose_the_worker(dispatch := ledger.accepted())
    assert todos.reply(OWNER, dispatch.todo_id, "Hello?")[1] is None


def test_a_todo_that_the_owner_closed_after_its_worker_invites_nobody_back():
    todo_id = ledger.resolved().todo_id
    overrides.reopen(OWNER, todo_id)
    overrides.close(OWNER, todo_id, "After all", dropped=True)
    assert todos.reply(OWNER, todo_id, "Hello?")[1] is None


def test_a_revision_counts_as_seen_only_after_those_before_it():
    dispatch = ledger.accepted()
    first, second = (todos.reply(OWNER, dispatch.todo_id, "yes")[1] for _ in range(2))
    messages.mark_delivered(second.pk)
    assert fresh(dispatch).revision == 1
    messages.mark_delivered(first.pk)
    assert fresh(dispatch).revision == 3


def test_the_owner_hears_once_of_a_late_reply_and_of_a_lost_one():
    _, message = todos.reply(OWNER, ledger.accepted().todo_id, "yes")
    for _ in range(2):
        unreachable.report_late(message.pk, "mini is away.")
    for _ in range(2):
        unreachable.give_up(message.pk, "The chat has ended.")
    late, lost = Notification.objects.filter(type="failure").order_by("id")
    assert ("mini is away." in late.text, "The chat has ended." in lost.text) == (True, True)


def test_places_are_renamed_and_archived_but_not_under_a_worker():
    ledger.a_host()
    dispatch = ledger.accepted(host="mini")
    for model, name in ((Host, "mini"), (Project, "shop")):
        with pytest.raises(Conflict, match="under way"):
            places.archive(OWNER, model, name)
    with pytest.raises(Conflict, match="already a host"):
        places.rename(OWNER, Host, "mini", "OFFICE")
    with pytest.raises(Conflict, match="built in"):
        places.rename(OWNER, Project, ":none", "other")

    places.rename(OWNER, Scope, "GENERAL", "Everything")
    overrides.close(OWNER, dispatch.todo_id, "Enough")
    places.archive(OWNER, Project, "Shop")

    assert fresh(dispatch.todo).scope.name == "Everything"
    with pytest.raises(Conflict, match="archived"):
        a_todo(project="shop")
