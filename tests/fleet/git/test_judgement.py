"""What `done` makes of a real checkout, whatever its worker and its owner did there."""

import random

import pytest

from control.client.evidence import facts
from control.operations.review import result_json
from fleet.git.checkouts import push_problem
from ledger.commands import overrides, places
from ledger.models import Dispatch, Notification
from ledger.queries.shapes import assignment_json
from tests.support.ledger import OWNER, a_plan, fresh

pytestmark = pytest.mark.live

WORK = "echo work > work; git add work; git commit -m Work"
FEATURE = f"git switch -qc feature; {WORK}; git switch -q main"
MOVE_ON = "touch next; git add next; git commit -qm Next; git push -q"
ALLOW = "git -c protocol.file.allow=always"
SUBMODULE = f"""git clone -q --bare ../origin ../library; {ALLOW} submodule add -q ../library lib
    git commit -qm Library; git push -q"""
SINGLE_BRANCH = "git remote set-branches origin main"


@pytest.fixture
def syncing(shop):
    a_plan(folder=str(shop.folder))
    places.configure_project(OWNER, "shop", {}, syncs_on_office=True)
    return shop


# What was there before, what the worker does, a word of the refusal, and what mends it.
UNPUBLISHED = {
    "a plain commit": ("", WORK, " Work\n", "git push"),
    "a fast-forward": (FEATURE, "git merge feature", " Work\n", "git push"),
    "a merge of a pushed branch": (
        f"{FEATURE}; git push -q origin feature; {MOVE_ON}",
        "git merge --no-edit feature",
        "Merge branch",
        "git push",
    ),
    "a rebase": (
        f"{FEATURE}; {MOVE_ON}",
        "git rebase main feature",
        "(on the branch feature)",
        "git push origin feature",
    ),
    "a detached HEAD": ("", f"git switch -d; {WORK}", "detached", "git push origin HEAD:main"),
    "a detached HEAD, left": (
        "",
        f"git switch -d; {WORK}; git switch main",
        "detached",
        "git cherry-pick -x HEAD@{1}; git push",
    ),
    "a tag": ("", f"{WORK}; git tag v1; git reset --hard @^", "the tag v1", "git push origin v1"),
    "a side branch": (
        "",
        FEATURE,
        "on the branch feature",
        "git merge --squash feature; git commit -m Squashed; git push",
    ),
    "an amended push": (
        "",
        f"{WORK}; git push; echo more > work; git commit -a --amend --no-edit",
        " Work\n",
        "git reset --soft @{u}; git commit -m More; git push",
    ),
    "another remote": (
        "git init -q --bare ../backup; git remote add backup ../backup",
        f"{WORK}; git push backup main",
        "`git push origin HEAD`",
        "git push",
    ),
    "a remote of another name": (
        "git remote rename origin forge",
        WORK,
        "`git push forge HEAD`",
        "git push forge HEAD",
    ),
    "a remote that lost it": (
        "",
        f"{WORK}; git push; git -C ../origin branch -f main main^",
        " Work\n",
        "git push",
    ),
    "a single-branch clone": (
        SINGLE_BRANCH,
        f"git switch -c side; {WORK}",
        "on the branch side",
        "git push origin HEAD",
    ),
    "a submodule": (
        SUBMODULE,
        f"(cd lib; {WORK}); git commit -am Bump; git push",
        "in the submodule lib",
        "git -C lib push",
    ),
    "a file in a submodule": (SUBMODULE, "touch lib/new", "?? lib/new", "rm lib/new"),
    "no git add": ("", "mkdir 새; touch '새/새 글'", "?? 새/새 글", "rm -r 새"),
    "a hook that rejects": (
        "echo false > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit",
        f"{WORK} || true",
        "A  work",
        "git commit -nm Work; git push",
    ),
    "a file that git is told to pass over": (
        "",
        "git update-index --assume-unchanged README.md; echo two >> README.md",
        "README.md",
        "git update-index --no-assume-unchanged README.md; git commit -am Two; git push",
    ),
    "a stash": ("", "echo two >> README.md; git stash", "a stash entry", "git stash drop"),
    "a paused merge": (
        f"{FEATURE}; git push -q origin feature",
        "git merge -s ours --no-commit feature",
        "unfinished `git merge`",
        "git merge --abort",
    ),
    "a worktree of its own": (
        "",
        f"git worktree add ../own; cd ../own; {WORK}",
        "on the branch own",
        "git merge own; git push; git worktree remove ../own",
    ),
    "a damaged index": ("", "echo x > .git/index", "cannot read", "rm .git/index; git reset"),
    "a damaged HEAD": (
        "",
        "mv .git/HEAD ..",
        "cannot read",
        "mv ../HEAD .git",
    ),
}


