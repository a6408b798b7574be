import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from ledger.commands import overrides, places
from ledger.models import QueueEntry
from tests.support.ledger import OWNER, a_host, a_plan, a_todo, prepared


@pytest.fixture
def todos(db):
    a_plan()
    return [a_todo(project="shop").pk for _ in range(3)]


def test_ready_means_open_not_starting_and_after_completed_todos_only(api):
    completed, dropped, starting, free = a_todo(), a_todo(), prepared().todo, a_todo()
    overrides.close(OWNER, completed.pk, "Done.")
    overrides.close(OWNER, dropped.pk, "No.", dropped=True)
    after = {each: a_todo(after=[completed.pk, each.pk]) for each in (completed, dropped, starting)}

    ready = api.get("todos", ready="true").json()["items"]

    assert [todo["id"] for todo in ready] == [after[completed].pk, free.pk]
    listed = {todo["id"]: todo["blocked_by"] for todo in api.get("todos").json()["items"]}
    assert listed[after[dropped].pk] == [dropped.pk]
    shown = api.get(f"todos/{dropped.pk}").json()
    assert [todo["id"] for todo in shown["before"]] == [after[dropped].pk]


def test_a_selection_is_queued_whole_or_not_at_all_and_only_once(api, todos):
    overrides.close(OWNER, todos[2], "Done.")
    refused = api.command("queue.add", ids=todos)
    assert refused.status_code == 409
    assert f"because of #{todos[2]}" in refused.json()["error"]["message"]
    assert not QueueEntry.objects.exists()

    answers = [api.command("queue.add", key="k", ids=todos[:2]).json() for _ in range(2)]
    assert answers[1] == {**answers[0], "replayed": True}
    assert "already in the queue" in api.command("queue.add", ids=todos[:1]).text


def test_each_further_todo_costs_no_query_but_its_event(api, todos):
    def queries(count):
        ids = [a_todo(project="shop").pk for _ in range(count)]
        with CaptureQueriesContext(connection) as made:
            assert len(api.command("queue.add", ids=ids).json()["items"]) == count
        return len(made)

    queries(1)
    assert queries(22) - queries(2) == 20


@pytest.mark.parametrize("hosts", [("office", "mini"), ("mini", "office")])
def test_a_chain_between_office_and_another_host_is_warned_of_as_it_is_queued(api, hosts):
    a_host("mini")
    a_plan(host="mini")

    def problems():
        first = a_todo(project="shop")
        api.command("queue.add", ids=[a_todo(project="shop", after=[first.pk]).pk], host=hosts[1])
        return api.command("queue.add", ids=[first.pk], host=hosts[0]).json()["problems"]

    a_plan()
    assert "`coop project set shop --sync`" in problems()[0]
    places.configure_project(OWNER, "shop", {}, syncs_on_office=True)
    assert problems() == []


def test_entries_are_paused_resumed_and_cancelled_by_their_todos_numbers(api, todos):
    api.command("queue.add", ids=todos)
    items = api.command("queue.pause", ids=todos[:2]).json()["items"]
    assert [entry["waits_for"]["cause"] for entry in items] == ["paused", "paused", "host"]
    items = api.command("queue.resume", ids=todos[:1]).json()["items"]
    assert [entry["paused"] for entry in items] == [False, True, False]
    api.command("queue.cancel", ids=todos[:1])
    assert "is not in the queue" in api.command("queue.cancel", ids=todos).text
    assert len(api.command("queue.cancel", all=True).json()["items"]) == 2
    assert api.get("queue").json()["items"] == []


def test_a_limit_keeps_what_is_not_given_until_it_is_reset(api, todos):
    def shop(**numbers):
        limits = api.command("queue.limit", project="SHOP", **numbers).json()["limits"]
        [found] = [each for each in limits["projects"] if each["name"] == "shop"]
        return found["workers"], found["per_checkout"]

    assert shop(workers=0) == (0, 1)
    assert shop(per_checkout=2) == (0, 2)
    assert shop(reset=True) == (None, 1)


@pytest.mark.parametrize(
    ("name", "params", "words"),
    [
        ("queue.add", {"ids": []}, "at least one"),
        ("queue.cancel", {}, "or say all"),
        ("queue.limit", {"workers": 2}, "a host or for a project"),
        ("queue.limit", {"host": "office"}, "Give workers"),
        ("queue.limit", {"host": "office", "per_checkout": 2}, "a project's limit"),
        ("queue.limit", {"host": "office", "workers": -1}, "from 0"),
    ],
)
def test_an_unclear_request_is_refused(api, name, params, words):
    answer = api.command(name, **params)
    assert (answer.status_code, words in answer.json()["error"]["message"]) == (400, True)


def test_the_facade_orders_todos_and_the_chief_has_no_part_in_it(api, todos):
    added = api.control("add", {"title": "Next", "project": "shop", "after": todos}).json()["todo"]
    assert added["project"] == "shop"
    assert [each["id"] for each in api.get(f"todos/{added['id']}").json()["after"]] == todos
    assert api.control("list", {"ready": True}).status_code == 400
    assert api.command("queue.add", role="chief", ids=todos).status_code == 403
