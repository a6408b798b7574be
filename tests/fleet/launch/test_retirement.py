from unittest.mock import Mock

import pytest

from fleet.launch import launches, retirement
from fleet.links.shapes import HostAway
from fleet.vendors.interface import NotStarted
from fleet.vendors.snapshot import Snapshot
from ledger.commands import assignments, todos
from tests.support.ledger import OWNER, accepted, enrolling, fresh, prepared, resolved


@pytest.fixture
def vendor(db, clock, monkeypatch):
    vendor = Mock(snapshot=Snapshot("idle"))
    vendor.snapshots.side_effect = lambda link, ids: dict.fromkeys(ids, vendor.snapshot)
    vendor.is_attended.return_value, vendor.stop.return_value = False, ""
    link = Mock(now=lambda: clock.now.timestamp())
    for module in (retirement, launches):
        monkeypatch.setattr(module, "vendor_named", lambda name: vendor)
        monkeypatch.setattr(module, "link_for", lambda host: link)
    return vendor


def test_a_launched_chat_is_stopped_ten_minutes_after_its_result(vendor, clock):
    session, other = resolved().session, accepted()
    clock.advance(599)
    retirement.retire(session.pk)
    assert not vendor.stop.called
    clock.advance(1)
    retirement.retire(session.pk)
    assert (vendor.stop.call_count, vendor.shut_down.called) == (1, False)
    assert (fresh(session).retire_at, fresh(session).can_be_reached) == (None, True)
    assert fresh(other.session).retire_at is None


def test_a_chat_that_the_owner_opened_is_never_stopped(vendor):
    assert fresh(resolved(mode="manual", launches=False).session).retire_at is None


@pytest.mark.parametrize("need", ["busy", "waiting", "unknown", "attended", "away", "reply"])
def test_a_chat_that_may_be_needed_runs_on(vendor, clock, need):
    dispatch = resolved()
    if need == "reply":
        todos.reply(OWNER, dispatch.todo_id, "One more thing.")
    elif need == "away":
        vendor.snapshots.side_effect = HostAway
    elif need == "attended":
        vendor.is_attended.return_value = True
    else:
        vendor.snapshot = Snapshot(need)
    clock.advance(600)
    retirement.retire(dispatch.session_id)
    assert (vendor.stop.called, vendor.shut_down.called) == (False, False)
    later = fresh(dispatch.session).retire_at
    assert later is None if need == "reply" else later > clock.now


def test_the_daemon_is_shut_down_after_the_last_launch_that_ends_unaccepted(vendor):
    vendor.prepare.side_effect = NotStarted("Sign in.")
    refused, found = prepared(changes=False), enrolling()
    launches.launch(refused.pk)
    assert (fresh(refused).reason, vendor.shut_down.call_count) == ("Sign in.", 0)

    assignments.cancel(OWNER, found.pk)
    launches.stop(found.session_id)
    assert vendor.shut_down.call_count == 1

    launches.launch(prepared(changes=False).pk)
    assert vendor.shut_down.call_count == 2
