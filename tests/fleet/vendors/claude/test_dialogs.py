"""Readings of the real program. Each test also pins the format that its name gives."""

import re
import threading
import time

import pytest

from activity.readings.decide import decide
from fleet.vendors.claude import VENDOR
from fleet.vendors.interface import total
from ledger.commands.readings import is_same_evidence
from tests.support.claude.bench import bash, claude_bench
from tests.support.claude.home import SUBSCRIBER
from tests.support.claude.model import Call, Reply, limit_until
from tests.support.claude.records import update
from tests.support.claude.terminal import answer_through_attach
from tests.support.processes import until

pytestmark = pytest.mark.live

LONG_COMMAND = "touch order\n" + "\n".join(f"touch shelf-{number}" for number in range(70))
COLOURS = [{"label": "Green", "description": "Calm"}, {"label": "Red", "description": "Loud"}]
QUESTION = {"question": "Which?", "header": "Colour", "multiSelect": False, "options": COLOURS}


def answer(bench, chat, showing):
    asked = bench.entry(chat).status_at
    answer_through_attach(bench.env, chat, showing, lambda: bench.entry(chat).status_at != asked)


def test_a_permission_prompt_in_the_transcript_and_then_the_next_one(bench):
    chat = bench.start(bench.cue([bash("touch first"), bash("touch second")]))
    first = bench.reads(chat, "needs_input", "Permission for Bash: touch first")
    until("the call", lambda: bench.snapshot(chat).pending)
    again = bench.reads(chat, "needs_input", first.waiting_on)
    assert is_same_evidence(again.evidence, first.evidence)
    assert not (bench.folder / "first").exists()
    answer(bench, chat, "touch first")
    second = bench.reads(chat, "needs_input", "touch second")
    assert not is_same_evidence(second.evidence, again.evidence)
    answer(bench, chat, "touch second")
    bench.reads(chat, "idle", "Done.")


def test_the_permission_hook_gives_a_whole_command_that_the_transcript_lacks(bench):
    finish = threading.Event()
    chat = bench.start(bench.cue(Reply(calls=[bash(LONG_COMMAND)], finish=finish)))
    bench.reads(chat, "needs_input", LONG_COMMAND)
    assert not bench.snapshot(chat).pending
    finish.set()
    answer(bench, chat, "proceed")
    bench.reads(chat, "idle", "Done.")


def test_a_question_with_options(bench):
    asking = Call("AskUserQuestion", {"questions": [QUESTION]})
    finish = threading.Event()
    chat = bench.start(bench.cue(Reply(calls=[asking], finish=finish)))
    bench.reads(chat, "needs_input", "Which?\n- Green: Calm\n- Red: Loud")
    finish.set()
    answer(bench, chat, "Calm")
    bench.reads(chat, "idle", "Done.")


def test_a_plan_to_approve(bench):
    def write_plan(conversation):
        path = re.search(r"/\S+/plans/\S+\.md", conversation.text)[0]
        return [Call("Write", {"file_path": path, "content": "Move the shop page."})]

    bench.script = {"File created": Call("ExitPlanMode", {}), "lan mode": write_plan}
    chat = bench.start(bench.cue(Call("EnterPlanMode", {})))
    bench.reads(chat, "needs_input", "A plan to approve: Move the shop page.")
    bench.script = {}
    answer(bench, chat, "Move the shop page.")
    bench.reads(chat, "idle", "Done.")


def test_a_subagents_prompt_shows_though_the_main_turn_has_ended(bench):
    task = bench.cue(bash("touch by-subagent"))
    agent = {"description": "Help", "prompt": task, "subagent_type": "general-purpose"}
    chat = bench.start(bench.cue(Call("Agent", agent)))
    until("the turn's end", lambda: bench.snapshot(chat).turn_ended)
    bench.reads(chat, "needs_input", "touch by-subagent")
    answer(bench, chat, "touch by-subagent")
    bench.reads(chat, "idle", "Done.")
    ran = [("touch by-subagent", "(Bash completed with no output)")]
    until(
        "the command and its output", lambda: [*VENDOR.commands_run(bench.link, chat, "by-")] == ran
    )

    def counts_each_reply_once():
        replies = sum(not request["side"] for request in bench.model.requests)
        return total(VENDOR.responses(bench.link, chat)) == (
            120 * replies,
            300 * replies,
            10 * replies,
        )

    until("the usage of chat and subagent", counts_each_reply_once)


def test_a_long_command_works_even_under_a_stale_waiting(bench):
    chat = bench.start(bench.cue(bench.holding()))
    bench.await_holding()
    until("the call", lambda: bench.snapshot(chat).recent)
    assert bench.reads(chat, "working")
    update(bench.home / f".claude/sessions/{bench.entry(chat).pid}.json", status="waiting")
    assert [call.running for call in bench.snapshot(chat).pending] == [True]


def test_a_turn_that_ends_on_a_background_shell_is_working_until_that_ends(bench):
    chat = bench.start(bench.cue(bench.holding(run_in_background=True)))
    until("the turn's end", lambda: bench.entry(chat).status == "shell")
    assert decide(bench.snapshot(chat)).activity == "working"
    bench.let_go()
    bench.reads(chat, "idle")


@pytest.mark.parametrize("status", [401, 429])
def test_an_api_error_row_reads_error(bench, status):
    bench.configure(env={"CLAUDE_CODE_MAX_RETRIES": "0"})
    chat = bench.start(bench.cue(Reply("The server says no.", status=status)))
    bench.reads(chat, "error", "The server says no.")
    assert bench.snapshot(chat).rate_limited == (status == 429)


def test_a_subscriptions_limit_is_read_with_its_end(scratch):
    ends_at = int(time.time()) + 3600
    with claude_bench(scratch / "home", **SUBSCRIBER) as bench:
        chat = bench.start(bench.cue(limit_until(ends_at)))
        bench.reads(chat, "error", "5-hour limit")
        before, found, after = time.time(), bench.snapshot(chat), time.time()
    assert found.rate_limited
    assert ends_at - after <= found.resets_in <= ends_at - before
