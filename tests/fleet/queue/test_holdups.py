"""A wait that holds others up, and the way out of it."""

import re

import pytest

from activity.notify.outbox import notice_of
from fleet.queue import holdups
from ledger.commands import bindings, standbys
from ledger.models import Dispatch, Notification
from ledger.queries.lookups import active_assignment
from tests.support import queue
from tests.support.ledger import WORKER, a_todo, fresh
from tests.support.signin import signed_in_client
from tests.support.supervision import idle, prompting, reads, working


@pytest.fixture
def worker(db):
    queue.set_reachable()
    todo = queue.queued()
    queue.beat()
    return queue.accept(todo)


def holdup(worker):
    return holdups.of_todos([fresh(worker.todo)]).get(worker.todo_id)


def test_it_counts_who_waits_for_its_place_or_for_it_and_nobody_else(worker):
    beside = queue.queued()
    behind = queue.queued(a_todo(after=[beside.pk]), project="blog", folder="/blog")
    follower = queue.queued(a_todo(after=[worker.todo_id]))
    queue.queued(a_todo(after=[a_todo("Nobody runs this").pk]))
    queue.queued(project="blog", folder="/blog")
    reads(worker, working())
    assert holdup(worker) is None
    reads(worker, prompting())
    text = f"It holds up 3 todos: #{beside.pk}, #{behind.pk} and #{follower.pk}."
    assert holdup(worker)["text"] == text


def test_an_idle_worker_holds_others_up_once_it_is_escalated(worker, api):
    queue.queued()
    reads(worker, idle())
    assert holdup(worker) is None
    api.command("chief.escalate", id=worker.todo_id, text="It gives no result.")
    assert holdup(worker)["way_out"]


def test_stopping_is_not_offered_where_it_would_free_nobody(worker):
    queue.queued(), queue.queued(a_todo(after=[worker.todo_id]))
    bindings.ask(WORKER, worker.pk, "Blue?")
    reads(worker, idle())
    assert notice_of(Notification.objects.last()).text.startswith("It holds up 2 todos")
    standbys.stand_by(Dispatch.objects.all())
    assert (holdup(worker)["count"], holdup(worker)["way_out"]) == (1, None)


def test_the_workspace_says_so_and_its_button_lets_the_queue_go_on(worker, api):
    following, browser = queue.queued(), signed_in_client()
    reads(worker, prompting())
    assert api.get("inbox").json()["items"][0]["holds_up"]["count"] == 1
    dialog = f"/confirm/make_way?id={worker.todo_id}"
    for path in ("/", f"/todos/{worker.todo_id}"):
        assert re.search(rf"(?s)It holds up 1 todo.*{re.escape(dialog)}", browser.get(path).text)
    page = browser.get(dialog).text
    assert "stay in the checkout" in page
    form = dict(re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', page))
    assert browser.post("/do/make_way", form).status_code == 200
    queue.beat()
    assert active_assignment(following.pk)
    assert (fresh(worker.todo).status, bool(fresh(worker.session).stop_due_at)) == ("open", True)
    assert browser.post("/do/make_way", {**form, "key": "another"}).status_code == 409
