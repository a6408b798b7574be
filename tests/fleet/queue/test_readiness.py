"""What the queue asks of git, in real checkouts."""

import pytest

from fleet.queue import overview, readiness
from ledger.commands import bindings, places, todos
from ledger.models import Evidence, Host, Message, Notification, QueueEntry
from ledger.queries.lookups import active_assignment
from ledger.queries.queue import on_standby
from tests.support.ledger import OWNER, WORKER, a_host, a_todo, accepted, fresh
from tests.support.links import local_link
from tests.support.processes import SYSTEM_PATH, run_script
from tests.support.queue import accept, beat, finish, queued, reads
from tests.support.world import GIT_CONFIG

pytestmark = pytest.mark.usefixtures("office_is_up")


class Shop:
    """Two clones of one repository. Both hosts are this machine."""

    def __init__(self, folder):
        self.folder, self.env = folder, {"HOME": str(folder), "PATH": SYSTEM_PATH}
        (folder / ".gitconfig").write_text(GIT_CONFIG)
        self.sh(".", "git init -q --bare origin; git clone -q origin office 2>&1")
        self.commit("office")
        self.sh("office", "git push -q -u origin main; git clone -q ../origin ../mini")

    def sh(self, host, script):
        return run_script(script, self.folder / host, self.env)

    def commit(self, host):
        return self.sh(host, "echo x >> log; git add .; git commit -qm Work; git rev-parse HEAD")

    def on(self, host):
        return {"host": host, "folder": str(self.folder / host)}


@pytest.fixture
def shop(scratch, monkeypatch):
    a_host("mini")
    shop = Shop(scratch)
    with local_link(shop.env) as link:
        monkeypatch.setattr(readiness, "link_for", lambda host: link)
        yield shop


def beat_and_look():
    for task, *arguments in beat():
        getattr(readiness, task)(*arguments)
    beat()


def test_a_follower_waits_for_a_push_and_a_clean_checkout_and_then_pulls(shop, clock):
    first = accepted(**shop.on("office"))
    finish(first, [commit := shop.commit("office")])
    follower = queued(a_todo(after=[first.todo_id]), **shop.on("mini"))
    for mend, hint in [
        (("office", "git push -q; touch ../mini/draft"), f"`git -C {shop.folder}/office push`"),
        (("mini", "rm draft"), "because it has local changes."),
    ]:
        beat_and_look()
        assert hint in overview.waits()[follower.pk].text
        assert hint in QueueEntry.objects.get().told
        shop.sh(*mend)
        assert beat() == []
        clock.advance(readiness.SECONDS_BETWEEN)
    beat_and_look()
    assert active_assignment(follower.pk)
    assert shop.sh("mini", "git rev-parse HEAD") == commit


def test_todos_without_commits_do_not_hide_the_commits_before_them(shop, clock):
    finish(last := accepted(**shop.on("office")), [commit := shop.commit("office")])
    first_id = last.todo_id
    for project in ("shop", "blog"):
        middle = a_todo(after=[last.todo_id])
        finish(last := accepted(middle, project=project, **shop.on("office")), [])
    follower = queued(a_todo(after=[last.todo_id]), **shop.on("mini"))
    beat_and_look()
    assert not active_assignment(follower.pk)
    assert f"the commits of #{first_id}" in overview.waits()[follower.pk].text
    shop.sh("office", "git push -q")
    clock.advance(readiness.SECONDS_BETWEEN)
    beat_and_look()
    assert active_assignment(follower.pk)
    assert shop.sh("mini", "git rev-parse HEAD") == commit


def test_a_checkout_is_not_pulled_under_a_worker(shop):
    first = accepted(**shop.on("office"))
    finish(first, [commit := shop.commit("office")])
    shop.sh("office", "git push -q")
    accepted(**shop.on("mini"), changes=False)
    follower = queued(a_todo(after=[first.todo_id]), **shop.on("mini"))
    beat_and_look()
    assert "until its checkout is free to pull" in overview.waits()[follower.pk].text
    assert shop.sh("mini", "git rev-parse HEAD") != commit


