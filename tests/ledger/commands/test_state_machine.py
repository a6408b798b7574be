"""Any commands in any order keep the ledger whole."""

import contextlib
import itertools

import pytest
from django.db import transaction
from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from ledger.commands import (
    assignments,
    bindings,
    invitations,
    messages,
    overrides,
    sessions,
    todos,
    unreachable,
)
from ledger.commands.core import writing
from ledger.invariants import violations
from ledger.models import Assignment, Dispatch, Message, Session
from ledger.wire.refusals import Refused
from tests.support.ledger import OWNER, WORKER, a_plan, a_todo, accepted, invited, resolved

WHICH = st.integers(0, 2)
CHAT_IDS = map(str, itertools.count())


def finish(dispatch):
    with writing():
        if (dispatch := bindings.keep_report(WORKER, dispatch.pk, "Done.")).holds:
            bindings.resolve(WORKER, dispatch, "Done.")


def arrive(assignment):
    assignments.begin(assignment.pk)
    if Assignment.objects.get(pk=assignment.pk).expires_at:
        assignments.found(assignment.pk, next(CHAT_IDS), "/shop")


ON_TODO = {
    "run": lambda pk: assignments.prepare(OWNER, pk, a_plan()),
    "brief": lambda pk: assignments.prepare(OWNER, pk, a_plan(mode="manual", launches=False)),
    "reply": lambda pk: todos.reply(OWNER, pk, "And this."),
    "edit": lambda pk: todos.edit(OWNER, pk, body=next(CHAT_IDS)),
    "steal": lambda pk: overrides.steal(OWNER, pk, "Mine."),
    "close": lambda pk: overrides.close(OWNER, pk, "Enough."),
    "reopen": lambda pk: overrides.reopen(OWNER, pk),
    "stop": lambda pk: overrides.stop(OWNER, pk),
    "handover": lambda pk: overrides.hand_over(OWNER, pk, a_plan(), "Words.", "Elsewhere."),
    "take": lambda pk: invitations.take(WORKER, pk, Session.objects.first(), None, "/shop", {}),
    "bind": lambda pk: overrides.rebind(OWNER, pk, Session.objects.last().pk, "That one."),
}
ON_ROW = {
    "begin": (Assignment, lambda a: assignments.begin(a.pk)),
    "arrive": (Assignment, arrive),
    "enroll": (Assignment, lambda a: invitations.enroll(WORKER, a.pk)),
    "cancel": (Assignment, lambda a: assignments.cancel(OWNER, a.pk)),
    "expire": (Assignment, lambda a: assignments.expire(a.pk, "Late.")),
    "accept": (Dispatch, lambda d: invitations.accept(WORKER, d.token, d.session_id, {})),
    "decline": (Dispatch, lambda d: invitations.decline(WORKER, d.token, d.session_id, "No.")),
    "ask": (Dispatch, lambda d: bindings.ask(WORKER, d.pk, "Which?")),
    "release": (Dispatch, lambda d: bindings.release(WORKER, d.pk, "Back.")),
    "finish": (Dispatch, finish),
    "deliver": (Message, lambda m: messages.mark_delivered(m.pk)),
    "lose": (Message, lambda m: unreachable.give_up(m.pk, "Gone.")),
    "vanish": (Session, lambda s: sessions.mark_gone(s.pk)),
}


class Ledger(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.start = transaction.savepoint()
        self.todos = [a_todo() for _ in range(3)]
        resolved(self.todos[0], mode="manual", launches=False)
        accepted(self.todos[1])
        invited(self.todos[2])

    def teardown(self):
        transaction.savepoint_rollback(self.start)

    @rule(name=st.sampled_from(sorted(ON_TODO)), which=WHICH)
    def on_todo(self, name, which):
        with contextlib.suppress(Refused):
            ON_TODO[name](self.todos[which].pk)

    @rule(name=st.sampled_from(sorted(ON_ROW)), which=WHICH)
    def on_row(self, name, which):
        model, act = ON_ROW[name]
        with contextlib.suppress(Refused):
            for row in model.objects.order_by("-id")[which : which + 1]:
                act(row)

    @invariant()
    def is_whole(self):
        assert violations() == []


@pytest.mark.django_db
def test_any_order_of_commands():
    quick = settings(
        max_examples=15,
        stateful_step_count=30,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(2027)(Ledger), settings=quick)
