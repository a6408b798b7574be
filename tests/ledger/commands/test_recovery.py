import pytest

from ledger.commands import bindings, checks, notifications, places, standbys, todos
from ledger.commands.recovery import after_restore
from ledger.models import PENDING_STATES, Assignment, Check, Dispatch, Message, Notification, Outbox
from tests.support.ledger import (
    OWNER,
    WORKER,
    a_todo,
    accepted,
    awaiting,
    enrolling,
    fresh,
    invited,
    prepared,
)
from tests.support.queue import accept, beat, finish, queued, reads, set_reachable

pytestmark = pytest.mark.django_db


def test_nothing_that_the_backup_was_about_to_do_is_done():
    notifications.keep_channels(["telegram"])
    starting = [prepared(), awaiting(), enrolling(), invited().assignment]
    binding = accepted()

    after_restore({})

    assert {fresh(assignment).state for assignment in starting} == {"cancelled"}
    assert fresh(binding).holds
    assert not Assignment.objects.filter(searching=True).exists()
    assert not Message.objects.filter(state__in=PENDING_STATES).exists()
    assert Outbox.objects.get().handled_to == Notification.objects.latest("id").pk


def test_a_check_is_not_run_again(clock):
    dispatch = accepted()
    places.set_check(OWNER, "shop", "make deploy")
    dispatch = bindings.keep_report(WORKER, dispatch.pk, "Done.")
    checks.attempt(WORKER, dispatch, clock.now, "Done.", ("", ""), {})

    after_restore({})

    assert Check.objects.get().state == "abandoned"


def test_a_chat_that_once_stood_at_a_rate_limit_is_not_told_to_carry_on(clock):
    session = accepted().session
    reads(session, "error", rate_limited=True)
    beat()
    clock.advance(86400)

    after_restore({})

    beat()
    reads(session, "stopped")
    clock.advance(3600)
    beat()
    assert not Message.objects.exists()


def test_the_queue_of_that_time_is_not_summed_up_again():
    set_reachable()
    done, _ = queued(), queued()
    beat()
    finish(accept(done))
    beat()

    after_restore({})

    told = Notification.objects.count()
    beat()
    assert Notification.objects.count() == told


def test_a_worker_whose_answer_is_dropped_does_not_wait_for_it_for_ever():
    dispatch = bindings.ask(WORKER, accepted().pk, "Blue or green?")
    standbys.stand_by(Dispatch.objects.all())
    todos.reply(OWNER, dispatch.todo_id, "Green.")

    after_restore({})

    beat()
    assert not fresh(dispatch).question


@pytest.mark.parametrize(("ahead", "step"), [(-1, 1), (0, 1), (50, 51)])
def test_numbers_go_on_above_both_ledgers(ahead, step):
    last = a_todo().pk
    after_restore({"ledger_todo": last + ahead})
    assert a_todo().pk == last + step