@pytest.mark.parametrize("case", UNPUBLISHED)
def test_unpublished_work_keeps_the_todo_until_it_is_mended(syncing, case):
    before, work, word, mend = UNPUBLISHED[case]
    syncing.sh(before)
    worker = syncing.worker()
    worker.sh(work)

    refused = worker.done()
    worker.sh(mend)

    assert (refused["ok"], word in refused["text"]) == (False, True), refused["text"]
    assert worker.done() == {
        "ok": True,
        "text": f"#{worker.todo_id} is done, and your report is recorded.",
    }


def told():
    return Notification.objects.filter(type="result").latest("id").text


def test_each_reason_excuses_only_its_own_kind_and_the_owner_sees_both(syncing):
    worker = syncing.worker()
    worker.sh(f"{WORK}; touch notes")

    assert "--uncommitted 'REASON'" in worker.done(unpushed="Offline.")["text"]
    assert "--unpushed 'REASON'" in worker.done(uncommitted="Scratch.")["text"]
    assert worker.done(unpushed="Offline.", uncommitted="Scratch.")["ok"]
    assert "not pushed: Offline.\nIt left changes uncommitted: Scratch." in told()


def test_what_the_owner_left_dirty_counts_only_if_it_changes_and_is_never_to_be_committed(shop):
    shop.sh("echo mine >> README.md; mkdir drafts; touch drafts/one; echo '*.log' > .gitignore")
    worker = shop.worker()
    worker.sh("touch a.log README.md drafts/two .bashrc; chmod 444 .bashrc")
    fresh_only = worker.done()["text"]
    worker.sh("rm drafts/two; echo more >> README.md")
    mixed = worker.done()["text"]

    assert "not committed.\n?? drafts/two\nCommit those" in fresh_only
    assert "README.md" not in fresh_only
    assert "M README.md\nSome of that may be Dad's, so neither commit nor discard" in mixed


def test_thousands_of_untracked_files_are_kept_as_one_folder_that_can_still_change(shop):
    shop.sh("mkdir vendor; cd vendor; touch $(seq 1500)")
    worker = shop.worker()
    worker.sh("echo x > vendor/7")

    assert list(worker.dispatch.holdings["dirty"]) == ["vendor/"]
    assert "?? vendor/" in worker.done()["text"]


def test_in_a_shared_checkout_dirty_paths_are_only_listed(shop):
    worker, _ = shop.worker(), shop.worker()
    worker.sh("touch draft")

    assert worker.done()["ok"]
    assert worker.gathered()["uncommitted"] == ["?? draft"]


def test_without_a_push_only_a_commit_on_no_branch_is_refused(shop):
    worker = shop.worker()
    worker.sh(f"git switch -d; {WORK}")
    assert "a commit on no branch" in worker.done()["text"]
    worker.sh("git switch -c kept")
    assert worker.done()["ok"]


def test_a_worker_is_not_told_to_push_over_the_owners_commit(syncing):
    syncing.sh("touch diary; git add diary; git commit -qm Diary")
    worker = syncing.worker()
    syncing.push_from_elsewhere("Pulled")
    worker.sh(f"{WORK}; git pull --rebase")

    ours, _, his = worker.done()["text"].partition("Do not push")

    assert (" Work\n" in ours, "Diary" in ours, " Diary\n" in his) == (True, False, True)
    assert (worker.dispatch.push_command, "git push" in ours + his) == ("", False)


def test_the_next_worker_on_a_todo_answers_for_what_the_last_one_left(syncing):
    first = syncing.worker()
    first.sh(f"{WORK}; touch half")
    overrides.steal(OWNER, first.todo_id, "Too slow.")
    first.gathered()
    second = syncing.worker(todo=fresh(first.dispatch.todo))
    found = fresh(second.dispatch).holdings
    a_minute_later = found | {"at": found["at"] + 60}
    Dispatch.objects.filter(pk=second.dispatch.pk).update(holdings=a_minute_later)

    text = second.done()["text"]

    assert ("?? half" in text, " Work\n" in text, "git push origin HEAD" in text) == (True,) * 3


def test_a_binding_with_no_more_than_its_tips_is_judged_by_its_commits(syncing):
    syncing.sh("touch his")
    worker = syncing.worker()
    Dispatch.objects.update(holdings={})
    worker.sh(WORK)
    assert "not pushed" in worker.done()["text"]
    worker.sh("git push")
    assert worker.done()["ok"]


def test_after_bind_the_history_is_not_counted_as_pulled(shop):
    old = "export GIT_COMMITTER_DATE=2020-01-01T00:00:00; git commit -q --allow-empty"
    shop.sh(f"{old} --amend -m Open; {old} -m Second")
    worker = shop.worker()
    Dispatch.objects.update(holdings={}, git_tips={})
    worker.sh(WORK)
    worker.done()

    result = worker.gathered()
    assert ([each["subject"] for each in result["commits"]], result["other_commits"]) == (
        ["Work"],
        0,
    )


