import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from activity.notify import inbox
from control.operations.review import send_back
from fleet.queue import overview, readiness
from fleet.worker.envelope import envelope
from ledger.commands import assignments, bindings, invitations, overrides, queue, sessions, todos
from ledger.commands.recovery import after_restore
from ledger.models import Assignment, Event, Host, QueueEntry
from ledger.queries.lookups import active_assignment
from tests.support.ledger import OWNER, WORKER, a_host, a_todo, accepted, prepared
from tests.support.queue import accept, beat, fail, finish, queued, set_reachable

pytestmark = pytest.mark.usefixtures("office_is_up")
SHOP = ("office", "/home/dad/shop")


def started():
    return list(Assignment.objects.order_by("id").values_list("todo", flat=True))


def entry_of(todo):
    return QueueEntry.objects.filter(todo=todo).latest("id")


def told(words):
    return [item.text for item in inbox.items() if words in item.text]


def test_entries_start_by_priority_and_then_as_they_were_queued():
    first, second, urgent = queued(), queued(), queued(a_todo(priority="urgent"))
    for todo in (urgent, first, second):
        beat()
        assert started()[-1] == todo.pk
        finish(accept(todo))
    assert Assignment.objects.first().source == OWNER.source


def test_a_direct_run_counts_and_is_not_held_and_the_limit_is_checked_again_at_the_start():
    todo = queued()
    direct = [prepared(), prepared()]
    readiness.start(entry_of(todo).pk, SHOP)
    assert started() == [each.todo_id for each in direct]


def test_a_follower_keeps_its_turn_while_its_predecessor_s_commits_are_being_recorded():
    first = queued()
    beat()
    follower, other = queued(a_todo(priority="high", after=[first.pk])), queued()
    bindings.resolve(WORKER, accept(first), "Done.")
    assert beat() == [("start_follower", entry_of(follower).pk, *SHOP)]
    readiness.start_follower(entry_of(follower).pk, *SHOP)
    beat()
    assert started() == [first.pk]
    assert f"behind #{follower.pk}" in overview.waits()[other.pk].text


def take(todo):
    session = sessions.session_for("claude", Host.objects.get().pk, "by-hand", "/x")
    invitations.take(WORKER, todo.pk, session, None, "/x", {})


@pytest.mark.parametrize("deal", [prepared, take, lambda t: overrides.close(OWNER, t.pk, "No.")])
def test_dealing_with_a_queued_todo_by_hand_ends_its_entry(deal):
    todo = queued()
    deal(todo)
    assert entry_of(todo).state == "cancelled"
    beat()
    assert not told("drained")


def test_a_host_that_is_away_holds_its_entries_and_fails_none(clock):
    a_host("mini")
    todo = queued(host="mini")
    for _ in range(4):
        beat()
        set_reachable("mini", False)
        fail(todo, "mini did not answer.")
        clock.advance(7 * 24 * 3600)
        beat()
        assert overview.waits()[todo.pk].text == "Waits for mini, which is away."
        set_reachable("mini")
    beat()
    assert (entry_of(todo).state, overview.overview()["paused"]) == ("started", None)


@pytest.mark.parametrize(
    ("end", "words"),
    [
        (lambda t: overrides.close(OWNER, t.pk, "No.", dropped=True), "was dropped"),
        (lambda t: bindings.release(WORKER, accept(t).pk, "Too hard."), "was given back"),
        (fail, "did not start"),
    ],
)
def test_a_predecessor_that_came_to_nothing_holds_its_followers_and_the_owner_is_told_once(
    end, words
):
    first = queued()
    followers = [queued(a_todo(after=[first.pk])) for _ in range(2)]
    beat()
    end(first)
    assert beat() == beat() == []
    [notice] = told("cannot start")
    assert f"#{first.pk} {words}" in notice
    assert f"The same holds #{followers[1].pk}" in notice

    for follower in followers:
        todos.edit(OWNER, follower.pk, not_after=[first.pk])
    beat()
    assert (told("cannot start"), started()[-1]) == ([], followers[0].pk)


def test_three_failures_pause_the_queue_and_it_has_three_more_after_a_resume(clock):
    batch = [queued() for _ in range(8)]
    for todo in batch[:3]:
        beat()
        fail(todo)
    beat()
    beat()
    assert len(started()) == 3
    [notice] = told("paused")
    assert "with 5 waiting" in notice
    assert "failed in a row. The last: Not signed in." in notice

    clock.advance(1)
    queue.resume(OWNER)
    clock.advance(1)
    assert told("paused") == []
    for todo in batch[3:5]:
        beat()
        fail(todo)
    beat()
    assert started()[-1] == batch[5].pk


def test_one_summary_when_the_queue_has_drained_and_another_for_the_next_night():
    good, bad, unwanted = queued(), queued(), queued()
    queue.cancel(OWNER, [unwanted.pk])
    beat()
    finish(accept(good))
    beat()
    assert told("drained") == []
    fail(bad)
    beat()
    events = Event.objects.count()
    beat()
    assert Event.objects.count() == events
    [summary] = told("drained")
    assert summary.splitlines()[:3] == [
        "The queue has drained: 1 completed, 1 cancelled, 1 failed.",
        "",
        f"- #{bad.pk} Fix the tab strip: failed. Not signed in.",
    ]
    queued(bad)
    beat()
    finish(accept(bad))
    beat()
    assert told("drained")[0].startswith("The queue has drained: 1 completed.")


def test_a_todo_can_be_queued_again_before_a_beat_has_seen_its_assignment_end():
    todo = queued()
    beat()
    assignments.cancel(OWNER, active_assignment(todo.pk).pk)
    queued(todo)
    assert list(todo.queue_entries.values_list("state", flat=True).order_by("id")) == [
        "cancelled",
        "waiting",
    ]


def test_after_a_restore_nothing_starts_and_what_was_starting_is_not_started_again():
    was_starting, next_up = queued(), queued()
    beat()
    after_restore({})
    beat()
    assert started() == [was_starting.pk]
    assert "restored from a backup" in told("paused")[0]
    queue.resume(OWNER)
    beat()
    assert started() == [was_starting.pk, next_up.pk]


def test_the_envelope_has_the_last_report_of_each_predecessor():
    first, unfinished = accepted(a_todo("Lay the table")), a_todo("Cook")
    bindings.keep_report(WORKER, first.pk, "Half laid.")
    finish(first, report="Laid for four.")
    text = envelope(accepted(a_todo(after=[first.todo_id, unfinished.pk])))
    assert "Lay the table\nThat todo is completed" in text
    assert "Laid for four." in text
    assert "Half laid." not in text
    assert "Cook\nThat todo is not finished" in text


def test_a_beat_and_the_overview_take_no_more_queries_for_a_longer_queue():
    blocker = accepted()
    counts = []
    for _ in range(2):
        for _ in range(5):
            queued(a_todo(after=[blocker.todo_id]))
            queued()
        with CaptureQueriesContext(connection) as queries:
            beat()
            overview.overview()
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_a_result_that_was_sent_back_holds_its_follower_before_its_worker_has_accepted():
    finish(first := accepted())
    follower = queued(a_todo(after=[first.todo_id]), changes=False)
    send_back(OWNER, first.todo_id, "The empty cart breaks it.", None, None)
    assert beat() == []
    assert overview.waits()[follower.pk].text == f"Waits for #{first.todo_id}."
