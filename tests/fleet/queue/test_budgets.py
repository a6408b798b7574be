import pytest

from activity import metering
from fleet.queue import budgets, overview
from fleet.scheduler import Beat
from fleet.vendors.snapshot import Window
from ledger import clock as ledger_clock
from ledger.commands import sessions
from ledger.models import Evidence, Host, Notification
from ledger.queries.standing import standing_of
from tests.support import queue
from tests.support.ledger import accepted, fresh, prepared
from tests.support.signin import signed_in_client
from tests.support.supervision import Office

pytestmark = pytest.mark.usefixtures("office_is_up")
HOUR = 3600


@pytest.fixture(autouse=True)
def _in_seoul(configure):
    """It is Saturday 2 January 2027, 18:00."""
    configure(time_zone="Asia/Seoul")


def limit(api, **numbers):
    answer = api.command("queue.limit", vendor="Claude", **numbers).json()
    return answer["limits"]["vendors"][0] if "limits" in answer else answer["error"]["message"]


def started_with(todo):
    queue.beat()
    return [each.vendor for each in todo.assignments.all()]


def meter():
    tasks = queue.Tasks()
    metering.meter_workers(Beat(ledger_clock.now(), HOUR, Host.objects.in_bulk(), None, tasks))
    return tasks.asked


def test_nothing_starts_past_a_day_s_tokens_until_the_owner_s_midnight(api, clock):
    limit(api, tokens_per_day="1k")
    first, second = queue.queued(), queue.queued()
    queue.beat()
    queue.finish(dispatch := queue.accept(first))
    assert started_with(second) == []
    assert overview.waits()[second.pk].text == f"Waits for the tokens of #{first.pk} to be counted."

    metering.keep_count(dispatch.pk, 700, clock.now)
    Evidence.objects.update(input_tokens=100, cached_tokens=800, output_tokens=100)
    clock.advance(6 * HOUR - 1)
    assert started_with(second) == []
    assert overview.waits()[second.pk].text == (
        "Waits until Sun 3 Jan 00:00 KST: Claude Code has used 1,000 of its 1,000 tokens for today."
    )
    clock.advance(1)

    assert started_with(second) == ["claude"]


def test_work_under_way_counts_and_an_entry_for_any_vendor_goes_round(api, clock):
    limit(api, tokens_per_day=1000)
    busy = accepted(project="blog", folder="/home/dad/blog")
    queue.reads(busy.session, "working", moved_mark=1)
    assert meter() == [("count", busy.pk)]
    metering.keep_count(busy.pk, 1200, fresh(busy.session).moved_at)
    assert meter() == []

    held, free = queue.queued(), queue.queued(any_vendor=True)

    assert (started_with(held), started_with(free)[:1]) == ([], ["codex"])
    assert standing_of(fresh(busy.todo)).name == "working"


def test_nothing_starts_past_a_share_of_a_window_until_it_resets(api, clock):
    assert "no subscription window, so stopping at 80% holds" in limit(api, stop_at="80%")["note"]
    now = int(clock.now.timestamp())
    budgets.note_windows(
        "claude", [Window(300, 80, now + HOUR), Window(10080, 9, now + 10**5)], now
    )
    budgets.note_windows("claude", [Window(300, 12, now + HOUR)], now - 60)  # from a quiet chat
    todo = queue.queued()

    assert started_with(todo) == []
    assert "19:00 KST: Claude Code has used 80% of its 5 h window" in overview.waits()[todo.pk].text
    clock.advance(HOUR)
    assert started_with(todo) == ["claude"]
    assert [each["name"] for each in budgets.overview()[0]["windows"]] == ["weekly"]


def test_a_budget_is_typed_freely_and_can_be_lifted(api):
    for typed in (1_500_000, "1,500,000", "1.5M", "1500 k", "150만"):
        assert limit(api, tokens_per_day=typed)["tokens_per_day"] == 1_500_000
    for typed in (0, "1,5M", "1.500", "lots", True):
        assert "must be a whole number" in limit(api, tokens_per_day=typed)
    assert "from 1 to 100" in limit(api, stop_at="0.8")
    assert "workers is a host's limit" in limit(api, workers=2)
    assert limit(api, stop_at=80)["tokens_per_day"] == 1_500_000

    lifted = limit(api, reset=True)

    assert (lifted["tokens_per_day"], lifted["stop_at"]) == (None, None)


def test_only_minutes_of_work_count(clock):
    dispatch = accepted(max_minutes=30)
    for activity, minutes in [("working", 20), ("needs_input", 300), ("working", 10)]:
        queue.reads(dispatch.session, activity)
        clock.advance(minutes * 60)
        meter()
    assert not fresh(dispatch.session).stop_due_at

    clock.advance(1)
    meter()

    assert fresh(dispatch.session).stop_due_at


def test_a_todo_past_its_tokens_is_stopped_stays_owed_and_is_told_of_once(clock):
    office, dispatch = Office(clock), accepted(max_tokens=5000)
    metering.keep_count(dispatch.pk, 5001, None)
    meter()
    sessions.mark_stopped(dispatch.session_id, "")
    queue.reads(dispatch.session, "stopped")
    for _ in range(3):
        meter()
        office.beat()
        clock.advance(HOUR)

    [told] = Notification.objects.exclude(type="accepted")
    assert told.text.startswith("It used 5,001 tokens, past its limit of 5,000, so Coop stopped")
    stands = standing_of(fresh(dispatch.todo))
    assert (stands.name, stands.note) == ("stopped", told.text)
    assert fresh(dispatch).holds
    assert not fresh(dispatch.obligation).discharged_at


def test_a_run_that_is_tried_again_from_its_page_keeps_its_limit():
    failed = prepared(max_tokens=5000)
    queue.fail(failed.todo)

    dialog = signed_in_client().get(f"/run?id={failed.todo_id}").text

    assert 'name="max_tokens" value="5000"' in dialog


def test_a_todo_that_is_handed_over_keeps_its_limits_unless_he_says(api):
    todo = accepted(max_minutes=30, max_tokens=5000).todo
    api.command("stop", id=todo.pk)

    api.command("handover", id=todo.pk, vendor="codex", max_minutes=0)

    run = todo.assignments.latest("id")
    assert (run.vendor, run.max_minutes, run.max_tokens) == ("codex", 0, 5000)
