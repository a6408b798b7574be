"""What the queue does about a result that is sent back or replied to."""

import pytest

from activity.notify import inbox
from control.operations.review import looks_good, send_back
from fleet.queue import overview
from fleet.worker import replies
from ledger.commands import invitations, overrides
from ledger.queries.evidence import to_review
from ledger.queries.lookups import active_assignment, live_dispatch
from ledger.queries.queue import on_standby
from tests.support.ledger import OWNER, WORKER, a_todo, accepted
from tests.support.queue import accept, beat, finish, queued

pytestmark = pytest.mark.usefixtures("office_is_up")


def reject(todo_id):
    return send_back(OWNER, todo_id, "The empty cart breaks it.", None, None)


def reply(todo_id):
    return replies.reply(OWNER, todo_id, "Cover the empty cart too.", None)


def told(words):
    return [item.todo.pk for item in inbox.items() if words in item.text]


@pytest.mark.parametrize(
    "end",
    [
        lambda offer: invitations.decline(WORKER, offer.token, offer.session_id, "It is right."),
        lambda offer: invitations.lapse(offer.pk, "The chat is silent."),
        lambda offer: overrides.steal(OWNER, offer.todo_id, "Never mind."),
    ],
    ids=["declined", "lapsed", "withdrawn"],
)
def test_a_rejected_result_that_nobody_reworks_holds_its_follower_until_it_looks_good(end):
    finish(first := accepted())
    follower = queued(a_todo(after=[first.todo_id]))
    reject(first.todo_id)

    end(live_dispatch(first.todo_id))

    assert beat() == []
    assert told(f"Held: #{first.todo_id} was sent back, and nothing was changed") == [follower.pk]
    assert [row.dispatch_id for row in to_review()] == [first.pk]

    looks_good(OWNER, first.todo_id)
    assert [task for task, *_ in beat()] == ["start_follower"]
    assert told("Held") == []


def test_an_answer_to_a_plain_reply_holds_nothing():
    finish(first := accepted())
    queued(a_todo(after=[first.todo_id]))
    reply(first.todo_id)
    offer = live_dispatch(first.todo_id)

    invitations.decline(WORKER, offer.token, offer.session_id, "It is covered.")

    assert [task for task, *_ in beat()] == ["start_follower"]


@pytest.mark.parametrize("ask_for_more", [reject, reply])
def test_rework_waits_for_the_checkout_ahead_of_the_queue(ask_for_more, clock):
    finish(first := accepted())
    holder = queued()
    beat()
    at_work, later = accept(holder), queued(a_todo(priority="urgent"))

    assert "ahead of the queue" in ask_for_more(first.todo_id)["message"]
    beat()
    assert [each.todo_id for each in on_standby()] == [first.todo_id]
    assert f"behind #{holder.pk}" in overview.waits()[first.todo_id].text

    clock.advance(2 * 86400)
    finish(at_work)
    beat()
    assert (list(on_standby()), active_assignment(later.pk)) == ([], None)
    offer = live_dispatch(first.todo_id)
    assert offer.created_at == offer.messages.get().created_at == clock.now


def test_rework_beside_a_worker_that_was_run_by_hand_starts_at_once():
    finish(first := accepted())
    accepted()
    reject(first.todo_id)
    assert list(on_standby()) == []


def test_a_follower_says_that_its_predecessor_was_taken_back():
    first = accepted()
    follower = queued(a_todo(after=[first.todo_id]))
    overrides.steal(OWNER, first.todo_id, "Wrong approach.")
    assert f"#{first.todo_id} was taken back" in overview.waits()[follower.pk].text


def test_two_results_that_are_sent_back_take_turns():
    todos = [queued(), queued()]
    for todo in todos:
        beat()
        finish(accept(todo))
    beat()
    for todo in todos:
        reject(todo.pk)

    beat()

    assert [each.todo_id for each in on_standby()] == [todos[1].pk]
