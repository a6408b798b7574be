import pytest

from fleet.queue import overview
from ledger.commands import assignments, messages, queue
from ledger.models import Message, QueueEntry, RateLimit
from ledger.queries.lookups import active_assignment
from tests.support.ledger import OWNER, accepted
from tests.support.queue import beat, find_chat, queued, reads

pytestmark = pytest.mark.usefixtures("office_is_up")


def stall(session, **more):
    reads(session, "error", rate_limited=True, **more)
    beat()


def nudges():
    """Those that are new, which the chat then takes."""
    pending = list(Message.objects.filter(state="queued"))
    for message in pending:
        messages.mark_delivered(message.pk)
    return [message.kind for message in pending]


def nudged_after(clock, seconds):
    clock.advance(seconds - 1)
    beat()
    assert nudges() == []
    clock.advance(1)
    beat()
    beat()
    return nudges()


def test_one_vendor_waits_for_the_reset_and_goes_on_once_its_worker_does(clock):
    session = accepted().session
    stall(session, resets_in=7200)
    same, other = queued(changes=False), queued(changes=False, vendor="codex")
    beat()
    assert active_assignment(other.pk)
    assert overview.waits()[same.pk].cause == "rate_limit"

    assert nudged_after(clock, 7200) == ["prompt"]
    assert not active_assignment(same.pk)
    reads(session, "working")
    beat()
    assert active_assignment(same.pk)


def test_without_a_reset_time_the_pause_doubles_up_to_half_an_hour_and_is_then_forgotten(clock):
    session = accepted().session
    for seconds in (60, 120, 240, 480, 960, 1800, 1800):
        clock.advance(1)
        stall(session)
        assert nudged_after(clock, seconds) == ["prompt"]
        reads(session, "working")
        beat()
    clock.advance(1801)
    beat()
    assert not RateLimit.objects.exists()


def test_a_retry_that_fails_between_two_readings_is_followed_by_another(clock):
    stall(accepted().session)
    assert nudged_after(clock, 60) == ["prompt"]
    clock.advance(61)
    beat()
    assert nudged_after(clock, 120) == ["prompt"]


def test_a_chat_that_exited_during_the_wait_is_woken_and_a_resume_tries_at_once():
    session = accepted().session
    stall(session, resets_in=7200)
    reads(session, "stopped")
    queue.resume(OWNER)
    beat()
    assert nudges() == ["prompt"]


def test_a_chat_that_stalls_before_it_accepts_costs_its_todo_nothing(clock):
    todo = queued()
    beat()
    stall(find_chat(todo))
    assert nudged_after(clock, 60) == ["set_up"]
    clock.advance(600)
    beat()
    assignments.expire(active_assignment(todo.pk).pk, "It did not accept.")
    beat()
    assert QueueEntry.objects.get().state == "waiting"
    assert overview.waits()[todo.pk].cause == "rate_limit"


def test_a_worker_that_got_over_one_limit_is_not_woken_after_the_next(clock):
    earlier, later = accepted().session, accepted(project="blog", folder="/blog").session
    stall(earlier)
    assert nudged_after(clock, 60) == ["prompt"]
    reads(earlier, "stopped")
    clock.advance(1)
    stall(later)
    assert nudged_after(clock, 120) == ["prompt"]
