"""Real git and the real `gh`, with the heartbeat's part done by hand."""

import pytest
from django.urls import reverse

from fleet.git import github, holds
from fleet.git.github import Repository
from fleet.links.shapes import Uncertain
from fleet.queue import facts, overview, readiness
from fleet.worker import branches, enrolment, pull_requests, results
from ledger import clock
from ledger.commands import overrides, places, todos
from ledger.models import Dispatch, Landing, Notification, PullRequest, QueueEntry, Session
from ledger.queries.lookups import active_assignment, dispatch_numbered, live_dispatch
from ledger.queries.pull_requests import SWITCHED
from ledger.queries.queue import on_standby
from tests.support import queue
from tests.support.github import BAD_GATEWAY, NOT_FOUND, SECONDARY_LIMIT, GitHub, primary_limit
from tests.support.ledger import OWNER, a_plan, a_todo, fresh, invited, prepared
from tests.support.links import local_link
from tests.support.processes import SYSTEM_PATH
from tests.support.signin import signed_in_client
from tests.support.unattended import (
    land,
    last_told,
    make_unattended,
    published,
    settle_shelves,
    take_a_step,
)
from tests.support.workshop import Worker, Workshop
from tests.support.world import GIT_CONFIG

ON = "git branch --show-current"


@pytest.fixture
def shop(db, scratch, monkeypatch):
    env = {"HOME": str(scratch), "PATH": f"{scratch}/bin:{SYSTEM_PATH}"}
    (scratch / ".gitconfig").write_text(GIT_CONFIG)
    with local_link(env) as link, GitHub(scratch / "origin") as hub:
        shop = Workshop(scratch, env, link)
        shop.hub = hub
        hub.furnish(scratch, shop.folder)
        a_plan(folder=str(shop.folder))
        places.set_delivery(OWNER, "shop", by_pull_request=True)
        monkeypatch.setattr(readiness, "link_for", lambda host: link)
        yield shop


def accepts(shop, dispatch):
    worker = Worker(shop, dispatch)
    worker.envelope = enrolment.accept(worker.caller(), dispatch.token)["text"]
    worker.dispatch = dispatch_numbered(dispatch.pk)
    return worker


def starts(shop, todo=None):
    return accepts(shop, invited(todo, folder=str(shop.folder)))


def settle(shop):
    for _ in range(2):
        settle_shelves(shop)
        for dispatch in Dispatch.objects.filter(SWITCHED):
            branches.step(shop.link, dispatch)


def finishes(shop, worker, report="Done."):
    worker.done(report)
    land(shop)
    settle(shop)
    return worker


def delivered(shop, subject="Fix"):
    worker = starts(shop)
    worker.commits(subject)
    return finishes(shop, worker)


def reworks(shop, worker):
    todos.reply(OWNER, worker.todo_id, "Once more.")
    readiness.bring_back()
    return accepts(shop, live_dispatch(worker.todo_id))


def on_github(shop, number=1):
    return shop.hub.git(f"log --format=%s {shop.hub.pulls[number - 1]['head']['ref']}").split("\n")


def a_reviewer_commits(shop, subject):
    shop.sh(f"""git clone -q -b {PullRequest.objects.get().branch} ../origin ../{subject}
        cd ../{subject}; touch {subject}; git add .; git commit -qm {subject}; git push -q""")


def review_page(worker):
    return reverse("workspace:result", args=[worker.row().pk])


def status(worker):
    return fresh(worker.dispatch.todo).status


def fitness(shop, todo_id=0):
    plan = a_plan(folder=str(shop.folder))
    try:
        return branches.require_fit(shop.link, todo_id, plan.host, plan.project, plan.folder)
    except holds.Held as held:
        return str(held)


