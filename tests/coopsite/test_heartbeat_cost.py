"""A beat, and a todo's whole way, take SQLite no more steps when the ledger has a long history."""

import re
from collections import Counter
from contextlib import contextmanager

import pytest
from django.db import connection

from coopsite.heartbeat import Heartbeat
from fleet.launch import launches
from fleet.vendors import vendor_named
from fleet.worker.objections import Ruling
from fleet.worker.verbs import answer_call
from ledger.commands import invitations, messages, notifications, overrides, places, sessions, todos
from ledger.models import PENDING_STATES, Evidence, Host, Message, Notification
from ledger.queries.todos import detail, listing
from tests.support import ledger
from tests.support.beats import Hosts, NoRoom
from tests.support.ledger import OWNER, WORKER

pytestmark = [
    pytest.mark.django_db,
    pytest.mark.skipif(connection.vendor != "sqlite", reason="It counts SQLite's own steps."),
]
HISTORY = 12


@contextmanager
def steps_by_statement():
    steps, statement, database = Counter(), [""], connection.connection

    def begin(sql):
        statement[0] = re.sub(r"'[^']*'|\b\d+\b", "?", re.sub(r"^SELECT .*? FROM", "…", sql))

    database.set_trace_callback(begin)
    database.set_progress_handler(lambda: steps.update(statement), 1)
    try:
        yield steps
    finally:
        database.set_trace_callback(None)
        database.set_progress_handler(None, 1)


def call(dispatch, verb, **params):
    chat = {"vendor": "claude", "native_id": dispatch.session.native_id}
    assert answer_call("mini", {"verb": verb, "params": params, "made_at": 1, **chat})["ok"]


def deliver_all():
    for message in Message.objects.filter(state__in=PENDING_STATES):
        messages.mark_delivered(message.pk)


def a_whole_way(beat=lambda: None):
    assignment = ledger.prepared(host="mini")
    beat()
    overrides.steal(OWNER, assignment.todo_id, "Not yet")
    dispatch = ledger.accepted(assignment.todo, host="mini", changes=False)
    assert launches._pull(None, assignment)
    todos.reply(OWNER, dispatch.todo_id, "Also this")
    beat()
    deliver_all()
    call(dispatch, "note", text="Halfway")
    call(dispatch, "show")
    listing(), detail(dispatch.todo_id)
    call(dispatch, "done", report="Fixed.")
    again = todos.reply(OWNER, dispatch.todo_id, "Why?")[1].dispatch
    deliver_all()
    invitations.decline(WORKER, again.token, again.session_id, "Because.")
    overrides.stop(OWNER, dispatch.todo_id)
    beat()
    sessions.mark_stopped(dispatch.session_id, "")
    for archived in (True, False):
        places.archive(OWNER, Host, "mini", archived)
    beat()


def test_no_statement_grows_with_the_history(clock, monkeypatch):
    monkeypatch.setattr("fleet.worker.callers.link_for", lambda host: None)
    monkeypatch.setattr(vendor_named("claude"), "had_read", lambda *_: True)
    monkeypatch.setattr("fleet.worker.objections.rule", lambda *_: Ruling())
    monkeypatch.setattr("activity.readings.watcher.Watcher.watch", lambda *_: None)
    ledger.a_host()
    heartbeat = Heartbeat(Hosts(platform="darwin"))
    heartbeat._dispatcher = NoRoom()

    def measure(history):
        for _ in range(history):
            a_whole_way()
        Evidence.objects.update(due_at=None)
        notifications.mark_passed(Notification.objects.all())
        for _ in range(4):  # until the heartbeat acts on deadlines
            clock.advance(20)
            heartbeat.beat()
        with steps_by_statement() as steps:
            a_whole_way(heartbeat.beat)
        return steps

    early, late = measure(1), measure(HISTORY)

    grown = {sql: (early[sql], n) for sql, n in late.items() if n - early[sql] >= HISTORY}
    # The search index takes in new todos a batch at a time.
    assert not {sql: steps for sql, steps in grown.items() if "search_backlog" not in sql}
