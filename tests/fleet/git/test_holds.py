"""A worker does not start where it would publish or disturb the owner's work."""

import re

import pytest

from control.operations import perform
from fleet.git.holds import SECONDS_BETWEEN, Held, require_fit
from fleet.launch import launches
from fleet.queue import overview, readiness
from ledger.commands import places
from ledger.models import Assignment, Notification
from ledger.queries.lookups import active_assignment
from ledger.wire.refusals import Conflict
from tests.support.ledger import OWNER, a_plan, a_todo, fresh, prepared
from tests.support.queue import beat, queued, set_reachable
from tests.support.unattended import make_unattended

pytestmark = pytest.mark.live

HIS = "touch diary; git add diary; git commit -qm Diary"
PAUSED = "git -c sequence.editor='sed -i.old s/pick/edit/' rebase -q -i --root"


@pytest.fixture(autouse=True)
def linked(shop, monkeypatch):
    for module in (readiness, launches):
        monkeypatch.setattr(module, "link_for", lambda host: shop.link)
    a_plan(folder=str(shop.folder))
    places.configure_project(OWNER, "shop", {}, syncs_on_office=True)
    set_reachable()


def hold(shop):
    plan = a_plan()
    try:
        require_fit(shop.link, plan.host, plan.project, str(shop.folder))
    except Held as held:
        return str(held)
    return ""


@pytest.mark.parametrize(
    ("state", "word", "holds_without_a_push"),
    [
        (HIS, "1 unpushed commit on main", False),
        (f"git switch -qc secret; {HIS}", "the branch secret", False),
        ("git switch -qc idea --track origin/main", "the branch idea", False),
        ("git switch -qd", "no branch", False),
        (PAUSED, "`git rebase`", True),
        ("git bisect start", "`git bisect`", True),
    ],
)
def test_each_command_that_a_hold_names_mends_it(shop, state, word, holds_without_a_push):
    shop.sh(f"{state}; cp -R . ../saved; cp -R ../origin ../saved-origin")
    told = hold(shop)
    assert word in told
    commands = re.findall(r"`(git -C [^`]+)`", told)
    assert commands
    for command in commands:
        shop.sh(command)
        assert hold(shop) == ""
        shop.sh("rm -rf .git * ../origin; cp -R ../saved/. .; cp -R ../saved-origin ../origin")
    places.configure_project(OWNER, "shop", {}, syncs_on_office=False)
    assert bool(hold(shop)) == holds_without_a_push


def test_an_edit_of_the_owners_holds_only_where_it_would_stop_coops_publishing(shop):
    shop.sh("echo mine >> README.md; touch draft")
    assert hold(shop) == ""
    make_unattended(shop)
    told = hold(shop)
    assert "1 tracked path (README.md)" in told
    shop.sh(re.findall(r"`(git -C [^`]+)`", told)[0])
    assert hold(shop) == ""
    shop.worker().sh("echo work >> README.md")
    assert hold(shop) == ""


def test_a_worker_is_not_given_up_for_a_checkout_that_is_held(shop):
    shop.sh(HIS)
    with pytest.raises(Conflict, match=r"stays with its present worker.*unpushed commit"):
        launches.require_startable(a_todo().pk, a_plan(folder=str(shop.folder)))


def test_a_checkout_that_git_cannot_read_is_held(shop):
    shop.sh("echo x > .git/index")
    assert "cannot be read" in hold(shop)


def test_what_is_on_the_remote_or_a_workers_own_holds_nothing(shop):
    shop.sh(f"""git remote set-branches origin main; git switch -qc side; {HIS}
        git push -q origin side""")
    assert hold(shop) == ""
    worker = shop.worker()
    worker.commits("Work")
    assert hold(shop) == ""
    worker.done(unpushed="The remote was away.")
    worker.gathered()
    assert hold(shop) == ""
    shop.sh("git commit -q --allow-empty -m Later")
    assert "1 unpushed commit on side" in hold(shop)


def test_a_run_by_hand_fails_with_the_remedy(shop):
    shop.sh(PAUSED)
    assignment = prepared(folder=str(shop.folder))
    launches.launch(assignment.pk)
    assert (fresh(assignment).state, "--abort`" in fresh(assignment).reason) == ("failed", True)


def beat_and_look():
    for task, *arguments in beat():
        getattr(readiness, task)(*arguments)
    beat()


def test_queued_todos_wait_with_one_notice_and_go_on_once_it_is_mended(shop, clock):
    first, second = (queued(folder=str(shop.folder)) for _ in range(2))
    shop.sh(HIS)
    beat()
    launches.launch(active_assignment(first.pk).pk)
    for _ in range(2):
        beat_and_look()
        assert "unpushed commit" in overview.waits()[second.pk].text
        clock.advance(SECONDS_BETWEEN)

    assert "The same holds" in Notification.objects.get().text
    assert Assignment.objects.get().state == "cancelled"
    shop.sh("git push -q")
    beat_and_look()
    assert active_assignment(first.pk)
    assert Notification.objects.get().passed_at


def test_the_owner_hears_of_a_hold_as_he_queues(shop):
    shop.sh(HIS)
    answer = perform("queue.add", {"ids": [a_todo().pk], "project": "shop"}, OWNER, "key")
    beat()
    assert "push origin main`" in answer["problems"][0]
    assert not Assignment.objects.exists()