@pytest.mark.parametrize("unattended", [True, False])
def test_checked_work_becomes_a_pull_request_and_the_checkout_returns(shop, unattended):
    if unattended:
        make_unattended(shop, "test -e Theirs", syncs=False)
    title = "쿠폰 `touch x` @file " + "long " * 70
    worker = starts(shop, a_todo(title))
    branch = shop.sh(ON)
    assert branch.startswith("coop-1-")
    assert f"branch: {branch}" in worker.envelope
    assert "Do not pull or push" in worker.envelope
    worker.commits("Fix")
    shop.push_from_elsewhere("Theirs")
    secret = "ghp_" + "a1B2" * 9

    other = todos.add(OWNER, "Another").pk
    worker.done(f"Fixes #1 and #{other}, as #17 asks. I used {secret}\n" + "More. " * 12_000)
    land(shop)
    assert facts.places_taken()  # until it is back on main
    settle(shop)

    [pull] = shop.hub.pulls
    assert (pull["base"]["ref"], pull["title"][:20]) == ("main", title[:20])
    assert pull["body"].startswith(f"Fixes todo 1 and todo {other}, as #17 asks.")
    assert secret not in pull["body"]
    assert (on_github(shop), published(shop)) == (["Fix", "Theirs", "Open"], ["Theirs", "Open"])
    assert (status(worker), shop.sh(ON), facts.places_taken()) == ("done", "main", [])
    result = worker.gathered()
    assert [(each["subject"], each["pushed"]) for each in result["commits"]] == [("Fix", True)]
    assert (result["pull_request"]["url"], result["pull_request"]["state"]) == (
        pull["html_url"],
        "open",
    )
    assert f'<a href="{pull["html_url"]}"' in signed_in_client().get(review_page(worker)).text
    assert pull["html_url"] in Notification.objects.get(type="result").text
    assert [each for each in shop.hub.requests if each[0] != "GET"] == [
        ("POST", "/repos/owner/shop/pulls")
    ]


def test_a_failing_check_publishes_nothing_and_no_change_leaves_no_branch(shop):
    make_unattended(shop, "test ! -e Fix.txt")
    worker = starts(shop)
    worker.commits("Fix")
    finishes(shop, worker)
    assert (status(worker), shop.hub.git("branch")) == ("taken", "* main")

    worker.sh("git reset -q --hard main")
    worker.done("Nothing to do.")
    shop.see_checks_through()
    settle(shop)
    assert (status(worker), shop.sh("git branch"), shop.hub.pulls) == ("done", "* main", [])


@pytest.mark.parametrize(
    ("lost", "state"), [("repository_of", "open"), ("create", "open"), ("create", "merged")]
)
def test_an_end_after_the_push_or_the_request_makes_one(shop, monkeypatch, lost, state):
    worker, real = starts(shop), getattr(github, lost)
    worker.commits("Fix")

    def unanswered(*arguments):
        real(*arguments)
        raise Uncertain("The link was cut.")

    worker.done()
    monkeypatch.setattr(github, lost, unanswered)
    with pytest.raises(Uncertain):
        land(shop)
    monkeypatch.setattr(github, lost, real)
    if state == "merged":
        shop.hub.squash_and_merge(1)
    land(shop)

    assert (status(worker), len(shop.hub.pulls)) == ("done", 1)
    assert PullRequest.objects.get().state == state


def test_githubs_errors_are_waited_out_for_as_long_as_it_says(shop):
    worker = starts(shop)
    worker.commits("Fix")
    worker.done()

    def pause_after(hook, answer):
        setattr(shop.hub, hook, lambda method, path: method == "POST" and answer)
        take_a_step(shop)
        setattr(shop.hub, hook, lambda method, path: None)
        return (Landing.objects.get().due_at - clock.now()).total_seconds()

    assert 70 < pause_after("before", SECONDARY_LIMIT) <= 90
    assert 1700 < pause_after("before", primary_limit(1800)) <= 1800
    assert 40 < pause_after("after", BAD_GATEWAY) <= 60  # though it was opened
    land(shop)
    assert (status(worker), len(shop.hub.pulls)) == ("done", 1)