def test_commits_on_another_branch_hold_a_follower_and_another_project_s_do_not(shop):
    first = accepted(**shop.on("office"))
    shop.sh("office", "git switch -qc side")
    finish(first, [shop.commit("office")])
    shop.sh("office", "git switch -q main")
    same = queued(a_todo(after=[first.todo_id]), **shop.on("office"))
    other = queued(a_todo(after=[first.todo_id]), project="blog", **shop.on("mini"))
    beat_and_look()
    assert "not on its present branch" in overview.waits()[same.pk].text
    assert active_assignment(other.pk)


@pytest.mark.parametrize("host", ["office", "mini"])
def test_rebased_commits_count_once_all_of_them_are_there(shop, clock, host):
    first = accepted(**shop.on("office"))
    shop.sh("office", "git switch -qc side")
    change = "echo {0} > {0}; git add .; git commit -qm {0}; git rev-parse HEAD".format
    finish(first, commits := [shop.sh("office", change(name)) for name in ("one", "two")])
    shop.sh("office", f"git switch -q main; {change('beneath')}")
    follower = queued(a_todo(after=[first.todo_id]), **shop.on(host))
    for commit in commits:
        beat_and_look()
        assert not active_assignment(follower.pk)
        shop.sh("office", f"git cherry-pick {commit}; git push -q")
        clock.advance(readiness.SECONDS_BETWEEN)
    beat_and_look()
    assert active_assignment(follower.pk)


def worked_on_a_branch(shop):
    """Gives a follower of a todo whose commits on `side` change two files and a mode."""
    shop.sh("office", "seq 20 > list; touch run; git add .; git commit -qm List")
    first = accepted(**shop.on("office"))
    shop.sh("office", "git switch -qc side")
    edits = ["echo 21 >> list", "echo 22 >> list; git rm -q log", "chmod +x run"]
    commit = "{}; git commit -qam Step; git rev-parse HEAD".format
    finish(first, [shop.sh("office", commit(edit)) for edit in edits])
    shop.sh("office", "git switch -q main")
    return a_todo(after=[first.todo_id])


SQUASH = "git merge -q --squash {}; git commit -qm Squashed".format
EDIT_LIST = "sed -i.old 1d list; rm list.old; git commit -qam Other"


@pytest.mark.parametrize("host", ["office", "mini"])
@pytest.mark.parametrize(
    ("merging", "starts"),
    [
        (SQUASH("side"), True),
        (f"{EDIT_LIST}; {SQUASH('side')}; {EDIT_LIST}", True),
        (f"touch more; git add more; {SQUASH('side')}", True),
        (SQUASH("side~1"), False),
        (SQUASH("side~2"), False),
        ("git merge -q --squash side; git checkout -q HEAD log; git commit -qm Part", False),
    ],
    ids=["alone", "among other edits", "with other work", "but the mode", "the first", "in part"],
)
def test_squashed_commits_count_if_all_of_their_change_is_there(shop, host, merging, starts):
    follower = queued(worked_on_a_branch(shop), **shop.on(host))
    shop.sh("office", f"{merging}; git push -q")
    beat_and_look()
    assert bool(active_assignment(follower.pk)) == starts


def test_a_squash_of_one_branch_does_not_stand_for_the_commits_on_another(shop):
    first = accepted(**shop.on("office"))
    change = "git switch -qc {0} main; touch {0}; git add .; git commit -qm {0}; git rev-parse HEAD"
    finish(first, [shop.sh("office", change.format(name)) for name in ("one", "two")])
    shop.sh("office", f"git switch -q main; {SQUASH('two')}")
    follower = queued(a_todo(after=[first.todo_id]), **shop.on("office"))
    beat_and_look()
    assert not active_assignment(follower.pk)


def held_followers(shop):
    first = accepted(**shop.on("office"))
    finish(first, [shop.commit("office")])
    return [queued(a_todo(after=[first.todo_id]), **shop.on("mini")) for _ in range(3)]


def test_one_look_holds_all_who_lack_the_same_commits_so_they_keep_nobody_waiting(shop):
    held_followers(shop)
    free = queued(**shop.on("mini"))
    beat_and_look()
    assert active_assignment(free.pk)


