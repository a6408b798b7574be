import shutil
from unittest.mock import Mock

import pytest
from django_q.exceptions import TimeoutException

from fleet.evidence.gathering import MOST_FAILURES
from fleet.git import changes
from fleet.worker import results
from ledger.commands import overrides, places
from tests.support.ledger import OWNER, fresh

pytestmark = pytest.mark.live


def subjects(result):
    own, unsure = result["commits"], result["unattributed_commits"]
    return [c["subject"] for c in own], [c["subject"] for c in unsure], result["other_commits"]


def finish(worker):
    assert worker.done()["ok"]
    return worker.gathered()


@pytest.mark.parametrize("pull", ["git pull --rebase", "git pull --no-rebase --no-edit"])
def test_a_pull_adds_nothing_and_takes_nothing_away(shop, pull):
    shop.sh("touch old; git add old; git commit -qm 'The owner, beforehand'")
    worker = shop.worker()
    worker.commits("Loud")
    worker.commits("탭 줄 it's quiet", how="git commit -qm")
    shop.push_from_elsewhere("Pulled")
    worker.sh(f"{pull} && git push")

    result = finish(worker)

    assert subjects(result)[:2] == (["Loud", "탭 줄 it's quiet"], [])
    assert [file["path"] for file in result["files"]] == ["Loud.txt", "탭 줄 it's quiet.txt"]
    assert result["pushed"] is True
    for commit in result["commits"]:
        shop.sh(f"git merge-base --is-ancestor {commit['id']} origin/main")


def test_only_the_last_form_of_an_amended_commit_counts_on_any_branch(shop):
    worker = shop.worker()
    worker.sh("git switch -c side")
    worker.commits("Draft")
    worker.sh("echo two >> README.md; git commit -a --amend -m Final; git switch main")

    result = finish(worker)

    assert subjects(result) == (["Final"], [], 0)
    assert result["commits"][0]["id"] == shop.sh("git rev-parse side")
    assert result["pushed"] is False


def test_what_the_transcript_does_not_show_is_not_credited(shop):
    worker, mate = shop.worker(), shop.worker()
    worker.commits("Fix the tab strip", how="git commit -qm")
    mate.commits("Theirs", how="git commit -qm")
    shop.sh("touch a; git add a; git commit -qm Fix")
    worker.sh("git log -3 --format='[main %h] %s'")

    assert subjects(finish(worker)) == (["Fix the tab strip"], ["Fix"], 1)
    assert subjects(finish(mate)) == (["Theirs"], ["Fix"], 1)


def test_two_quiet_commits_of_one_subject_are_nobodys_for_sure(shop):
    worker, mate = shop.worker(), shop.worker()
    worker.commits("Update", how="git commit -qm")
    mate.commits("Update", how="git commit -qm")

    assert subjects(finish(worker)) == ([], ["Update", "Update"], 0)


def test_without_a_reflog_a_pulled_commit_is_unattributed(shop):
    shop.sh("git config core.logAllRefUpdates false; rm -r .git/logs")
    worker = shop.worker()
    shop.push_from_elsewhere("Pulled")
    worker.sh("git pull")
    worker.commits("Mine")

    assert subjects(finish(worker)) == (["Mine"], ["Pulled"], 0)


def test_the_checkout_is_seen_as_it_was_at_the_result(shop):
    worker = shop.worker()
    worker.commits("Mine")
    worker.sh("echo two >> README.md")
    worker.done(uncommitted="A draft.")
    following = shop.worker()
    following.sh("git commit -am Later; git push; touch litter")

    result = worker.gathered()

    assert subjects(result) == (["Mine"], [], 0)
    assert (result["pushed"], result["uncommitted"]) == (False, [" M README.md"])
    assert (result["seen_late"], result["shared_checkout"]) == (False, False)


def test_a_spooled_result_is_labelled_late(shop, clock):
    worker = shop.worker()
    clock.advance(3600)
    worker.done(spooled=True, waited=3000)

    assert worker.gathered()["seen_late"] is True


def test_work_that_is_given_back_or_stolen_has_evidence_and_no_review(shop):
    quitter = shop.worker()
    quitter.commits("Half")
    results.release(quitter.caller(), "Too hard.")
    robbed = shop.worker()
    robbed.commits("The rest")
    overrides.steal(OWNER, robbed.todo_id, "Mine now.")

    assert subjects(quitter.gathered())[0] == ["Half"]
    assert subjects(robbed.gathered())[0] == ["The rest"]
    assert [each.gathered()["review"] for each in (quitter, robbed)] == [None, None]


