"""Plans, second opinions and reverts, from the worker's verbs and the operator's API."""

import re
from types import SimpleNamespace

import pytest

from activity.notify import inbox
from fleet.queue import overview
from fleet.worker import results
from fleet.worker.envelope import envelope
from ledger import clock
from ledger.commands import bindings, invitations, overrides, sessions
from ledger.models import Assignment, Dependency, Evidence, PullRequest, QueueEntry, Todo
from ledger.queries.lookups import live_dispatch
from ledger.wire.refusals import Conflict
from tests.support.ledger import OWNER, WORKER, a_host, a_plan, a_todo, accepted, fresh, resolved
from tests.support.queue import accept, finish, queued
from tests.support.results import a_planner, a_result, file_part

pytestmark = pytest.mark.django_db


def a_chain(**plan):
    """A proposed plan of three parts, each after the one before."""
    planner = a_planner(**plan)
    table = file_part(planner, "Add the table")
    api = file_part(planner, "Add the API", table, planner.todo_id)
    page = file_part(planner, "Add the page", api)
    bindings.propose(WORKER, planner, "From the bottom up.")
    return fresh(planner.todo), table, api, page


def refusal(answer):
    assert answer.status_code in (400, 409), answer.json()
    return answer.json()["error"]["message"]


def take_up(todo_id):
    offer = live_dispatch(todo_id)
    return invitations.accept(WORKER, offer.token, offer.session_id, {})


def test_a_run_that_plans_may_change_nothing_and_is_told_how_to_file_parts(api):
    a_plan()
    todo = a_todo(project="shop")
    assert api.command("run", id=todo.pk, plan=True).json()["assignment"]["changes"] is False
    text = envelope(accept(todo))
    assert "do not carry this todo out" in text
    assert re.search(r"todo drop 'NUMBER' 'REASON'$", text, re.MULTILINE)

    api.command("handover", id=todo.pk, vendor="codex")
    assert todo.assignments.latest("id").plan


def test_a_plan_starts_nothing_until_it_is_approved_and_then_runs_as_its_planner_did(api):
    a_host()
    a_plan()
    parent, table, middle, page = a_chain(host="mini", vendor="codex", model="gpt-5.5")
    shown = api.get(f"todos/{parent.pk}/plan").json()
    assert [(i["id"], i["after"]) for i in shown["items"]] == [
        (table, []),
        (middle, [table]),
        (page, [middle]),
    ]
    [notice] = [item.text for item in inbox.items()]
    assert f"- #{page} Add the page (after #{middle})" in notice
    assert (parent.status, QueueEntry.objects.count()) == ("open", 0)
    assert "through its plan" in refusal(api.command("run", id=parent.pk, project="shop"))
    assert "through its plan" in refusal(api.command("queue.add", ids=[parent.pk], project="shop"))
    assert "approve it" in refusal(api.command("review.good", id=parent.pk))

    api.command("plan.approve", id=parent.pk, without=[middle], result=shown["result"])

    entries = QueueEntry.objects.order_by("id")
    assert [(e.todo_id, e.host.name, e.vendor, e.model, e.changes, e.plan) for e in entries] == [
        (each, "mini", "codex", "gpt-5.5", True, False) for each in (table, page)
    ]
    assert list(Dependency.objects.filter(todo=page).values_list("predecessor")) == [(table,)]
    assert (inbox.items(), api.get("review").json()["items"]) == ([], [])
    assert "approved already" in refusal(api.command("plan.approve", id=parent.pk))


def test_a_refused_approval_changes_nothing(api):
    parent, table, *_ = a_chain()
    other = a_todo()
    assert "not a part" in refusal(api.command("plan.approve", id=parent.pk, without=[other.pk]))
    assert "has no plan" in refusal(api.command("plan.approve", id=table))
    assert api.get(f"todos/{parent.pk}/plan").json()["result"]
    assert (fresh(other).status, QueueEntry.objects.count()) == ("open", 0)


