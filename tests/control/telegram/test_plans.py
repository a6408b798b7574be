from ledger.commands import bindings, invitations, todos
from ledger.models import QueueEntry
from ledger.queries.lookups import live_dispatch
from tests.support.ledger import OWNER, WORKER
from tests.support.results import a_planner, file_part
from tests.support.telegram import labels


def test_a_plan_is_approved_with_one_tap_but_not_from_under_an_older_one(phone):
    planner = a_planner()
    table = file_part(planner, "The table")
    bindings.propose(WORKER, planner, "One part.")
    older = phone.notified()
    todos.reply(OWNER, planner.todo_id, "And a page?")
    offer = live_dispatch(planner.todo_id)
    planner = invitations.accept(WORKER, offer.token, offer.session_id, {})
    page = file_part(planner, "The page", table)
    bindings.propose(WORKER, planner, "Two parts.")

    phone.tap(older, "Approve and queue")
    assert not QueueEntry.objects.exists()

    shown = phone.notified()
    assert f"#{page} The page (after #{table})" in shown["text"]
    assert "Looks good" not in labels(shown)
    phone.tap(shown, "Approve and queue")
    assert sorted(QueueEntry.objects.values_list("todo", flat=True)) == [table, page]
