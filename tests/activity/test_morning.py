from datetime import time

import pytest

from activity import morning
from activity.notify import quiet
from fleet.scheduler import Beat
from ledger.commands import bindings
from ledger.models import Evidence, Notification
from tests.support import queue
from tests.support.ledger import WORKER, a_todo
from tests.support.signin import signed_in_client

HOUR = 3600


@pytest.fixture
def night(db, clock, configure):
    """From 18:00: #1 finishes after an hour's work, #2 asks, and #3 comes after #2."""
    configure(time_zone="Asia/Seoul", public_url="https://office.example")
    queue.set_reachable()
    first, second = queue.queued(a_todo("Add <b>coupons</b>")), queue.queued(a_todo("Refunds"))
    queue.queued(a_todo("Document refunds", after=[second.pk]))
    queue.beat()
    queue.reads((dispatch := queue.accept(first)).session, "working")
    clock.advance(HOUR)
    queue.finish(dispatch, commits=["c0ffee"])
    Evidence.objects.update(input_tokens=1000, cached_tokens=20_000, output_tokens=500)
    queue.beat()
    bindings.ask(WORKER, queue.accept(second).pk, "In full, or in part?")
    clock.advance(12 * HOUR - 1)
    return first.pk, second.pk


def messages(clock):
    """After a beat of a heartbeat that has just started again."""
    morning.Morning()(Beat(clock.now, HOUR, {}, None, None))
    return [each.text for each in Notification.objects.filter(event__kind="queue.reported")]


def test_one_message_says_what_finished_what_it_cost_and_what_waits(night, clock):
    first, second = night
    assert messages(clock) == []
    clock.advance(1)
    [text] = messages(clock)

    assert text.startswith("1 todo finished, 1 waiting for you, 1 held in the queue.")
    assert f"Finished: #{first}." in text
    assert "In full, or in part?" in text
    assert f"#{second + 1}: Waits for #{second}." in text
    assert "The results took 21,500 tokens." in text
    assert text.endswith("https://office.example/morning")
    assert messages(clock) == [text]
    clock.advance(24 * HOUR)
    assert messages(clock) == [text]


def test_with_quiet_hours_the_digest_is_that_message(night, clock, configure):
    configure(quiet_hours=(time(23), time(7)))
    clock.advance(1)

    digest = quiet.digest(list(Notification.objects.exclude(type="accepted")))

    assert messages(clock) == []
    assert "21,500 tokens" in digest.text
    assert digest.text.count("In full, or in part?") == 1


def test_the_page_shows_the_same(night):
    client = signed_in_client()
    page = client.get("/morning").content.decode()

    for words in ("Add &lt;b&gt;coupons", "1 commit", "21,500 tokens", "In full", "Waits for #"):
        assert words in page
    assert "It has reported no subscription window." in page
    assert "Budget of Codex" in client.get("/queue/budget?vendor=codex").content.decode()