def test_the_parts_wait_for_what_the_parent_waits_for(api):
    earlier = a_todo()
    planner = a_planner(a_todo(after=[earlier.pk]))
    part = file_part(planner, "All of it")
    bindings.propose(WORKER, planner, "One part.")
    api.command("plan.approve", id=planner.todo_id)
    assert f"Waits for #{earlier.pk}" in overview.waits()[part].text


def test_the_parent_closes_with_its_parts_and_opens_again_with_one(api):
    parent, *parts = a_chain()
    follower = queued(a_todo(after=[parent.pk]))
    assert overview.waits()[follower.pk].text == f"Waits for #{parent.pk}."
    for part in parts:
        assert fresh(parent).status == "open"
        resolved(Todo.objects.get(pk=part))
    assert fresh(parent).outcome == "completed"
    assert any("Done, with all its parts" in item.text for item in inbox.items())
    assert [item["todo"]["id"] for item in api.get("review").json()["items"]] == parts

    api.command("review.back", id=parts[0], body="Add an index.")
    rework = take_up(parts[0])
    assert fresh(parent).is_planned
    finish(rework)
    assert fresh(parent).outcome == "completed"


def after_a_finished_plan():
    """Gives a queued follower of the parent, and the first part's binding."""
    parent, *parts = a_chain()
    first, *_ = [resolved(Todo.objects.get(pk=part)) for part in parts]
    return queued(a_todo(after=[parent.pk])), first


def test_what_follows_a_plan_does_not_start_on_a_part_that_was_sent_back(api):
    follower, part = after_a_finished_plan()
    api.command("review.back", id=part.todo_id, body="Add an index.")
    assert overview.waits()[follower.pk].text == f"Waits for #{part.todo_id}."

    invitations.lapse(live_dispatch(part.todo_id).pk, "The chat is silent.")
    assert f"Held: #{part.todo_id} was sent back" in overview.waits()[follower.pk].text

    api.command("review.good", id=part.todo_id)
    assert overview.waits()[follower.pk].cause not in ("held", "predecessors")


@pytest.mark.parametrize(("state", "cause"), [("open", "merge"), ("closed", "held")])
def test_what_follows_a_plan_waits_for_the_merge_of_its_parts(state, cause):
    follower, part = after_a_finished_plan()
    place = {"todo": part.todo, "project": part.project, "host": part.session.host}
    PullRequest.objects.create(**place, state=state, number=1, changed_at=clock.now())
    wait = overview.waits()[follower.pk]
    assert (wait.cause, f"#{part.todo_id}" in wait.text) == (cause, True)


def test_with_every_part_dropped_the_parent_is_an_ordinary_todo(api):
    parent, *parts = a_chain()
    for part in parts:
        overrides.close(OWNER, part, "No.", dropped=True)
    assert api.command("run", id=parent.pk, project="shop").status_code == 200


def test_a_plan_that_is_sent_back_is_revised_by_its_planner(api):
    parent, table, middle, page = a_chain()
    api.command("review.back", id=parent.pk, body="No page. Add docs.")
    assert "may still change" in refusal(api.command("plan.approve", id=parent.pk))
    planner = take_up(parent.pk)
    assert f"- #{page} Add the page" in envelope(planner)

    caller = SimpleNamespace(origin=WORKER, dispatch=lambda _: planner)
    results.drop(caller, page, "Not wanted.")
    with pytest.raises(Conflict, match="not a part"):
        results.drop(caller, a_todo().pk, "Not mine.")
    docs = file_part(planner, "Add docs", middle)
    bindings.propose(WORKER, planner, "Revised.")

    queued_now = api.command("plan.approve", id=parent.pk).json()["items"]
    assert [entry["todo_id"] for entry in queued_now] == [table, middle, docs]


def test_a_plan_whose_planner_is_gone_can_be_planned_again(api):
    parent, *_ = a_chain()
    sessions.mark_gone(parent.closed_by.session_id)
    assert "open again" in api.command("review.back", id=parent.pk, body="Less.").json()["message"]
    assert api.command("run", id=parent.pk, project="shop", plan=True).status_code == 200


