import pytest

from coopsite.heartbeat import duties
from fleet.scheduler import WAKING_EVENTS
from ledger.commands import bindings, overrides, todos
from tests.support import ledger
from tests.support.ledger import OWNER, WORKER


def test_every_duty_says_which_events_wake_it():
    declared = [duty in WAKING_EVENTS or type(duty) in WAKING_EVENTS for duty in duties()]
    assert set(declared) == {True}


@pytest.mark.django_db
def test_only_a_commit_that_makes_work_due_wakes_the_heartbeat(
    monkeypatch, django_capture_on_commit_callbacks
):
    def wakes(change, *arguments):
        nudged = []
        monkeypatch.setattr("fleet.scheduler.nudge", nudged.append)
        with django_capture_on_commit_callbacks(execute=True):
            change(*arguments)
        return "heartbeat" in nudged

    held = ledger.accepted()
    assert not wakes(todos.add, OWNER, "Another")
    assert not wakes(bindings.note, WORKER, held.pk, "Halfway")
    assert wakes(ledger.prepared)
    assert wakes(bindings.ask, WORKER, held.pk, "Which one?")
    assert wakes(todos.reply, OWNER, held.todo_id, "This one")
    assert wakes(overrides.steal, OWNER, held.todo_id, "Mine")
