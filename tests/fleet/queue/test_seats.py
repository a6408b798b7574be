"""Any host, any vendor and several checkouts, from the API to the assignment."""

import pytest

from fleet.queue import overview, readiness
from fleet.queue.commits import needs_of
from ledger.commands import bindings, places, queue
from ledger.commands.queue import Obstacle
from ledger.models import Assignment, Host, Notification, QueueEntry, Shelf
from ledger.queries.lookups import active_assignment
from tests.support.ledger import OWNER, WORKER, a_host, a_todo, accepted, fresh, prepared
from tests.support.queue import accept, beat, fail, finish, reads, set_reachable

ONE, TWO, MINI = ("office", "/shop"), ("office", "/shop-2"), ("mini", "/shop")
FIT = {"version": "1", "problem": ""}


@pytest.fixture(autouse=True)
def shop(office_is_up, monkeypatch):
    monkeypatch.setattr(readiness, "foreseen", lambda *_: {})  # these hosts have no git
    a_host("mini")
    for spot in (ONE, TWO, MINI):
        places.add_checkout(OWNER, "shop", *spot, another=True)
    return places.configure_project(OWNER, "shop", {}, syncs_on_office=True)


@pytest.fixture
def queued(api):
    def add(count=1, after=(), **request):
        todos = [a_todo(project="shop", after=after) for _ in range(count)]
        answer = api.command("queue.add", ids=[todo.pk for todo in todos], **request)
        assert answer.status_code == 200, answer.text
        add.problems = answer.json()["problems"]
        return todos

    return add


def spot_of(todo):
    return (found := active_assignment(todo.pk)) and (found.host.name, found.folder)


def at(spot):
    return {"host": spot[0], "folder": spot[1]}


def waits(todo):
    return overview.waits()[todo.pk].text


def has_programs(host, **programs):
    places.observe_host(Host.objects.get(name=host).pk, vendors=programs)


def test_entries_take_every_free_checkout_and_say_why(queued, api):
    todos = queued(5, host="Any")
    assert {entry["host"] for entry in api.get("queue").json()["items"]} == {"any"}
    beat()
    assert [spot_of(todo) for todo in todos] == [ONE, MINI, TWO, None, None]
    assert waits(todos[3]) == "Waits for a place in any of 3 checkouts, behind #1, #2 and #3."
    finish(accept(todos[1]))
    beat()
    shown = api.get(f"todos/{todos[3].pk}").json()
    assert (shown["queue_entry"]["host"], shown["assignment"]["host"]) == ("mini", "mini")
    assert shown["assignment"]["chosen_because"] == "It was the only free one of 3 checkouts."


def test_a_named_host_uses_all_its_checkouts_and_no_other(queued):
    todos = queued(3, host="office")
    beat()
    assert [spot_of(todo) for todo in todos] == [ONE, TWO, None]


def test_an_entry_that_can_go_anywhere_leaves_another_its_only_checkout(queued):
    prepared(**at(ONE))
    [free], [bound] = queued(host="any"), queued(host="mini")
    beat()
    assert (spot_of(free), spot_of(bound)) == (TWO, MINI)


@pytest.mark.parametrize(
    ("host", "spots", "words"),
    [("any", [MINI, None], "office is left out"), ("office", [ONE, None], "only /shop is used")],
)
def test_a_checkout_that_does_not_sync_is_not_spread_over(queued, host, spots, words):
    places.configure_project(OWNER, "shop", {}, syncs_on_office=False)
    todos = queued(2, host=host)
    beat()
    assert [spot_of(todo) for todo in todos] == spots
    [problem] = queued.problems
    assert words in problem
    assert "`coop project set shop --sync`" in problem


@pytest.mark.parametrize("syncs", [True, False])
def test_a_follower_goes_to_the_commits_and_elsewhere_only_if_they_can_arrive(queued, syncs):
    places.configure_project(OWNER, "shop", {}, syncs_on_office=syncs)
    finish(first := accepted(**at(TWO)), ["c0ffee"])
    [follower] = queued(after=[first.todo_id], host="any")
    entry = QueueEntry.objects.get()
    assert beat() == [("start_follower", entry.pk, *TWO)]
    prepared(**at(TWO))
    assert beat() == [("start_follower", entry.pk, *MINI)] * syncs
    assert syncs or waits(follower).endswith("The commits that it comes after are only there.")
    # What was seen in one checkout says nothing of the one that is chosen now.
    readiness.start(entry.pk, TWO, needs_of(entry, TWO))
    assert spot_of(follower) is None


def test_work_that_is_set_aside_ties_its_todo_to_the_checkout(api):
    first = accepted(**at(TWO))
    bindings.release(WORKER, first.pk, "Later.")
    Shelf.objects.all().delete()
    Shelf.objects.create(dispatch=first, state="kept", created_at=first.accepted_at)
    other = accepted(**at(TWO))
    api.command("run", id=first.todo_id, project="shop", host="any")
    beat()
    assert waits(first.todo).endswith("Its unfinished work is there.")
    finish(other)
    beat()
    assert spot_of(first.todo) == TWO


def test_an_unfit_checkout_is_gone_around_and_the_owner_is_told_only_of_no_way_out(queued, clock):
    set_reachable("mini", False)
    first, second = queued(2, host="any")

    def hold(todo):
        unfit = Obstacle(f"{spot_of(todo)[1]} is in a rebase.", True, holds_all_changes=True)
        queue.hold_back(active_assignment(todo.pk).pk, unfit, 20)

    beat()
    hold(first)
    beat()
    assert "behind #2" in waits(first)
    assert not Notification.objects.exists()
    hold(second)
    for _ in range(3):
        beat()
        clock.advance(20)
    [told] = Notification.objects.all()
    assert "/shop is in a rebase." in told.text
    set_reachable("mini")
    beat()
    assert spot_of(first) == MINI