@pytest.mark.parametrize(
    ("work", "nothing"),
    [
        ("git pull; git switch -c idea", True),
        ("touch a; git add a; git commit -m Try; git reset --hard @^", True),
        ("git pull; git merge --no-edit origin/feature; git push", False),
        (f"git switch -c pr; {WORK}; git push origin pr; git switch main; git branch -D pr", False),
    ],
)
def test_a_result_that_changed_nothing_says_so(syncing, work, nothing):
    syncing.sh(f"{FEATURE}; git push -q origin feature")
    worker = syncing.worker()
    syncing.push_from_elsewhere("Pulled")
    worker.sh(work)

    assert worker.done()["ok"]
    assert ("It changed nothing." in told(), worker.row().sighting["changed_nothing"]) == (
        nothing,
    ) * 2


def test_the_branch_and_an_empty_result_show_wherever_a_result_does(shop):
    shop.sh("git switch -qc 새-가지")
    worker = shop.worker()
    worker.done()
    worker.gathered()

    shown = {fact.label: fact.value for fact in facts(result_json(worker.row()))}
    assignment = assignment_json(fresh(worker.dispatch.assignment))
    assert (shown["Branch"], shown["Changed"]) == ("새-가지", "nothing")
    assert (assignment["branch"], assignment["reason"]) == ("새-가지", "It changed nothing.")
    assert told().endswith("Done. It changed nothing.\n\nDone.\n\nBranch: 새-가지")


def test_a_pass_closes_nothing_if_git_fails_after_it(shop):
    worker = shop.worker()
    places.set_check(OWNER, "shop", "echo x > .git/index", None)
    worker.done()
    shop.see_checks_through()

    assert fresh(worker.dispatch).holds
    assert "cannot read the checkout" in worker.dispatch.messages.get().detail


def test_a_remote_of_another_name_gets_no_warning(shop):
    shop.sh("git remote rename origin forge")
    assert push_problem(shop.link, str(shop.folder)) == ""
    shop.sh("rm -rf ../origin")
    assert "does not appear to be a git repository" in push_problem(shop.link, str(shop.folder))


WRITE = "echo {n} > work{n}"
COMMIT = f"{WRITE}; git add work{{n}}; git commit -m 'Work {{n}}'"
# Its own entries only: the owner's worktrees share the stash.
POP = "git stash list | grep -v private | cut -d: -f1 | tac | xargs -rn1 git stash pop"
WORKERS_MOVES = [
    *[COMMIT] * 3,
    WRITE,
    f"{WRITE}; git add work{{n}}; git commit -q --amend -m 'Amended {{n}}'",
    f"{WRITE}; git stash push -u -- work{{n}}",
    POP,
    "git add 'work*'; git commit -m 'The rest {n}'",
    "git switch -c side{n}",
    "git switch --detach",
    *["git switch main"] * 2,
    "at=$(git rev-parse HEAD); git switch main && git merge --no-edit $at",
    "git branch --show-current | grep -qx main && git pull --no-rebase --no-edit",
    *["git push origin HEAD"] * 4,
]
OWNERS_MOVES = [
    "cd ../his; touch private{n}; git add .; git commit -m 'Private {n}'",
    "cd ../his; git switch -c private{n}",
    "cd ../his; touch private{n}; git stash -u",
    "git worktree add ../his{n} -b private{n} origin/main; cd ../his{n}; touch private{n}; "
    "git add .; git commit -m 'Private {n}'",
    "cd ../other; git pull; touch pushed{n}; git add .; git commit -m Pushed; git push",
]
TIDY = f"""{POP}
    git add 'work*'; git commit -m Tidy; at=$(git rev-parse HEAD); git switch main
    git merge --no-edit $at; git pull --no-rebase --no-edit; git push origin HEAD"""


def is_published(shop, written):
    """By a fresh clone alone: it has every file that the worker wrote, and all of main."""
    files, behind = shop.sh(f"""rm -rf ../fresh; git clone -q ../origin ../fresh; cd ../fresh
        git rev-parse --remotes | xargs -n1 git ls-tree --name-only; echo ,
        git fetch -q {shop.folder} main; git rev-list --count origin/main..FETCH_HEAD""").split(",")
    return written <= set(files.split()) and int(behind) == 0


@pytest.mark.parametrize("seed", range(6))
def test_done_is_true_exactly_when_a_fresh_clone_has_the_work(syncing, seed):
    dice, written = random.Random(seed), set()
    syncing.sh(f"""git clone -q ../origin ../other; git worktree add -q ../his -b private
        touch private-notes; {SINGLE_BRANCH if seed % 2 else ""}""")
    worker = syncing.worker()
    for n in range(16):
        if dice.random() < 0.3:
            syncing.sh(f"set +e; {dice.choice(OWNERS_MOVES).format(n=n)}; true")
        move = TIDY if n % 8 == 7 else dice.choice(WORKERS_MOVES)
        worker.sh(f"set +e; {move.format(n=n)}; true")
        written |= {f"work{n}"} if move.startswith(WRITE) else set()
        if n % 2:
            objection = worker.objection()
            assert bool(objection) != is_published(syncing, written), (n, objection)
            assert "private" not in objection.lower()
