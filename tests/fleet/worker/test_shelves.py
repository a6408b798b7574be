import pytest

from fleet.git import shelving
from fleet.links.shapes import Uncertain
from fleet.queue import facts, readiness
from fleet.vendors.snapshot import Snapshot
from fleet.worker import results, shelves
from ledger.commands import overrides, sessions, todos
from ledger.models import Notification, Session, Shelf
from ledger.queries.queue import on_standby
from tests.support.ledger import OWNER, fresh
from tests.support.unattended import land, last_told, make_unattended, published, settle_shelves

STATE = "git log --format=%s; git status -s -uall; git diff; git diff --cached; git branch"


def half_way(shop, **project):
    shop.sh("echo old > old; echo x > 'a*'; git add .; git commit -qm More; git push -q")
    make_unattended(shop, **project)
    worker = shop.worker()
    worker.commits("Half")
    worker.sh("""echo staged >> README.md; git add README.md; echo unstaged >> README.md
        git mv old new; rm 'a*'; mkdir -p deep/er; echo 새 > 'deep/er/새 파일'""")
    return worker


def rests(worker):
    Session.objects.filter(pk=worker.dispatch.session_id).update(episode_activity="idle")


def asks(worker):
    results.ask(worker.caller(), "Which?", worker.todo_id)
    rests(worker)


def releases(worker):
    results.release(worker.caller(), "I cannot.", worker.todo_id)


def is_stolen(worker):
    overrides.steal(OWNER, worker.todo_id, "Mine.")


def is_stopped(worker):
    overrides.stop(OWNER, worker.todo_id)
    sessions.mark_stopped(worker.dispatch.session_id, "")
    rests(worker)


def answer(shop, worker):
    todos.reply(OWNER, worker.todo_id, "The left one.")
    readiness.bring_back()
    assert on_standby().exists()  # so the reply waits for the files
    settle_shelves(shop)
    assert not on_standby().exists()


def run_again(shop, worker):
    again = shop.worker(todo=fresh(worker.dispatch.todo))
    shelves.bring_back(shop.link, again.dispatch)
    return again


def next_todo_lands(shop, command="touch Next; git add -A; git commit -m Next"):
    assert facts.places_taken() == []
    worker = shop.worker()
    worker.sh(command)
    worker.done()
    land(shop)
    settle_shelves(shop)


@pytest.mark.parametrize("syncs", [True, False])
@pytest.mark.parametrize("leaves", [asks, releases, is_stolen, is_stopped])
def test_all_of_the_work_leaves_the_checkout_and_comes_back_as_it_was(shop, leaves, syncs):
    worker = half_way(shop, syncs=syncs)
    before = shop.sh(STATE)
    leaves(worker)
    assert facts.places_taken()

    settle_shelves(shop)

    assert shop.sh("git log -1 --format=%s; git status -s").split() == ["More"]
    assert shop.sh("git show 'coop/1:deep/er/새 파일'").strip() == "새"
    assert facts.places_taken() == []
    assert "`coop/1`" in worker.dispatch.todo.thread.last().body
    if leaves is asks:
        answer(shop, worker)
    else:
        if leaves is is_stopped:
            is_stolen(worker)
        worker = run_again(shop, worker)
    assert shop.sh(STATE) == before
    worker.sh("git add -A; git commit -m Rest")
    worker.done(), worker.done()  # the first may be shown the reply
    land(shop)
    assert [each["subject"] for each in worker.gathered()["commits"]] == ["Half", "Rest"]


@pytest.mark.parametrize(("leaves", "goes_on"), [(asks, answer), (releases, run_again)])
def test_it_does_not_go_out_with_the_next_push_and_lands_later_on_top(shop, leaves, goes_on):
    worker = half_way(shop)
    leaves(worker)
    settle_shelves(shop)
    next_todo_lands(shop)
    assert published(shop) == ["Next", "More", "Open"]

    worker = goes_on(shop, worker) or worker
    assert shop.sh("git status -s README.md").strip() == "MM README.md"
    worker.sh("git add -A; git commit -m Rest")
    worker.done(), worker.done()  # the first may be shown the reply
    land(shop)

    assert published(shop) == ["Rest", "Half", "Next", "More", "Open"]
    assert [each["subject"] for each in worker.gathered()["commits"]] == ["Half", "Rest"]


