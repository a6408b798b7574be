import psutil
import pytest

from activity.notify import inbox
from fleet.evidence.checking import OUTPUT_LIMIT
from fleet.worker import results
from ledger.commands import overrides, places, todos
from ledger.models import Check, Message
from tests.support.ledger import OWNER, fresh
from tests.support.processes import until

pytestmark = pytest.mark.live

UNTIL_GO = "echo $$ >> ../pids; until [ -e ../go ]; do sleep 0.05; done"


def checked(shop, command, seconds=None, **plan):
    worker = shop.worker(**plan)
    places.set_check(OWNER, "shop", command, seconds)
    return worker


def pids(shop):
    path = shop.home / "pids"
    return [int(pid) for pid in path.read_text().split()] if path.exists() else []


def running(shop, command=UNTIL_GO):
    worker = checked(shop, command)
    assert "End your turn now" in worker.done()["text"]
    shop.tend()
    until("the check to start", lambda: pids(shop))
    return worker


def let_go(shop):
    (shop.home / "go").touch()
    shop.see_checks_through()


def standing(worker):
    states = list(worker.dispatch.checks.order_by("id").values_list("state", flat=True))
    return fresh(worker.dispatch.todo).status, states


def last_told():
    return Message.objects.latest("id").detail


def test_it_runs_once_however_often_it_is_asked_for_and_a_pass_closes_the_todo(shop):
    worker = running(shop)
    worker.done()
    shop.link.start_check(f"{shop.link.facts.coop_home}/checks/{Check.objects.get().name}")
    shop.tend()
    assert standing(worker) == ("taken", ["running"])

    let_go(shop)

    assert (standing(worker), len(pids(shop))) == (("done", ["passed"]), 1)
    assert [entry.body for entry in worker.dispatch.todo.thread.all()] == ["Done."]
    assert (worker.row().verdict, Message.objects.count()) == ("awaited", 0)


def test_a_worker_that_only_investigates_is_not_checked(shop):
    worker = checked(shop, "false", changes=False)
    worker.done()
    assert standing(worker) == ("done", [])


def test_a_failure_goes_back_with_the_masked_end_of_its_output(shop):
    noisy = f"seq 500000; printf '\\033[31mred\\033[0m \\0\\377 ghp_{'a' * 30}' >&2; exit 3"
    worker = checked(shop, noisy)
    worker.done()
    shop.see_checks_through()

    check = Check.objects.get()
    assert check.output.endswith("500000\nred \ufffd\ufffd [secret]")
    assert len(check.output) == OUTPUT_LIMIT
    assert "It exited with status 3. Mend the cause" in last_told()
    assert last_told().endswith(check.output)
    assert "ghp_" not in last_told()
    assert fresh(worker.dispatch).obligation.discharged_at is None


def test_a_spooled_copy_of_the_call_is_not_another_attempt(shop, clock):
    worker = checked(shop, "false")
    worker.done()
    clock.advance(30)
    shop.see_checks_through()

    worker.done(spooled=True, waited=30)

    assert standing(worker) == ("taken", ["failed"])


def test_the_third_failure_escalates_once_and_a_reply_starts_afresh(shop):
    worker = checked(shop, "echo broken; false")
    told = []
    for _ in range(4):
        worker.done()
        shop.see_checks_through()
        told.append([item.type for item in inbox.items()])

    assert told == [[], [], ["escalation"], ["escalation"]]
    assert "broken" in inbox.items()[0].text
    assert "Dad has been told" in last_told()
    assert fresh(worker.dispatch).question_id
    todos.reply(OWNER, worker.todo_id, "Try the other way.")
    assert not worker.done()["ok"]
    worker.done()
    shop.see_checks_through()
    assert (inbox.items(), "Mend the cause" in last_told()) == ([], True)


def test_the_deadline_ends_its_children_too(shop):
    child = "sh -c 'echo $$ >> ../pids; exec sleep 600'"
    worker = checked(shop, f"(setsid {child} &); {child} & {child}", seconds=1)
    worker.done()
    shop.see_checks_through()

    assert Check.objects.get().ending == "It was ended at its deadline of 1 s."
    assert (len(pids(shop)), shop.link.living(pids(shop))) == (3, set())


@pytest.mark.parametrize("news", ["reply", "edit", "question"])
def test_news_during_the_check_wins_over_a_pass(shop, news):
    worker = running(shop)
    {
        "reply": lambda: todos.reply(OWNER, worker.todo_id, "One more thing."),
        "edit": lambda: todos.edit(OWNER, worker.todo_id, body="One more thing."),
        "question": lambda: results.ask(worker.caller(), "Is that right?"),
    }[news]()

    let_go(shop)

    assert standing(worker) == ("taken", ["passed"])


def test_a_steal_ends_the_check(shop):
    worker = running(shop)
    overrides.steal(OWNER, worker.todo_id, "Mine now.")
    shop.see_checks_through()

    assert (standing(worker), shop.link.living(pids(shop))) == (("open", ["abandoned"]), set())
    assert list((shop.home / ".coop/checks").iterdir()) == []


def test_a_report_of_newer_commits_is_checked_anew(shop):
    worker = running(shop)
    worker.commits("More")
    worker.done()
    let_go(shop)

    assert standing(worker) == ("done", ["abandoned", "passed"])


def test_a_pass_does_not_close_over_a_commit_that_it_did_not_check(shop):
    worker = running(shop)
    worker.commits("Meanwhile")
    let_go(shop)

    assert standing(worker) == ("taken", ["passed"])
    assert "Meanwhile" in last_told()


def test_two_checks_in_one_checkout_take_turns(shop):
    first, second = running(shop), shop.worker()
    second.done()
    shop.tend()
    assert len(list((shop.home / ".coop/checks").glob("*.order"))) == 1

    let_go(shop)

    assert standing(first) == standing(second) == ("done", ["passed"])


def test_a_check_that_died_with_its_host_is_not_run_again_unasked(shop):
    worker = running(shop)
    shell = psutil.Process(pids(shop)[0])
    shell.parent().kill()
    shell.kill()
    shop.see_checks_through()

    assert (standing(worker), len(pids(shop))) == (("taken", ["failed"]), 1)
    assert "cut short" in last_told()
