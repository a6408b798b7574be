from dataclasses import replace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from fleet.queue import rate_limits
from fleet.vendors.snapshot import PendingCall, Snapshot, Step
from ledger.commands import bindings, invitations, overrides, sessions
from ledger.models import Obligation
from tests.support.ledger import OWNER, WORKER, a_host, a_todo, accepted, fresh
from tests.support.supervision import (
    HOUR,
    MINUTE,
    STOPPED,
    UNKNOWN,
    failing,
    idle,
    inbox_types,
    prompting,
    prompts,
    reads,
    told,
    types_told,
    working,
)

LINK = "https://claude.ai/code/session_01"


def on_mini(count, **plan):
    a_host("mini")
    return [accepted(host="mini", folder=f"/home/dad/{each}", **plan) for each in range(count)]


def test_an_hours_wait_is_one_notice_and_one_escalation_across_restarts(office, dispatch):
    began = reads(dispatch, prompting(link=LINK)).activity_since
    office.passes(59)
    assert (told(), inbox_types()) == ([], ["waiting"])
    office.passes(1)
    assert types_told() == ["waiting"]
    office.passes(14 * MINUTE - 1, step=5 * MINUTE)
    assert types_told() == ["waiting"]
    office.passes(1)
    assert types_told() == ["waiting", "escalation"]
    for _ in range(4):
        office.sleep(MINUTE)
        reads(dispatch, UNKNOWN)
        office.beat()
        assert reads(dispatch, prompting(link=LINK)).activity_since == began
        office.passes(20 * MINUTE, step=10 * MINUTE)

    notice, escalation = told()
    for each in (notice, escalation):
        assert each.heading == f"#{dispatch.todo_id} Fix the tab strip (office)"
        assert each.text.endswith(f"Permission for Bash: rm -r drafts\n\nAnswer it: {LINK}")
    assert escalation.text.startswith("Unanswered for 15 min.")
    assert fresh(dispatch.session).activity_escalated == began
    assert (inbox_types(), prompts()) == (["escalation"], [])
    reads(dispatch, working())
    assert inbox_types() == []


@pytest.mark.parametrize("second", [prompting("make"), prompting(prompt_id="asked again")])
def test_a_second_question_is_a_second_wait_with_no_reading_between(office, dispatch, second):
    for snapshot in (prompting(), second):
        reads(dispatch, snapshot)
        office.passes(16 * MINUTE, step=4 * MINUTE)
    assert types_told() == ["waiting", "escalation"] * 2
    assert inbox_types() == ["escalation"]


def test_a_long_wait_unparks_every_obligation_of_its_chat_for_one_escalation(office):
    first = accepted(launches=False, mode="manual")
    second = invitations.take(WORKER, a_todo().pk, first.session, None, "/home/dad/shop", {})
    bindings.ask(WORKER, first.pk, "Blue?")
    Obligation.objects.update(due_at=office.clock.now.replace(year=2030), parked="For years.")
    reads(second, prompting())
    office.passes(15 * MINUTE, step=5 * MINUTE)
    assert types_told() == ["question", "waiting", "escalation"]
    assert "claude --resume" in told()[-1].text
    assert {each.due_at.year for each in Obligation.objects.all()} == {2027}


def test_work_that_moves_is_parked_for_ever(office, dispatch):
    for hour in range(6):
        reads(dispatch, working(moved_at=hour))
        office.passes(HOUR, step=HOUR / 2)
    assert (told(), fresh(dispatch.obligation).parked) == ([], "It is working.")


def test_a_call_that_hangs_for_hours_is_told_once_and_passes_when_it_moves(office, dispatch):
    hanging = working(recent=(Step("called", "Bash: make test"),))
    reads(dispatch, hanging)
    office.passes(2 * HOUR - 1, step=HOUR / 2)
    assert told() == []
    office.passes(5 * HOUR, step=HOUR / 2)
    [escalation] = told()
    assert "nothing has moved for 2 h" in escalation.text
    assert "Its last step: Bash: make test" in escalation.text
    reads(dispatch, replace(hanging, moved_at=2))
    assert inbox_types() == []


@pytest.mark.parametrize(
    "snapshot",
    [
        Snapshot("waiting", 100, pending=(PendingCall("Bash: make", 100, running=True),)),
        Snapshot("waiting", 100, moved_at=1300, last_words="Pushing."),
    ],
    ids=["a long command", "a stale waiting"],
)
def test_no_false_alarm(office, dispatch, snapshot):
    reads(dispatch, snapshot)
    office.passes(HOUR, step=10 * MINUTE)
    assert (told(), prompts(), inbox_types()) == ([], [], [])


