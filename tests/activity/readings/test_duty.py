"""Watchers, the heartbeat and the reading task together, over real helpers."""

import signal
import threading

import pytest

from activity.readings import task
from activity.readings.duty import Readings
from coopsite import heartbeat
from fleet.vendors.claude import VENDOR
from ledger import clock
from ledger.commands import bindings
from ledger.models import Event
from tests.support.ledger import WORKER, fresh
from tests.support.processes import until
from tests.support.recorded_fleet import HeldTasks, RecordedFleet

pytestmark = pytest.mark.live


class Bench:
    def __init__(self, fleet):
        self.fleet, self.tasks = fleet, HeldTasks()
        self.heartbeat = heartbeat.Heartbeat(fleet)
        self.heartbeat._dispatcher = self.tasks
        [self.readings] = self.heartbeat._duties = [Readings()]

    def beat_until(self, what, holds, run_tasks=True):
        def probe():
            self.heartbeat.beat()
            if run_tasks:
                self.tasks.run()
            return holds()

        until(what, probe)

    def reads(self, chat, activity):
        session = chat.dispatch.session
        self.beat_until(activity, lambda: fresh(session).activity == activity)
        return fresh(session)

    def looks_again(self):
        """Every watcher has seen its host as it is now, and the heartbeat has heard of that."""
        now = clock.now()
        watchers = [host.watcher for host in self.readings._hosts.values()]
        until("a look", lambda: all(each.look and each.look.began_at > now for each in watchers))
        self.heartbeat.beat()


@pytest.fixture
def bench(db, scratch, configure):
    configure(heartbeat_seconds=0.05)
    with RecordedFleet(scratch) as fleet:
        bench = Bench(fleet)
        yield bench
        for host in bench.readings._hosts.values():
            host.watcher.end()


def test_only_a_change_starts_a_task_and_it_reads_only_what_changed(bench):
    quiet, asking = bench.fleet.add_chat("mini"), bench.fleet.add_chat("mini")
    bench.beat_until("both readings", lambda: len(bench.readings.current) == 2)
    before = (bench.tasks.started, Event.objects.count())
    bench.looks_again()
    assert (bench.tasks.started, Event.objects.count()) == before

    asking.claims("waiting")
    bench.looks_again()

    assert [job.args[1] for job in bench.tasks.waiting.values()] == [(asking.dispatch.session_id,)]
    assert bench.reads(asking, "needs_input").activity_waiting.endswith("rm -r exports/2025")
    assert fresh(quiet.dispatch.session).activity == "working"


def test_a_change_during_a_reading_is_not_lost(bench, monkeypatch):
    chat, keep = bench.fleet.add_chat("mini"), task.keep

    def change_before_keeping(snapshots):
        monkeypatch.setattr(task, "keep", keep)
        chat.claims("waiting")
        bench.looks_again()
        keep(snapshots)

    monkeypatch.setattr(task, "keep", change_before_keeping)
    bench.reads(chat, "needs_input")
    assert bench.tasks.started == 2


def test_a_task_that_dies_is_started_again(bench):
    chat = bench.fleet.add_chat("mini")
    bench.beat_until("a task", lambda: bench.tasks.waiting, run_tasks=False)
    bench.tasks.waiting.clear()
    assert bench.readings.current == set()
    assert bench.reads(chat, "working").watched


def test_a_hung_host_holds_up_no_other(bench):
    hung, sound = bench.fleet.add_chat("mini"), bench.fleet.add_chat("laptop")
    bench.beat_until("both readings", lambda: len(bench.readings.current) == 2)
    with bench.fleet.hanging("mini"):
        hung.claims("waiting")
        sound.claims("waiting")
        bench.reads(sound, "needs_input")
        assert fresh(hung.dispatch.session).activity == "working"
    bench.reads(hung, "needs_input")


def test_a_host_that_is_away_reads_unknown_and_its_wait_goes_on_afterwards(bench):
    chat = bench.fleet.add_chat("mini")
    chat.claims("waiting")
    began = bench.reads(chat, "needs_input").activity_since
    bench.fleet.away.add("mini")
    bench.fleet.signal("mini", signal.SIGKILL)
    assert bench.reads(chat, "unknown").activity_waiting
    bench.fleet.away.clear()
    bench.fleet.hurry("mini")
    assert bench.reads(chat, "needs_input").activity_since == began


def test_records_that_break_the_parser_hide_only_their_own_chat(bench, monkeypatch, caplog):
    broken, sound = bench.fleet.add_chat("mini"), bench.fleet.add_chat("mini")
    snapshots = VENDOR.snapshots
    monkeypatch.setattr("activity.readings.duty.RETRY_SECONDS", 0.1)

    def fail_on_one(link, native_ids):
        assert broken.dispatch.session.native_id not in native_ids
        return snapshots(link, native_ids)

    with monkeypatch.context() as patch:
        patch.setattr(VENDOR, "snapshots", fail_on_one)
        bench.reads(sound, "working")
        bench.beat_until("a retry", lambda: bench.tasks.started > 2)
        assert bench.readings.current == {sound.dispatch.session_id}
        assert "AssertionError" in bench.reads(broken, "unknown").activity_waiting
    assert len(caplog.records) == 1
    bench.reads(broken, "working")
    started = bench.tasks.started
    bench.looks_again()
    assert bench.tasks.started == started


def test_a_host_with_nothing_to_watch_has_no_watcher(bench):
    chat = bench.fleet.add_chat("mini")
    bench.reads(chat, "working")
    threads = threading.active_count()
    bindings.release(WORKER, chat.dispatch.pk, "No.")
    assert not bench.reads(chat, "unknown").watched
    until("the watcher's end", lambda: threading.active_count() < threads)
