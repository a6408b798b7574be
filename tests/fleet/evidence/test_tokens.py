from datetime import timedelta

import pytest

from fleet.evidence.hosttime import host_time
from ledger import clock
from ledger.commands import invitations, sessions
from tests.support.ledger import WORKER, a_todo
from tests.support.workshop import Worker

pytestmark = pytest.mark.live

CHAT = "11111111-2222-4333-8444-555555555555"


def taking(shop):
    """The owner's own chat takes another todo."""
    session = sessions.session_for("claude", 1, CHAT, str(shop.folder))
    return Worker(shop, invitations.take(WORKER, a_todo().pk, session, None, session.folder, {}))


def tokens(worker):
    return worker.gathered()["tokens"]["total"]


def test_a_chats_other_turns_and_todos_are_not_counted_however_late_coop_looks(shop):
    first = taking(shop)
    first.says("First todo.", tokens=1)
    first.done()
    first.says("Closing words.", tokens=10)
    first.says("A chat with the owner.", tokens=100)
    second = taking(shop)
    second.says("Second todo.", tokens=1000)
    second.done()
    third = taking(shop)
    third.says("Third todo.", tokens=10_000)

    assert (tokens(second), tokens(first)) == (1000, 11)


def test_two_todos_held_at_once_share_no_response(shop):
    first, second = taking(shop), taking(shop)
    first.says("For both.", tokens=1)
    first.done()
    second.says("For the second.", tokens=10)
    second.says("More.", tokens=100)
    second.done()

    assert tokens(first) + tokens(second) == 111
    assert tokens(second) + tokens(first) == 111


def test_coop_looks_again_until_the_closing_words_are_in(shop):
    worker = shop.worker()
    worker.done()
    assert (tokens(worker), bool(worker.row().due_at)) == (0, True)

    worker.says("Closing words.", tokens=5)

    assert (tokens(worker), worker.row().due_at) == (5, None)


def test_without_a_transcript_the_tokens_are_missing_and_not_zero(shop):
    worker = shop.worker()
    worker.done()
    worker.transcript.unlink()

    result = worker.gathered()

    assert (result["state"], result["tokens"]) == ("recorded", None)
    assert "The tokens could not be read" in result["problem"]


def test_a_hosts_clock_may_be_ten_minutes_off(shop, monkeypatch):
    now, true_now = clock.now(), clock.now
    assert host_time(shop.link, now, now) == (now.timestamp(),) * 2

    behind = timedelta(minutes=10)
    monkeypatch.setattr(clock, "now", lambda: true_now() - behind)

    assert host_time(shop.link, now - behind, now)[0] == pytest.approx(now.timestamp(), abs=30)