def test_a_chat_that_exits_with_no_result_is_woken_once_and_then_escalated(office, dispatch):
    reads(dispatch, STOPPED)
    office.passes(30 * MINUTE, step=HOUR)
    assert ([words[:21] for words in prompts()], told()) == (["Your chat had stopped"], [])
    office.passes(2 * HOUR, step=20 * MINUTE)
    [escalation] = told()
    assert "Its last words: Half way." in escalation.text
    assert (len(prompts()), inbox_types()) == (1, ["escalation"])
    overrides.close(OWNER, dispatch.todo_id, "I finished it.")
    assert inbox_types() == []


def test_a_chat_that_the_owner_stopped_is_not_woken(office, dispatch):
    overrides.stop(OWNER, dispatch.todo_id)
    sessions.mark_stopped(dispatch.session_id, "")
    reads(dispatch, STOPPED)
    office.passes(HOUR, step=HOUR / 2)
    assert (prompts(), [each.text[:20] for each in told()]) == ([], ["You stopped the chat"])


def test_a_host_that_is_away_is_escalated_once_for_each_outage(office):
    chats = on_mini(3)
    for outage in (1, 2):
        for dispatch in chats:
            reads(dispatch, UNKNOWN)
        office.passes(2 * HOUR, step=HOUR / 2)
        assert types_told() == ["escalation"] * outage
        for dispatch in chats:
            reads(dispatch, working(outage))
        office.beat()
        assert inbox_types() == []
    numbers = ", ".join(f"#{dispatch.todo_id}" for dispatch in chats)
    assert told()[0].text.endswith(f"on mini: mini does not answer.\n\nOwed: {numbers}")


def test_each_error_is_noticed_and_one_is_escalated_for_each_vendor_on_a_host(office):
    for number, dispatch in enumerate([*on_mini(2), *on_mini(1, vendor="codex")]):
        reads(dispatch, failing(f"Signed out (request {number})"))
    office.passes(MINUTE)
    assert ["Signed out" in each.text for each in told("waiting")] == [True] * 3
    office.passes(2 * HOUR, step=HOUR / 2)
    assert [each.session.vendor for each in told("escalation")] == ["claude", "codex"]
    assert (len(told()), prompts()) == (5, [])


def test_a_night_of_retries_against_a_rate_limit_is_told_once(office, dispatch):
    for attempt in range(5):
        reads(dispatch, failing("Limit reached", rate_limited=True))
        rate_limits.tend()
        office.passes(31 * MINUTE, step=20 * MINUTE)
        assert inbox_types() in (["waiting"], ["escalation"])
        rate_limits.tend()
        reads(dispatch, working(attempt))
        office.beat()
    assert types_told() == ["waiting", "escalation"]
    reads(dispatch, failing("Signed out"))
    office.passes(MINUTE)
    assert "Signed out" in told()[-1].text


def test_a_nights_sleep_causes_no_storm(office):
    busy, resting, asking, slow_link = [accepted(folder=f"/{each}") for each in range(3)] + on_mini(
        1
    )
    snapshots = {busy: working(), resting: idle(), asking: prompting(), slow_link: working()}
    for dispatch, snapshot in snapshots.items():
        reads(dispatch, snapshot)
    reads(slow_link, UNKNOWN)
    office.sleep(9 * HOUR)
    office.passes(30, step=10)
    reads(slow_link, working(2))
    office.passes(MINUTE, step=30)
    assert [(each.type, each.todo_id) for each in told()] == [("escalation", asking.todo_id)]


def test_deadlines_keep_their_length_whatever_the_hosts_clock_says(office, dispatch):
    hosts_time = office.clock.now.timestamp() - 600
    call = PendingCall("Permission for Bash: make", hosts_time)
    reads(dispatch, Snapshot("waiting", hosts_time, pending=(call,), moved_at=hosts_time))
    office.passes(59)
    assert told() == []
    office.passes(1)
    assert types_told() == ["waiting"]


def test_the_queries_of_a_beat_do_not_grow_with_the_chats(office):
    def queries_with(more):
        for each in range(more):
            reads(accepted(folder=f"/{more}/{each}"), [prompting(), working(), failing()][each % 3])
        office.passes(2 * MINUTE)
        with CaptureQueriesContext(connection) as queries:
            office.beat()
        return len(queries)

    assert queries_with(3) == queries_with(12)