def test_an_entry_whose_host_left_before_acceptance_starts_on_another(queued):
    _, todo = queued(2, host="any")
    beat()
    set_reachable("mini", False)
    fail(todo)
    beat()
    assert spot_of(todo) == TWO


def test_any_vendor_goes_around_a_limit_without_the_other_s_model_and_moves_nobody(queued):
    places.set_defaults(OWNER, "shop", model="opus")
    [first] = queued(vendor="any")
    beat()
    reads(accept(first).session, "error", rate_limited=True)
    [named], [second] = queued(vendor="claude"), queued(vendor="any")
    beat()
    runs = Assignment.objects.order_by("id").values_list("todo", "vendor", "model")
    assert list(runs) == [(first.pk, "claude", "opus"), (second.pk, "codex", "")]
    assert active_assignment(second.pk).chosen_because.endswith("Claude Code was at its limit.")
    assert "rate limit of Claude Code" in waits(named)


@pytest.mark.parametrize("lack", ["missing", "signed out", "no sandbox"])
def test_any_vendor_passes_over_one_that_cannot_work_there(queued, lack):
    claude = {
        "missing": {"version": "", "problem": "It is not installed."},
        "signed out": {"version": "1", "problem": "It is signed out."},
    }
    has_programs("mini", claude=claude.get(lack, FIT), codex=FIT)
    if lack == "no sandbox":
        places.configure_project(OWNER, "shop", {"codex": "sandbox", "claude": "commit"})
    [todo] = queued(host="mini", vendor="any")
    beat()
    assert active_assignment(todo.pk).vendor == "codex"


def test_any_host_passes_over_one_without_the_named_vendor(queued):
    has_programs("office", claude=FIT, codex={"version": "", "problem": "It is not installed."})
    todos = queued(2, host="any", vendor="codex")
    beat()
    assert [spot_of(todo) for todo in todos] == [MINI, None]


def test_a_vendor_that_fails_to_start_is_passed_over_by_all_until_none_is_left(queued):
    first, second = queued(2, host="mini", vendor="any")
    beat()
    fail(first, "The sandbox needs bubblewrap.")
    beat()
    finish(accept(first))
    for _ in range(6):
        beat()
        if active_assignment(second.pk):
            fail(second)
    vendors = [[each.vendor for each in t.assignments.order_by("id")] for t in (first, second)]
    assert vendors[0] == ["claude", "codex"]
    assert vendors[1][:2] == ["codex", "claude"]
    assert second.queue_entries.get().state == "failed"


def test_a_run_by_hand_takes_a_free_checkout_and_is_never_held(api):
    todos = [a_todo(project="shop") for _ in range(4)]
    for todo, host in zip(todos, ["office", "office", "any", "any"], strict=True):
        api.command("run", id=todo.pk, host=host, when_ready=False)
    assert [spot_of(todo) for todo in todos] == [ONE, TWO, MINI, MINI]


def test_a_handover_stays_in_the_checkout_that_has_the_work(api, monkeypatch):
    monkeypatch.setattr("fleet.launch.launches.require_startable", lambda *_: None)
    monkeypatch.setattr("fleet.worker.replies.look_at_worker", lambda _: None)
    held = accepted(**at(TWO))
    assert api.command("handover", id=held.todo_id, vendor="codex").status_code == 200
    assert spot_of(held.todo) == TWO


def test_checkouts_are_added_beside_each_other_and_removed_when_free(api, shop):
    def remove(path):
        return api.command("project.remove_checkout", name="shop", path=path)

    with pytest.raises(Exception, match="overlaps the checkout /shop"):
        places.add_checkout(OWNER, "shop", "office", "/shop/web", another=True)
    held = accepted(**at(ONE))
    assert "is under way" in remove("/shop").text
    assert "It has: /shop, /shop-2." in remove("/shop-3").text
    finish(held)
    left = remove("/shop/").json()["project"]
    assert left["checkouts"] == {"office": "/shop-2", "mini": "/shop"}
    assert fresh(shop).checkouts.count() == len(left["all_checkouts"]) == 2


def test_entries_are_moved_and_take_the_other_s_priority(queued, api):
    def move(todo_id, before):
        answer = api.command("queue.move", id=todo_id, before=before).json()
        return [entry["todo_id"] for entry in answer["items"]], answer["message"]

    queued(4)
    assert move(4, 2) == ([1, 4, 2, 3], "#4 goes before #2.")
    assert move(1, 3)[0] == [4, 2, 1, 3]
    queued()
    api.command("edit", id=3, priority="high")
    assert move(5, 3) == (
        [5, 3, 4, 2, 1],
        "#5 goes before #3. Its priority is high now, like that todo's.",
    )
    assert "cannot go before itself" in api.command("queue.move", id=1, before=1).text
    beat()
    assert list(Assignment.objects.order_by("id").values_list("todo", flat=True)) == [5, 3]
    assert "has already started" in api.command("queue.move", id=1, before=5).text


def test_an_entry_that_has_lost_its_checkout_is_held_and_the_others_go_on(queued):
    [stranded], [other] = queued(host="mini"), queued(host="office")
    places.remove_checkout(OWNER, "shop", *MINI)
    beat()
    assert (spot_of(stranded), spot_of(other)) == (None, ONE)
    assert waits(stranded).startswith("Held: shop on mini is archived or has no checkout.")
    assert waits(stranded) in Notification.objects.get(todo=stranded).text
