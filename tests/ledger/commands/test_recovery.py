import pytest

from ledger.commands import outbox
from ledger.commands.recovery import after_restore
from ledger.models import PENDING_STATES, Assignment, Message, Notification, Outbox
from tests.support.ledger import a_todo, accepted, awaiting, enrolling, fresh, invited, prepared

pytestmark = pytest.mark.django_db


def test_nothing_that_the_backup_was_about_to_do_is_done():
    outbox.keep_channels(["telegram"])
    starting = [prepared(), awaiting(), enrolling(), invited().assignment]
    binding = accepted()

    after_restore(0)

    assert {fresh(assignment).state for assignment in starting} == {"cancelled"}
    assert fresh(binding).holds
    assert not Assignment.objects.filter(searching=True).exists()
    assert not Message.objects.filter(state__in=PENDING_STATES).exists()
    assert Outbox.objects.get().handled_to == Notification.objects.latest("id").pk


@pytest.mark.parametrize(("ahead", "step"), [(-1, 1), (0, 1), (50, 51)])
def test_numbers_go_on_above_both_ledgers(ahead, step):
    last = a_todo().pk
    after_restore(last + ahead)
    assert a_todo().pk == last + step