def test_a_refusal_asks_the_owner_and_the_next_report_opens_it(shop):
    worker = starts(shop)
    worker.commits("Fix")
    shop.hub.git("branch -m main trunk")
    finishes(shop, worker)
    assert "could not open their pull request" in fresh(worker.dispatch).question.body
    assert "Validation Failed" in fresh(worker.dispatch).question.body
    assert "base" in fresh(worker.dispatch).question.body

    shop.hub.git("branch -m trunk main")
    todos.reply(OWNER, worker.todo_id, "Mended.")
    worker.done()  # which is shown the reply
    finishes(shop, worker)
    assert (status(worker), on_github(shop)) == ("done", ["Fix", "Open"])


def test_what_keeps_gh_from_opening_one_is_named_before_a_launch(shop, monkeypatch):
    assert fitness(shop) == "main"
    shop.hub.before = lambda *_: BAD_GATEWAY
    assert fitness(shop) == "main"
    shop.hub.before = lambda *_: NOT_FOUND
    assert "cannot see github.localhost/owner/shop" in fitness(shop)
    shop.hub.before = lambda *_: None
    for account in ({"token": "revoked"}, {"token": ""}, {"host": "other.localhost"}):
        shop.hub.sign_in(shop.home, **account)
        assert "`gh auth login --hostname github.localhost`" in fitness(shop)
    monkeypatch.setattr(shop.link, "which", lambda program: None)
    assert "office has no `gh`" in fitness(shop)
    shop.sh("git remote set-url origin ../origin")
    assert "is not a repository on GitHub" in fitness(shop)


@pytest.mark.parametrize(
    "url",
    [
        "git@github.localhost:owner/shop.git",
        "ssh://git@GitHub.localhost:22/owner/shop",
        "https://user:secret@github.localhost/owner/shop/",
        "short:shop",
    ],
)
def test_a_remote_is_understood_however_it_is_written(shop, url):
    shop.sh(f"""git config url.git@github.localhost:owner/.insteadOf short:
        git remote set-url origin {url}""")
    found = github.repository_of(shop.link, str(shop.folder), "origin")
    assert found == Repository("github.localhost", "owner/shop")


def test_rework_waits_for_the_checkout_and_adds_to_the_same_one_without_a_rebase(shop):
    first = delivered(shop)
    pushed = shop.hub.tip(PullRequest.objects.get().branch)
    a_reviewer_commits(shop, "Suggested")
    shop.push_from_elsewhere("Theirs")
    other = starts(shop)
    with pytest.raises(holds.Held, match="#2 has the checkout"):
        branches.require_alone(prepared(folder=str(shop.folder)))
    overrides.close(OWNER, 3, "Not now.", dropped=True)
    assert "on the branch of #2" in fitness(shop)
    assert fitness(shop, other.todo_id) == shop.sh(ON)  # as in a hand-over

    todos.reply(OWNER, first.todo_id, "Once more.")
    readiness.bring_back()
    assert on_standby().exists()
    other.commits("Other")
    finishes(shop, other)
    readiness.bring_back()
    again = accepts(shop, live_dispatch(first.todo_id))
    again.commits("More")
    finishes(shop, again)

    assert on_github(shop) == ["More", "Suggested", "Fix", "Open"]
    assert on_github(shop, 2) == ["Other", "Theirs", "Open"]
    assert shop.hub.git(f"branch --contains {pushed}")
    assert (status(again), len(shop.hub.pulls), shop.sh(ON)) == ("done", 2, "main")
    assert [each["subject"] for each in again.gathered()["commits"]] == ["More"]


def test_a_published_branch_takes_newer_commits_only_by_a_merge(shop):
    first = delivered(shop)
    shop.push_from_elsewhere("Theirs")
    again = reworks(shop, first)
    again.sh("git merge --no-edit origin/main")
    a_reviewer_commits(shop, "Suggested")
    head = shop.sh("git rev-parse HEAD")
    finishes(shop, again)
    assert (status(again), shop.sh("git rev-parse HEAD")) == ("taken", head)

    again.sh(last_told().split("`")[1])
    finishes(shop, again)
    assert status(again) == "done"
    assert {"Fix", "Theirs", "Suggested"} < set(on_github(shop))


