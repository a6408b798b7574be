from unittest.mock import Mock

import pytest

from fleet.launch import retirement
from fleet.links.shapes import HostAway
from fleet.vendors.snapshot import Snapshot
from ledger.commands import todos
from tests.support.ledger import OWNER, accepted, fresh, resolved


@pytest.fixture
def vendor(db, clock, monkeypatch):
    vendor = Mock(snapshot=Snapshot("idle"))
    vendor.snapshots.side_effect = lambda link, ids: dict.fromkeys(ids, vendor.snapshot)
    vendor.is_attended.return_value, vendor.stop.return_value = False, ""
    link = Mock(now=lambda: clock.now.timestamp())
    monkeypatch.setattr(retirement, "vendor_named", lambda name: vendor)
    monkeypatch.setattr(retirement, "link_for", lambda host: link)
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
