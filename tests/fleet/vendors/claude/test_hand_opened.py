"""The dialogs of a chat that has no job and none of Coop's hooks."""

import json
import re
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from fleet.vendors.claude import VENDOR
from ledger.commands.readings import is_same_evidence
from tests.support.claude.bench import bash
from tests.support.claude.model import Call, Reply
from tests.support.claude.records import update
from tests.support.claude.terminal import ENTER, open_by_hand
from tests.support.processes import until
from tests.support.server import CHECKOUT

pytestmark = pytest.mark.live


@contextmanager
def replying(bench, reply):
    words = bench.cue(reply)
    with open_by_hand(bench.env, bench.folder, "--permission-mode", "default", words) as terminal:
        yield bench.hears(words)["session_id"], terminal


def subagent(bench, reply):
    task = {"description": "Help", "prompt": bench.cue(reply)}
    return Call("Agent", {**task, "subagent_type": "general-purpose"})


def still_streaming(command):
    return Reply(calls=[bash(command)], finish=threading.Event())


def test_it_is_listed_and_read(bench):
    with replying(bench, bash("touch order")) as (chat, terminal):
        bench.reads(chat, "needs_input")
        listed = [(each.native_id, each.folder, each.activity) for each in VENDOR.chats(bench.link)]
        assert listed == [(chat, str(bench.folder), "needs_input")]
        terminal.press_until(ENTER, (bench.folder / "order").exists)
        bench.reads(chat, "idle", "Done.")
    assert VENDOR.chats(bench.link) == []


def test_each_subagents_prompt_shows_in_turn_though_the_main_turn_has_ended(bench):
    first_is_up = threading.Event()
    second = subagent(bench, lambda _: first_is_up.wait(60) and bash("touch second"))
    with replying(bench, [subagent(bench, bash("touch first")), second]) as (chat, terminal):
        until("the turn's end", lambda: bench.snapshot(chat).turn_ended)
        first = bench.reads(chat, "needs_input", "Permission for Bash: touch first")
        before = VENDOR.fingerprints(bench.link, [chat])
        first_is_up.set()
        until("the second call", lambda: VENDOR.fingerprints(bench.link, [chat]) != before)
        assert bench.reads(chat, "needs_input") == first
        terminal.press_until(ENTER, (bench.folder / "first").exists)
        following = bench.reads(chat, "needs_input", "touch second")
        assert not is_same_evidence(following.evidence, first.evidence)
        terminal.press_until(ENTER, (bench.folder / "second").exists)
        bench.reads(chat, "idle", "Done.")


def test_a_subagents_prompt_shows_while_the_chats_own_command_runs(bench):
    def once_it_runs(_):
        bench.await_holding()
        return bash("touch order")

    with replying(bench, [subagent(bench, once_it_runs), bench.holding()]) as (chat, _):
        bench.reads(chat, "needs_input", "Permission for Bash: touch order")


def test_a_prompt_beside_a_command_that_only_reads_is_a_wait(bench):
    sign = bench.home / "sign"
    sign.write_text("Open")
    (bench.folder / "log").touch()
    calls = [bash("tail -f log"), Call("Read", {"file_path": str(sign)})]
    with replying(bench, calls) as (chat, _):
        until("the command", lambda: any(call.running for call in bench.snapshot(chat).pending))
        bench.reads(chat, "needs_input", f"Permission for Read: {sign}")


def test_a_running_command_can_wait_for_the_sandbox(bench):
    with replying(bench, bench.holding()) as (chat, _):
        bench.await_holding()
        entry = bench.home / f".claude/sessions/{bench.entry(chat).pid}.json"
        update(entry, status="waiting", waitingFor="sandbox request")
        bench.reads(chat, "needs_input", "reach the network from Bash: ./hold")


def test_a_call_that_is_recorded_nowhere_is_still_a_wait(bench):
    with replying(bench, still_streaming("touch order")) as (chat, _):
        bench.reads(chat, "needs_input", "A dialog is open (permission prompt)")
        records = (path for path in bench.home.glob(".claude/**/*") if path.is_file())
        assert not any(b"touch order" in path.read_bytes() for path in records)


def test_the_hook_in_the_docs_has_that_call_quoted(bench):
    page = Path(CHECKOUT, "docs/claude-code.md").read_text()
    bench.configure(**json.loads(re.search(r"```json\n(.*?)```", page, re.DOTALL)[1]))
    with replying(bench, still_streaming("touch order")) as (chat, _):
        bench.reads(chat, "needs_input", "Permission for Bash: touch order")
        assert not bench.snapshot(chat).pending
        assert not (bench.folder / "order").exists()
