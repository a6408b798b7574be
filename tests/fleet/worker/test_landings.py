from concurrent.futures import ThreadPoolExecutor

import pytest

from fleet.git import publishing
from fleet.links.shapes import Uncertain
from fleet.worker import landings
from ledger.commands import overrides, todos
from ledger.models import Check, Landing
from tests.support.ledger import OWNER, fresh
from tests.support.links import script
from tests.support.processes import until
from tests.support.unattended import land, last_told, make_unattended, published, take_a_step


def reported(shop, check="", subject="Fix"):
    make_unattended(shop, check)
    worker = shop.worker()
    worker.commits(subject)
    assert "pushes your commits" in worker.done()["text"]
    return worker


def status(worker):
    return fresh(worker.dispatch.todo).status


def question(worker):
    return fresh(worker.dispatch).question.body


def count_pushes(shop):
    script(shop.home / "origin/hooks/pre-receive", f"cat >> {shop.home}/pushes")
    return lambda: len((shop.home / "pushes").read_text().splitlines())


def change_elsewhere(shop, words):
    shop.sh(f"""rm -rf ../other; git clone -q ../origin ../other; cd ../other
        echo {words} > README.md; git commit -qam {words}; git push -q""")


def test_with_no_check_it_pushes_that_branch_alone_to_its_own_remote_and_closes(shop):
    shop.sh("""git remote rename origin shared; git init -q --bare ../fork
        git remote add origin ../fork; git config push.followTags true; git tag -am Mine mine
        git config remote.shared.push '+refs/heads/*:refs/heads/*'; git branch private""")
    worker = reported(shop)
    worker.done()
    assert (status(worker), published(shop)) == ("taken", ["Open"])

    land(shop)

    assert (status(worker), published(shop)) == ("done", ["Fix", "Open"])
    refs = "git -C ../{} for-each-ref --format='%(refname)'"
    assert (shop.sh(refs.format("origin")).split(), shop.sh(refs.format("fork"))) == (
        ["refs/heads/main"],
        "",
    )
    assert Landing.objects.get().ending.endswith("to shared/main.")


def test_a_failing_check_publishes_nothing_and_the_mended_work_lands(shop):
    worker = reported(shop, "test -e Mend.txt")
    land(shop)
    assert (status(worker), published(shop)) == ("taken", ["Open"])
    assert "check failed" in last_told()

    worker.commits("Mend")
    worker.done()
    land(shop)
    assert (status(worker), published(shop)) == ("done", ["Mend", "Fix", "Open"])


def test_a_remote_that_moves_during_the_check_means_a_rebase_and_another_check(shop):
    worker = reported(shop, "touch artefact")
    land(shop, as_far_as="pushing")
    shop.push_from_elsewhere("Theirs")

    land(shop)

    ids = published(shop, "%H")
    assert published(shop) == ["Fix", "Theirs", "Open"]
    first, second = Check.objects.order_by("id")
    assert first.git_tips["HEAD"] != second.git_tips["HEAD"] == ids[0]
    commits = worker.gathered()["commits"]
    assert [(each["id"], each["own"], each["pushed"]) for each in commits] == [(ids[0], True, True)]


def test_work_that_fails_only_with_the_newer_commits_is_not_published(shop):
    worker = reported(shop, "test ! -e Theirs")
    land(shop, as_far_as="pushing")
    shop.push_from_elsewhere("Theirs")
    land(shop)
    assert (status(worker), published(shop)) == ("taken", ["Theirs", "Open"])


def test_a_conflict_goes_back_with_the_fetched_ref_and_the_third_to_the_owner(shop):
    make_unattended(shop)
    worker = shop.worker()
    worker.sh("echo mine > README.md; git commit -am Mine")
    resolve = """git rebase origin/main || true; echo mine > README.md; git add README.md
        GIT_EDITOR=true git rebase --continue"""
    for words in ("First", "Second", "Third"):
        assert not fresh(worker.dispatch).question
        change_elsewhere(shop, words)
        head = shop.sh("git rev-parse HEAD")
        worker.done()
        land(shop)
        assert shop.sh("git rev-parse HEAD; git status -s; ls .git | grep rebase || true") == head
        assert "`git rebase origin/main`" in last_told()
        assert "README.md" in last_told()
        worker.sh(resolve)
    assert "conflicted with origin/main 3 times" in question(worker)

    todos.reply(OWNER, worker.todo_id, "Try once more.")
    worker.done(), worker.done()  # the first is shown the reply
    land(shop)
    assert (status(worker), published(shop)[:2]) == ("done", ["Mine", "Third"])


@pytest.mark.parametrize("lost", ["rebase", "push"])
def test_a_step_whose_answer_was_lost_is_not_done_twice(shop, monkeypatch, lost):
    worker = reported(shop)
    shop.push_from_elsewhere("Theirs")
    pushes, real = count_pushes(shop), getattr(publishing, lost)

    def unanswered(*arguments):
        real(*arguments)
        raise Uncertain("The link was cut.")

    monkeypatch.setattr(publishing, lost, unanswered)
    with pytest.raises(Uncertain):
        land(shop)
    land(shop)

    assert (status(worker), published(shop), pushes()) == ("done", ["Fix", "Theirs", "Open"], 1)