@pytest.mark.parametrize("file", ["Half.txt", "README.md"])
def test_work_that_conflicts_by_now_stays_on_its_branch_and_the_worker_is_told(shop, file):
    worker = half_way(shop)
    asks(worker)
    settle_shelves(shop)
    next_todo_lands(shop, f"echo other >> {file}; git add -A; git commit -m Next")
    before = shop.sh(f"{STATE}; git status")

    answer(shop, worker)

    assert shop.sh(f"{STATE}; git status") == before
    assert "coop/1" in before
    assert "git cherry-pick --no-commit" in last_told()


def test_the_owners_separate_changes_stay_where_they_are(shop):
    shop.sh("touch his; git add .; git commit -qm His; git push -q; echo edit > his; touch notes")
    make_unattended(shop)
    worker = shop.worker()
    worker.sh("echo mine >> README.md")
    releases(worker)
    settle_shelves(shop)
    assert shop.sh("git status -s").split() == ["M", "his", "??", "notes"]
    assert shop.sh("git diff --name-only main coop/1").split() == ["README.md"]


@pytest.mark.parametrize(
    ("before", "meanwhile", "named"),
    [
        ("echo his >> README.md", "true", "README.md"),
        ("true", "git commit -q --allow-empty -m 'His own'", "His own"),
    ],
)
def test_with_the_owners_changes_mixed_in_it_holds_and_tells_him_once(
    shop, before, meanwhile, named
):
    shop.sh(before)
    make_unattended(shop)
    worker = shop.worker()
    worker.commits("Half")
    worker.sh("echo mine >> README.md")
    shop.sh(meanwhile)
    state = shop.sh(STATE)
    releases(worker)

    settle_shelves(shop)

    assert shop.sh(STATE) == state
    assert facts.places_taken()
    assert named in Notification.objects.get(text__contains="cannot set").text
    shop.sh("git commit -qam Settled; git push -q")
    settle_shelves(shop)
    assert facts.places_taken() == []


@pytest.mark.parametrize("chat", [Snapshot("busy"), Snapshot("idle", background=True)])
def test_nothing_moves_while_the_chat_may_write_and_in_the_end_it_is_stopped(
    shop, monkeypatch, clock, chat
):
    worker = half_way(shop)
    session = worker.dispatch.session
    vendor = type(shelves.vendor_named(session.vendor))
    monkeypatch.setattr(vendor, "snapshots", lambda *_: {session.native_id: chat})
    is_stolen(worker)
    settle_shelves(shop)
    assert (Shelf.objects.get().state, fresh(session).stop_due_at) == ("due", None)
    clock.advance(61)
    settle_shelves(shop)
    assert Shelf.objects.get().state == "due"
    assert fresh(session).stop_due_at


@pytest.mark.parametrize("lost", ["copy", "clear", "bring_back"])
def test_a_step_whose_answer_was_lost_is_taken_again_and_loses_nothing(shop, monkeypatch, lost):
    worker = half_way(shop)
    before, real = shop.sh(STATE), getattr(shelving, lost)

    def unanswered(*arguments):
        real(*arguments)
        monkeypatch.undo()
        raise Uncertain("The link was cut.")

    def there_and_back():
        settle_shelves(shop)
        todos.reply(OWNER, worker.todo_id, "Go on.")
        readiness.bring_back()
        settle_shelves(shop)

    monkeypatch.setattr(shelving, lost, unanswered)
    asks(worker)
    with pytest.raises(Uncertain):
        there_and_back()
    there_and_back()
    shelf = Shelf.objects.get()
    assert (shop.sh(STATE), shelf.state, shelf.problem) == (before, "ended", "")


def test_commits_that_the_worker_asks_not_to_push_do_not_go_out_with_the_next_todos(shop):
    make_unattended(shop)
    worker = shop.worker()
    worker.commits("Draft")
    worker.done(unpushed="The todo says to keep it local.")
    settle_shelves(shop)
    next_todo_lands(shop)
    assert published(shop) == ["Next", "Open"]
    assert shop.sh("git log -1 --format=%s coop/1").strip() == "Draft"


def test_a_worker_answers_for_its_files_while_another_is_set_aside(shop):
    asks(half_way(shop))
    settle_shelves(shop)
    worker = shop.worker()
    worker.sh("touch forgotten")
    assert "forgotten" in worker.done()["text"]


def test_work_that_is_finished_before_it_was_set_aside_stays_in_the_checkout(shop):
    make_unattended(shop, "true", syncs=False)
    worker = shop.worker()
    worker.commits("Fix")
    asks(worker)
    worker.done()
    settle_shelves(shop)
    assert Shelf.objects.get().state == "due"
    land(shop)
    settle_shelves(shop)
    assert shop.sh("git log -1 --format=%s; git branch").split() == ["Fix", "*", "main"]