def test_a_hold_that_is_mended_is_not_told_again_of_the_next_follower(shop, clock):
    followers = held_followers(shop)
    for _ in followers:
        beat_and_look()
    assert "`coop project set shop --sync`" in Notification.objects.get(type="failure").text
    shop.sh("office", "git push -q")
    clock.advance(readiness.SECONDS_BETWEEN)
    beat_and_look()
    assert active_assignment(followers[0].pk)
    assert Notification.objects.get(type="failure").passed_at


def test_a_follower_that_lacks_two_things_is_not_told_of_at_each_look(shop, clock):
    before = [accepted(**shop.on("office")) for _ in range(2)]
    for dispatch in before:
        finish(dispatch, [shop.commit("office")])
    for lacking in (before, before[1:]):
        queued(a_todo(after=[each.todo_id for each in lacking]), **shop.on("mini"))
    for _ in range(2):
        beat_and_look()
        beat_and_look()
        clock.advance(readiness.SECONDS_BETWEEN)
    assert Notification.objects.filter(type="failure").count() == 2


@pytest.mark.parametrize("loss", ["missing", "pending"])
def test_commits_that_coop_cannot_learn_of_hold_a_follower_elsewhere_and_it_says_so(shop, loss):
    finish(first := accepted(**shop.on("mini")))
    Evidence.objects.update(state=loss)
    if loss == "pending":
        places.archive(OWNER, Host, "mini")
    follower = queued(a_todo(after=[first.todo_id]), **shop.on("office"))
    beat_and_look()
    assert not active_assignment(follower.pk)
    assert "Coop cannot learn what" in QueueEntry.objects.get().told


def test_a_worker_whose_check_keeps_failing_does_not_hand_that_checkout_on(shop):
    first, second = queued(**shop.on("office")), queued(**shop.on("office"))
    beat()
    bindings.escalate(dispatch := accept(first), "The check has failed 3 times.")
    reads(dispatch.session, "idle")
    beat_and_look()
    assert not active_assignment(second.pk)


def asking(shop, host="mini"):
    """A worker from the queue that has asked and rests, and a todo that wants its checkout."""
    first, second = queued(**shop.on(host)), queued(**shop.on(host))
    beat()
    dispatch = bindings.ask(WORKER, accept(first).pk, "Blue or green?")
    reads(dispatch.session, "idle")
    return dispatch, second


@pytest.mark.parametrize("leftover", ["touch draft", "echo y >> log; git commit -qam Half"])
def test_an_asker_that_left_work_behind_keeps_its_place(shop, leftover):
    _, second = asking(shop)
    shop.sh("mini", leftover)
    beat_and_look()
    assert not active_assignment(second.pk)


def test_an_asker_that_is_answered_while_git_is_asked_keeps_its_place(shop):
    dispatch, _ = asking(shop)
    [(_, *arguments)] = beat()
    todos.reply(OWNER, dispatch.todo_id, "Green.")
    readiness.free_place(*arguments)
    assert not on_standby().exists()


def test_an_answered_asker_comes_back_when_its_place_is_free_and_before_the_next_entry(shop):
    dispatch, second = asking(shop)
    beat_and_look()
    third, in_its_place = queued(a_todo(priority="urgent"), **shop.on("mini")), accept(second)
    todos.reply(OWNER, dispatch.todo_id, "Green.")
    beat()
    assert on_standby().get() == dispatch
    assert fresh(dispatch).question  # which keeps reminders from waking it

    finish(in_its_place)
    beat()
    assert not on_standby().exists()
    assert (fresh(dispatch).question, active_assignment(third.pk)) == (None, None)
    assert [message.kind for message in Message.objects.filter(state="queued")] == ["reply"]


def test_an_asker_that_is_answered_in_its_own_chat_counts_again_at_once(shop):
    dispatch, _ = asking(shop)
    beat_and_look()
    assert on_standby().exists()
    reads(dispatch.session, "working")
    beat()
    assert not on_standby().exists()
