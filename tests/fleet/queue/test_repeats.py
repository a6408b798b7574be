import pytest

from fleet.queue import overview, repeats
from fleet.scheduler import Beat
from ledger import clock as ledger_clock
from ledger.commands import overrides, places
from ledger.models import Assignment, Checkout, Notification, QueueEntry, Repeat, Todo
from ledger.wire.run_options import RunOptions
from tests.support import queue
from tests.support.ledger import OWNER, a_plan, a_todo

pytestmark = pytest.mark.django_db
HOUR, DAY = 3600, 86400


@pytest.fixture
def chore(clock, configure):
    """It is Saturday 2 January 2027, 18:00."""
    configure(time_zone="Asia/Seoul")
    a_plan()
    return a_todo("Update the dependencies", body="All of them.", project="shop", priority="high")


def copies(chore):
    """After one beat."""
    repeats.make_due(Beat(ledger_clock.now(), 0, {}, None, None))
    return list(Todo.objects.filter(pk__gt=chore.pk).order_by("id"))


def test_each_time_queues_one_copy_with_the_options(api, clock, chore):
    options = {"vendor": "codex", "effort": "low", "model": "gpt-5.5"}
    answer = api.command("repeat.add", id=chore.pk, when="Mon 03:00", **options).json()
    assert "Mon 4 Jan 03:00 KST, Mon 11 Jan 03:00 KST, Mon 18 Jan" in answer["message"]

    clock.advance(33 * HOUR - 1)
    assert copies(chore) == []
    clock.advance(1)
    [copy] = copies(chore)

    assert copies(chore) == [copy]
    assert (copy.title, copy.body, copy.priority_name) == (chore.title, "All of them.", "high")
    entry = QueueEntry.objects.get()
    assert (entry.todo, entry.options) == (copy, RunOptions(**options))


def test_a_time_is_skipped_while_the_last_copy_is_open(api, clock, chore):
    api.command("repeat.add", id=chore.pk, when="every day 7am")
    clock.advance(DAY)
    [first] = copies(chore)
    clock.advance(DAY)
    assert copies(chore) == [first]
    assert api.get("repeats").json()["items"][0]["skipped"] == f"#{first.pk} was still open."

    overrides.close(OWNER, first.pk, "Done by hand.")
    assert copies(chore) == [first]
    clock.advance(DAY)

    assert len(copies(chore)) == 2
    assert Repeat.objects.get().skipped == ""


def test_missed_times_make_one_todo(api, clock, chore):
    api.command("repeat.add", id=chore.pk, when="hourly", host="any", vendor="any")
    clock.advance(30 * DAY + 60)
    [copy] = copies(chore)
    overrides.close(OWNER, copy.pk, "Done by hand.")

    assert copies(chore) == [copy]
    assert list(copy.queue_entries.values_list("any_host", "any_vendor")) == [(True, True)]


def test_a_repeat_that_cannot_be_queued_makes_nothing_and_says_so_once(api, clock, chore):
    api.command("repeat.add", id=chore.pk, when="7am")
    Checkout.objects.all().delete()
    for _ in range(2):
        clock.advance(DAY)
        assert copies(chore) == []

    assert "has no checkout on office" in Notification.objects.get().text


def test_a_todo_has_one_repeat_until_it_is_removed(api, clock, chore):
    assert api.command("repeat.add", id=chore.pk, when="7").status_code == 400
    api.command("repeat.add", id=chore.pk, when="7am")
    assert api.command("repeat.add", id=chore.pk, when="8am").status_code == 409

    assert api.command("repeat.remove", id=chore.pk).status_code == 200

    clock.advance(DAY)
    assert copies(chore) == []
    assert api.command("repeat.remove", id=chore.pk).status_code == 409


@pytest.mark.parametrize("way", ["run", "queue.add"])
def test_an_entry_waits_for_its_time_and_holds_up_nothing(api, clock, chore, way):
    queue.set_reachable()
    which = {"ids": [chore.pk]} if way == "queue.add" else {"id": chore.pk}
    assert api.command(way, **which, at="2AM").status_code == 200
    other = queue.queued()
    queue.beat()
    assert overview.waits()[chore.pk].text == "Waits until Sun 3 Jan 02:00 KST."
    queue.finish(queue.accept(other))
    queue.beat()
    assert Notification.objects.filter(text__startswith="The queue has drained: 1 comp").exists()

    clock.advance(8 * HOUR - 1)
    queue.beat()
    assert not chore.assignments.exists()
    clock.advance(1)
    queue.beat()

    assert Assignment.objects.get(state="prepared").todo == chore


def test_a_repeat_for_any_vendor_keeps_the_project_s_model(api, clock, chore):
    places.set_defaults(OWNER, "shop", model="opus")
    api.command("repeat.add", id=chore.pk, when="7am", vendor="any")
    clock.advance(DAY)
    [copy] = copies(chore)

    assert list(copy.queue_entries.values_list("any_vendor", "model")) == [(True, "opus")]