def test_a_mates_unpushed_commit_does_not_hold_a_todo_open(shop):
    worker, mate = shop.worker(), shop.worker()
    places.configure_project(OWNER, "shop", {}, syncs_on_office=True)
    mate.commits("Theirs")

    assert worker.done()["ok"]
    refused = mate.done()
    assert (refused["ok"], " Theirs\n" in refused["text"]) == (False, True)


def test_a_first_commit_and_a_folder_that_is_no_repository(shop):
    shop.sh("rm -rf .git")
    outside = finish(shop.worker())
    worker = shop.worker()
    worker.sh("git init -q; git add .; git commit -m First")

    assert (outside["state"], outside["in_repository"]) == ("recorded", False)
    assert finish(worker)["files"][0]["path"] == "README.md"


def test_a_lost_checkout_costs_neither_the_report_nor_the_tokens(shop):
    worker = shop.worker()
    worker.says("Working.", tokens=7)
    shutil.rmtree(shop.folder)

    assert "Coop cannot read the checkout" in worker.done()["text"]
    assert worker.done(uncommitted="The folder is gone.")["ok"]
    states = [worker.gathered()["state"] for _ in range(MOST_FAILURES)]

    assert fresh(worker.dispatch.todo).status == "done"
    assert states == ["pending", "pending", "missing"]
    assert "No such file or directory" in worker.row().problem
    assert (worker.row().output_tokens, worker.row().due_at) == (7, None)


def test_the_diff_is_cut_and_masked_and_the_counts_are_whole(shop):
    (shop.folder / "a-huge.txt").write_text("line\n" * 50_000)
    (shop.folder / "b-wide.js").write_text("x" * 2_000_000)
    (shop.folder / "c.png").write_bytes(b"\x89PNG\0\1")
    (shop.folder / "d latin.txt").write_bytes(b"caf\xe9\r\ndiff --git a b\ncommit 12\n")
    (shop.folder / "e.env").write_text(f"KEY=sk-{'a' * 30}\n")
    worker = shop.worker()
    worker.sh(
        "git config diff.noprefix true; git mv README.md READ.md; git add .; git commit -m All"
    )

    files = finish(worker)["files"]

    patches = {patch["path"]: patch for patch in worker.row().diff}
    assert list(patches) == [file["path"] for file in files]
    assert sum(file["added"] for file in files) == 50_005
    assert [path for path, patch in patches.items() if patch["cut"]] == ["a-huge.txt"]
    assert patches["a-huge.txt"]["text"].count("\n") < changes.LINES_OF_A_FILE
    assert len(patches["b-wide.js"]["text"]) < 2 * changes.LINE_LENGTH
    assert (patches["c.png"]["binary"], patches["README.md => READ.md"]["text"]) == (True, "")
    assert patches["d latin.txt"]["text"].endswith("\r\n+diff --git a b\n+commit 12")
    assert patches["e.env"]["text"].endswith("+KEY=[secret]")


def test_a_diff_of_many_files_stops_at_its_limit(shop):
    for n in range(40):
        (shop.folder / f"{n:02}.txt").write_text(f"{'한' * 30}\n" * 200)
    worker = shop.worker()
    worker.sh("git add .; git commit -m Many")

    assert len(finish(worker)["files"]) == 40
    *whole, last = worker.row().diff
    assert sum(len(patch["text"].encode()) for patch in [*whole, last]) <= changes.DIFF_BYTES
    assert (any(patch["cut"] for patch in whole), last["cut"]) == (False, True)


def test_a_merge_of_a_branch_is_the_workers_commit(shop):
    shop.sh("git switch -qc side; touch a; git add a; git commit -qm Side; git switch -q main")
    worker = shop.worker()
    worker.sh("git merge --no-ff --no-edit side")

    assert subjects(finish(worker)) == (["Merge branch 'side'"], [], 0)


def test_a_long_transcript_is_read_in_a_few_calls_whatever_the_number_of_git_commands(shop):
    worker = shop.worker()
    for n in range(600):
        worker.ran(f"git show HEAD~{n}", "x" * 4000)
    worker.sh("touch a; git add a; echo Last | git commit -F -")
    worker.done()
    line = shop.link._line = Mock(wraps=shop.link._line)

    assert subjects(worker.gathered()) == (["Last"], [], 0)
    assert 3 <= [call.args[0] for call in line.call.mock_calls].count("page") <= 6
    assert line.call.call_count < 30


def test_a_task_that_runs_out_of_time_has_failed_and_is_not_tried_for_ever(shop, monkeypatch):
    worker = shop.worker()
    worker.done()
    monkeypatch.setattr("fleet.evidence.commits.findings", Mock(side_effect=TimeoutException))
    for _ in range(MOST_FAILURES):
        with pytest.raises(TimeoutException):
            worker.gathered()

    row = worker.row()
    assert (row.state, row.due_at, "in time" in row.problem) == ("missing", None, True)
