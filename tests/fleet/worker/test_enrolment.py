"""Chats that come to a todo by an unusual way."""

from types import SimpleNamespace

import pytest

from fleet.vendors.interface import Identity
from fleet.worker.verbs import answer_call
from ledger.commands import assignments, invitations, overrides, sessions, todos
from tests.support import ledger
from tests.support.ledger import OWNER, WORKER, fresh

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def a_host_that_is_asked_nothing(monkeypatch):
    vendor = SimpleNamespace(identify=lambda link, native_id: Identity(native_id, "/x", "", ""))
    monkeypatch.setattr("fleet.worker.callers.link_for", lambda host: None)
    monkeypatch.setattr("fleet.worker.callers.vendor_named", lambda name: vendor)
    monkeypatch.setattr("fleet.worker.enrolment.at_acceptance", lambda *_: {})


def call(native_id, verb, waited=0, **params):
    chat = {"vendor": "claude", "native_id": native_id}
    spooling = {"spooled": bool(waited), "waited": waited}
    return answer_call("office", {"verb": verb, "params": params, **spooling, **chat})


def test_accepting_lifts_the_lock_of_the_launch_that_made_the_chat():
    launch = ledger.enrolling(native_id="chat")
    assignments.expire(launch.pk, "It stood at a prompt.")
    sessions.mark_stopped(launch.session_id, "")
    second = ledger.invited(launch.todo, native_id="chat", mode="existing", launches=False)

    assert call("chat", "accept", token=second.token)["unlock"] == launch.marker


def test_a_stopped_chat_that_is_resumed_and_accepts_gets_replies():
    first = ledger.resolved(native_id="chat")
    sessions.mark_stopped(overrides.stop(OWNER, first.todo_id).pk, "")

    second = ledger.accepted(native_id="chat", mode="manual", launches=False)

    assert todos.reply(OWNER, second.todo_id, "Yes")[1].session == first.session


def test_a_closed_chat_that_is_resumed_and_takes_a_todo_gets_replies():
    session = ledger.resolved(mode="manual", launches=False).session
    sessions.mark_gone(session.pk)

    taken = invitations.take(WORKER, ledger.a_todo().pk, fresh(session), None, "/x", {})

    assert todos.reply(OWNER, taken.todo_id, "Yes")[1].session == session


def test_what_a_chat_spooled_under_its_former_id_is_kept(clock):
    dispatch = ledger.accepted(native_id="before")
    clock.advance(600)
    sessions.follow(dispatch.session_id, "after")
    clock.advance(10)

    assert call("before", "note", waited=60, text="Halfway")["ok"]
    assert not call("before", "note", waited=5, text="From a fork")["ok"]

    assert dispatch.entries.get().body == "Halfway"