def test_a_step_waits_for_an_earlier_one_that_still_runs_on_the_host(shop):
    worker = reported(shop, "true")
    waits = f"cat >> {shop.home}/pushes; until [ -e {shop.home}/go ]; do sleep 0.05; done"
    script(shop.home / "origin/hooks/pre-receive", waits)
    land(shop, as_far_as="pushing")
    with ThreadPoolExecutor() as pool:
        landing = Landing.objects.get()
        target = publishing.Target("origin", "main")
        pool.submit(publishing.push, shop.link, str(shop.folder), landing.commit, target)
        until("the first push", (shop.home / "pushes").exists)
        take_a_step(shop)
        (shop.home / "go").touch()
    land(shop)
    assert (status(worker), (shop.home / "pushes").read_text().count("\n")) == ("done", 1)


def test_a_refused_push_is_told_to_the_owner_in_the_remotes_words(shop):
    worker = reported(shop)
    script(shop.home / "origin/hooks/pre-receive", "echo main is protected; exit 1")
    land(shop)
    assert (status(worker), published(shop)) == ("taken", ["Open"])
    assert "main is protected" in question(worker)


def test_a_remote_that_is_out_of_reach_is_tried_again_before_the_owner_is_told(shop):
    worker = reported(shop)
    away = script(shop.home / "away", "echo Connection timed out >&2; exit 255")
    shop.sh(f"git config remote.origin.uploadpack {away}")
    take_a_step(shop)
    assert (Landing.objects.get().failures, fresh(worker.dispatch).question) == (1, None)
    land(shop)
    assert Landing.objects.get().failures == len(landings.RETRY_SECONDS)
    assert "Connection timed out" in question(worker)


def test_the_owners_unpushed_commit_is_never_published(shop):
    shop.sh("git commit -q --allow-empty -m Private")
    worker = reported(shop)
    land(shop)
    assert published(shop) == ["Open"]
    assert "Private" in question(worker)


def test_a_commit_that_no_transcript_shows_goes_out_only_if_the_worker_claims_it(shop):
    make_unattended(shop)
    worker = shop.worker()
    commit = shop.sh("git commit -q --allow-empty -m 'By a script'; git rev-parse --short=7 HEAD")
    refusal = worker.done()
    assert not refusal["ok"]
    assert commit.strip() in refusal["text"]
    assert not Landing.objects.exists()
    worker.done(f"My script made {commit}")
    land(shop)
    assert published(shop) == ["By a script", "Open"]


@pytest.mark.parametrize(
    ("check", "meanwhile", "told"),
    [
        ("echo formatted >> README.md", "true", "M README.md"),
        ("test -e forgotten", "touch forgotten", "?? forgotten"),
        ("", "git commit --allow-empty -m Afterthought", "has moved on"),
        ("git commit --allow-empty -m 'By the check'", "true", "has moved on"),
    ],
)
def test_only_the_reported_commit_on_a_clean_tree_is_pushed(shop, check, meanwhile, told):
    worker = reported(shop, check)
    worker.sh(meanwhile)
    land(shop)
    assert (status(worker), published(shop)) == ("taken", ["Open"])
    assert told in last_told()


def test_the_owners_changed_file_is_put_to_him_and_his_untracked_one_is_no_matter(shop):
    shop.sh("echo his >> README.md; touch notes")
    worker = reported(shop, "true")
    land(shop)
    assert "README.md" in question(worker)
    assert "notes" not in question(worker)
    assert (published(shop), shop.sh("tail -1 README.md").strip()) == (["Open"], "his")


def test_files_for_git_lfs_are_left_to_the_owner(shop):
    make_unattended(shop)
    worker = shop.worker()
    pointer = f"version https://git-lfs.github.com/spec/v1\\noid sha256:{'a' * 64}\\nsize 9\\n"
    worker.sh(f"printf '{pointer}' > film.mov; git add .; git commit -m Film")
    worker.done()
    land(shop)
    assert published(shop) == ["Open"]
    assert "Git LFS" in question(worker)


@pytest.mark.parametrize("state", ["fetching", "checking", "pushing"])
@pytest.mark.parametrize("act", [overrides.steal, todos.reply])
def test_the_owners_word_before_the_push_calls_it_off(shop, state, act):
    worker = reported(shop, "true")
    land(shop, as_far_as=state)
    act(OWNER, worker.todo_id, "Wait.")
    land(shop)
    assert (published(shop), Landing.objects.get().state) == (["Open"], "abandoned")


def test_workers_that_share_a_checkout_land_once_both_have_reported(shop):
    first = reported(shop, "true", "First")
    second = shop.worker()
    second.commits("Second")
    take_a_step(shop)
    assert Landing.objects.get().state == "fetching"
    second.done()
    land(shop)
    assert (status(first), status(second)) == ("done", "done")
    assert published(shop) == ["Second", "First", "Open"]


def test_a_commit_made_after_the_check_is_not_pushed_and_keeps_the_todo_open(shop):
    worker = reported(shop, "true")
    land(shop, as_far_as="pushing")
    worker.commits("Afterthought")
    land(shop)
    assert (status(worker), published(shop)) == ("taken", ["Fix", "Open"])
    assert "Afterthought" in last_told()


def test_a_branch_of_the_workers_own_is_not_published(shop):
    make_unattended(shop)
    worker = shop.worker()
    worker.commits("Fix")
    worker.sh("git switch -c side")
    worker.done()
    land(shop)
    assert shop.sh("git -C ../origin log --all --format=%s").split() == ["Open"]
    assert "not on main" in last_told()