def test_a_follow_up_shows_beside_its_result_and_closes_nothing(api):
    worker = accepted()
    follow_up = file_part(worker, "Mend the footer", worker.todo_id)
    finish(worker)
    [child] = api.get(f"todos/{worker.todo_id}/evidence").json()["children"]
    assert (child["id"], child["relation"]) == (follow_up, "follow_up")
    assert api.get(f"todos/{worker.todo_id}/plan").json()["items"] == []


def test_the_review_covers_every_round_since_the_last_that_looked_good(api):
    first = a_result({"a1": "cart.py"})
    todo_id = first.todo_id

    def another_round(commits):
        api.command("reply", id=todo_id, body="And?")
        a_result(commits, take_up(todo_id))
        [item] = api.get("review").json()["items"]
        return [commit["id"] for commit in item["result"]["commits"]], item["total"]

    assert another_round({}) == (["a1"], {"rounds": 2, "tokens": 2 * 22_210, "uncounted": 0})
    api.command("review.good", id=todo_id)
    assert another_round({"b2": "cart.py"})[0] == ["b2"]


def test_a_second_opinion_runs_where_the_commits_are_and_its_verdict_can_go_back(api):
    a_host()
    work = a_result({"a1": "cart.py"}, accepted(a_todo(body="Each coupon once."), host="mini"))
    assert "only on mini" in refusal(api.command("review.second", id=work.todo_id, host="office"))

    made = api.command("review.second", id=work.todo_id).json()["todo"]

    run = Assignment.objects.get(todo=made["id"])
    assert (run.vendor, run.host.name, run.changes) == ("codex", "mini", False)
    assert all(words in made["body"] for words in ("`a1`", "> Each coupon once.", "> Fixed it."))
    assert "is already" in refusal(api.command("review.second", id=work.todo_id))
    back = {"id": work.todo_id, "body": "", "opinion": made["id"]}
    assert "what is to change" in refusal(api.command("review.back", id=work.todo_id, body=" "))
    assert "not a finished" in refusal(api.command("review.back", **back))

    finish(accept(run.todo), report="Needs changes: cart.py:3.")
    [child] = api.get(f"todos/{work.todo_id}/evidence").json()["children"]
    assert child["verdict"] == "Needs changes: cart.py:3."
    assert api.command("review.back", **back).json()["entry"]["body"].endswith(child["verdict"])
    assert api.get("review").json()["items"] == []


def test_another_model_of_the_same_vendor_can_give_the_opinion(api):
    made = api.command("review.second", id=a_result({}).todo_id, model="opus").json()["todo"]
    assert Assignment.objects.values_list("vendor", "model").get(todo=made["id"]) == (
        "claude",
        "opus",
    )


def test_a_revert_names_the_commits_and_what_builds_on_them_and_starts_nothing(api):
    a_result({"00": "cart.py"})
    work = a_result({"a1": "cart.py", "b2": "tax.py"})
    same_file, _ = a_result({"c3": "tax.py"}), a_result({"d4": "docs.md"})
    follower = a_todo(after=[a_todo(after=[work.todo_id]).pk])

    answer = api.command("review.revert", id=work.todo_id).json()

    assert [(each["id"], each["why"]) for each in answer["later"]] == [
        (same_file.todo_id, "also changed tax.py"),
        (follower.pk - 1, "comes after it"),
        (follower.pk, "comes after it"),
    ]
    assert re.findall(r"`(\w\d)`", answer["todo"]["body"]) == ["b2", "a1"]
    assert not Assignment.objects.filter(todo=answer["todo"]["id"]).exists()
    assert Evidence.objects.get(dispatch=work).verdict == "reverted"
    assert "is already" in refusal(api.command("review.revert", id=work.todo_id))


def test_there_is_no_revert_without_known_commits(api):
    assert "nothing to revert" in refusal(api.command("review.revert", id=a_result({}).todo_id))
    assert "yet to read" in refusal(api.command("review.revert", id=resolved().todo_id))
