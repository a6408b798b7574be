"""Rows that are due: none starves another, and none keeps the heartbeat busy for ever."""

import math
from types import SimpleNamespace

import pytest
from django_q.models import OrmQ

from fleet.launch import launches
from fleet.links.shapes import HostAway, Uncertain
from fleet.scheduler import Beat, Dispatcher
from fleet.vendors.interface import VendorError
from fleet.worker import delivery
from ledger.commands import assignments, overrides, places, todos
from ledger.models import Host, Message, Notification
from tests.support import ledger
from tests.support.beats import Hosts, NoRoom
from tests.support.ledger import OWNER, fresh

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def mini(clock, monkeypatch):
    monkeypatch.setattr(
        "fleet.scheduler.time", SimpleNamespace(monotonic=lambda: clock.now.timestamp())
    )
    return ledger.a_host()


@pytest.fixture
def beat(clock):
    def beat(dispatcher=None, hub=None):
        hosts = {host.pk: host for host in Host.objects.filter(archived=False)}
        one = Beat(clock.now, 3600, hosts, hub or Hosts(), dispatcher or NoRoom())
        one.dispatcher.forget_finished()
        launches.stop_chats(one)
        launches.start_chats(one)
        launches.search_for_chats(one)
        delivery.deliver_messages(one)
        return one

    return beat


@pytest.fixture
def vendor_raises(monkeypatch):
    def arrange(module, error):
        def fail(*_):
            raise error

        vendor = SimpleNamespace(find=fail, stop=fail, deliver=fail)
        monkeypatch.setattr(module, "vendor_named", lambda name: vendor)
        monkeypatch.setattr(module, "link_for", lambda host: None)

    return arrange


@pytest.mark.parametrize("hanging", [1, 3])
def test_stops_that_hang_leave_a_turn_for_a_launch(beat, clock, hanging):
    for _ in range(hanging):
        overrides.stop(OWNER, ledger.accepted(host="mini").todo_id)
    ledger.prepared(host="mini")
    dispatcher, tasks = Dispatcher(), []

    for _ in range(8):
        beat(dispatcher)
        tasks += [row.func() for row in OrmQ.objects.all()]
        clock.advance(30)
        OrmQ.objects.all().delete()

    assert "fleet.launch.launches.launch" in tasks


def test_a_launch_whose_checks_hang_leaves_a_turn_for_the_next(beat, clock):
    _, second = ledger.prepared(host="mini"), ledger.prepared(host="mini")
    dispatcher = Dispatcher()
    beat(dispatcher)
    clock.advance(30)
    OrmQ.objects.all().delete()

    beat(dispatcher)

    assert OrmQ.objects.get().args() == (second.pk,)


def test_the_owner_hears_of_a_stop_that_never_finishes(clock, vendor_raises):
    session = overrides.stop(OWNER, ledger.accepted(host="mini").todo_id)
    vendor_raises(launches, Uncertain("`claude` did not finish."))
    launches.stop(session.pk)
    assert fresh(session).stop_due_at

    clock.advance(3600)
    launches.stop(session.pk)

    assert not fresh(session).stop_due_at
    assert "end it there yourself" in Notification.objects.get(type="failure").text


def test_a_host_that_has_just_left_only_puts_a_search_and_a_stop_off(monkeypatch):
    def away(host):
        raise HostAway("The link to the host was cut.")

    monkeypatch.setattr(launches, "link_for", away)
    session = overrides.stop(OWNER, ledger.accepted(host="mini").todo_id)
    assignment = ledger.awaiting(host="mini")

    launches.stop(session.pk)
    launches.search(assignment.pk)

    assert (bool(fresh(session).stop_due_at), fresh(assignment).searching) == (True, True)


def test_a_chat_is_not_searched_for_while_it_starts(beat, clock):
    ledger.awaiting(host="mini")
    assert (beat().dispatcher.offered, beat().next_in) == ([], 0)
    clock.advance(launches.FIRST_SEARCH_SECONDS)
    assert [job.task for job in beat().dispatcher.offered] == ["fleet.launch.launches.search"]


def test_a_search_ends_though_the_vendor_keeps_failing(clock, vendor_raises):
    assignment = ledger.awaiting(host="mini")
    assignments.cancel(OWNER, assignment.pk)
    clock.advance(3600)

    vendor_raises(launches, Uncertain("The link was cut."))
    launches.search(assignment.pk)
    assert fresh(assignment).searching

    vendor_raises(launches, VendorError("Codex is not installed."))
    launches.search(assignment.pk)
    assert not fresh(assignment).searching


def test_a_delivery_that_breaks_goes_behind_the_others(beat, clock, vendor_raises):
    first, second = ledger.accepted(host="mini"), ledger.accepted(host="mini", folder="/other")
    for dispatch in (first, second):
        todos.reply(OWNER, dispatch.todo_id, "Yes")
        clock.advance(1)
    vendor_raises(delivery, KeyError("a format that has moved"))

    with pytest.raises(KeyError):
        delivery.deliver(first.session_id)

    assert beat().dispatcher.offered[0].args == (second.session_id,)


def test_the_heartbeat_rests_while_all_that_is_due_is_on_a_host_that_is_away(beat, mini):
    todos.reply(OWNER, ledger.accepted(host="mini").todo_id, "Yes")
    overrides.stop(OWNER, ledger.accepted(host="mini").todo_id)
    assignments.cancel(OWNER, ledger.awaiting(host="mini").pk)
    assert beat().next_in == 0

    places.observe_host(mini.pk, reachable=False)

    assert beat().next_in == math.inf


@pytest.mark.parametrize("step", [ledger.enrolling, ledger.invited])
def test_the_heartbeat_does_not_rest_while_a_launched_chat_has_yet_to_accept(beat, step):
    step(host="mini")
    assert beat().next_in == 0


def test_the_heartbeat_rests_while_a_brief_waits_to_be_pasted(beat):
    ledger.awaiting(mode="manual", launches=False)
    assert beat().next_in == assignments.OWNER_PATIENCE_SECONDS


def test_what_a_worker_spooled_is_collected_before_it_is_sent_more(beat):
    todos.reply(OWNER, ledger.accepted(host="mini").todo_id, "Yes")
    hub = Hosts()
    hub.spooling.add("mini")
    assert not beat(hub=hub).dispatcher.offered

    hub.spooling.clear()
    assert beat(hub=hub).dispatcher.offered


def test_nothing_waits_for_an_archived_host(mini):
    done, stolen = ledger.resolved(host="mini"), ledger.accepted(host="mini")
    overrides.steal(OWNER, stolen.todo_id, "That machine is sold.")

    places.archive(OWNER, Host, "mini")

    assert todos.reply(OWNER, done.todo_id, "Why?")[1] is None
    assert (Message.objects.get().state, fresh(mini).reachable) == ("dropped", False)
    places.archive(OWNER, Host, "mini", archived=False)
    assert todos.reply(OWNER, done.todo_id, "Why?")[1].kind == "invitation"
