"""What holds after any order of readings, replies, restarts and waits."""

from collections import Counter

from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ledger.commands import bindings, todos
from ledger.invariants import violations
from ledger.models import Event, Message, Notification, Obligation
from tests.support.ledger import OWNER, WORKER, accepted, fresh
from tests.support.supervision import (
    HOUR,
    STOPPED,
    UNKNOWN,
    failing,
    idle,
    prompting,
    reads,
    working,
)

SNAPSHOTS = [
    *(working(), working(2), idle(), idle("Which one?"), prompting(), prompting("make")),
    *(failing(), STOPPED, UNKNOWN),
]
STEP = st.tuples(
    st.sampled_from([0, 1]),
    st.sampled_from([*SNAPSHOTS, "note", "ask", "reply", "sleep", "nothing", "nothing"]),
    st.sampled_from([1, 61, 901, 1801, 3 * HOUR]),
)


def happen(office, dispatch, what):
    match what:
        case "note" | "ask":
            getattr(bindings, what)(WORKER, dispatch.pk, "Words.")
        case "reply":
            todos.reply(OWNER, dispatch.todo_id, "Words.")
        case "sleep":
            office.sleep(8 * HOUR)
        case "nothing":
            pass
        case snapshot:
            reads(dispatch, snapshot)


def state():
    tables = (Obligation, Notification, Message)
    return Event.objects.count(), [list(table.objects.order_by("id").values()) for table in tables]


@settings(
    derandomize=True,
    max_examples=10,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
@given(steps=st.lists(STEP, min_size=6, max_size=12))
def test_reconciling_twice_changes_nothing_and_nothing_is_told_twice(office, steps):
    with transaction.atomic():
        chats = [accepted(folder=folder) for folder in ("/one", "/two")]
        for dispatch in chats:
            reads(dispatch, working())
        for which, what, seconds in steps:
            happen(office, chats[which], what)
            office.clock.advance(seconds)
            office.beat()
            once = state()
            office.beat()
            assert state() == once
            assert all(each.due_at > office.clock.now for each in Obligation.objects.all())
            office.deliver()

        alarms = Notification.objects.filter(cause="episode")
        assert set(Counter(alarms.values_list("type", "session", "episode")).values()) <= {1}
        for dispatch in chats:
            replies = fresh(dispatch.todo).revision - 1
            reminders = dispatch.messages.filter(detail__startswith="Reminder")
            assert reminders.count() <= 2 * (1 + replies)
            assert fresh(dispatch).holds
        assert violations() == []
        transaction.set_rollback(True)