@pytest.mark.parametrize(
    ("ending", "commits"),
    [("squash_and_merge", ["More", "Squashed (#1)", "Open"]), ("close", ["More", "Fix", "Open"])],
)
def test_rework_after_its_end_gets_a_new_one(shop, ending, commits):
    first = delivered(shop)
    getattr(shop.hub, ending)(1)
    again = reworks(shop, first)
    again.commits("More")
    finishes(shop, again)
    assert (on_github(shop, 2), again.gathered()["pull_request"]["number"]) == (commits, 2)


def test_a_follower_waits_for_the_merge_and_is_held_while_it_is_closed(shop):
    first = delivered(shop)
    queue.set_reachable()
    follower = queue.queued(a_todo(after=[first.todo_id]), folder=str(shop.folder))
    assert "#2 starts only once you have merged" in overview.awaited_merges([follower.pk])[0]

    def waits_for():
        pull_requests.look(shop.link, PullRequest.objects.get().pk)
        return overview.waits()[follower.pk]

    assert waits_for().text == "Waits for you to merge the pull request of #1."
    shop.hub.sign_in(shop.home, token="revoked")
    assert waits_for() == waits_for()
    assert "gh auth login" in Notification.objects.get(type="failure").text
    shop.hub.sign_in(shop.home)
    shop.hub.close(1)
    assert (waits_for().needs_owner, first.gathered()["pull_request"]["state"]) == (True, "closed")

    shop.hub.squash_and_merge(1)
    assert (waits_for().cause, PullRequest.objects.get().due_at) == ("next", None)
    readiness.start_follower(QueueEntry.objects.get().pk, "office", str(shop.folder))
    assert active_assignment(follower.pk)
    assert shop.sh("git log -1 --format=%s") == "Squashed (#1)"


@pytest.mark.parametrize("leaves", ["ask", "release"])
def test_unfinished_work_is_set_aside_and_comes_back_on_its_own_branch(shop, leaves):
    make_unattended(shop)
    worker = starts(shop)
    branch = shop.sh(ON)
    worker.commits("Half")
    worker.sh("touch rest")
    getattr(results, leaves)(worker.caller(), "Which?", worker.todo_id)
    Session.objects.update(episode_activity="idle")
    settle(shop)
    assert (shop.sh(f"{ON}; git status -s"), facts.places_taken()) == ("main", [])
    delivered(shop, "Other")
    shop.hub.squash_and_merge(1)

    if leaves == "ask":
        todos.reply(OWNER, worker.todo_id, "The left one.")
        readiness.bring_back()
        settle(shop)
        assert not on_standby().exists()
    else:
        worker = starts(shop, fresh(worker.dispatch.todo))
    assert shop.sh(ON) == branch
    worker.sh("git add -A; git commit -m Rest")
    worker.done()  # which may be shown the reply
    finishes(shop, worker)
    assert on_github(shop, 2) == ["Rest", "Half", "Squashed (#1)", "Open"]


def test_outside_a_sandbox_unfinished_work_keeps_the_checkout_for_its_next_worker(shop):
    worker = starts(shop)
    branch = shop.sh(ON)
    worker.commits("Half")
    worker.sh("touch rest")
    overrides.steal(OWNER, worker.todo_id, "Mine.")
    settle(shop)
    assert (shop.sh(ON), len(facts.places_taken())) == (branch, 1)
    assert "uncommitted changes" in Notification.objects.get(type="failure").text

    intruder = starts(shop)
    assert (intruder.dispatch.state, intruder.dispatch.reason[-20:]) == (
        "released",
        "#1 has the checkout.",
    )
    settle(shop)

    worker = starts(shop, fresh(worker.dispatch.todo))
    half = shop.sh("git rev-parse HEAD")
    worker.sh("git add -A; git commit -m Rest")
    finishes(shop, worker, f"I went on from {half}.")
    assert (on_github(shop), shop.sh(ON)) == (["Rest", "Half", "Open"], "main")
    assert facts.places_taken() == []
