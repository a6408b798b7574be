"""What the real program does to a chat's id."""

import shlex
import subprocess

import pytest

from fleet.vendors.claude import VENDOR
from fleet.vendors.interface import ChatGone
from tests.support.claude.bench import claude_bench
from tests.support.claude.model import Call
from tests.support.claude.terminal import Terminal, attach, open_by_hand
from tests.support.processes import until

pytestmark = pytest.mark.live


def other_chat(bench, *known):
    def probe():
        return next((c.native_id for c in VENDOR.chats(bench.link) if c.native_id not in known), "")

    return until("another chat", probe)


def continuation(bench, chat):
    return until("the new id", lambda: bench.snapshot(chat).continued_as)


def test_compact_keeps_the_id_and_clear_gives_the_same_chat_a_new_one(bench):
    first = bench.start(effort="low")
    bench.reads(first, "idle", "Done.")
    before_clear = bench.send(first, "Before.")
    bench.await_receipt(first, before_clear)
    bench.reads(first, "idle", "Done.")
    with attach(bench.env, first) as terminal:
        terminal.say("/compact")
        terminal.await_words("Compacted")
        bench.reads(first, "idle")
        terminal.say("/clear")
        second = continuation(bench, first)
        terminal.say("/clear")
        third = continuation(bench, second)
    assert continuation(bench, first) == third
    assert VENDOR.identify(bench.link, third).continues == (second, first)
    assert VENDOR.identify(bench.link, first).continues == ()
    assert bench.receipt(third, before_clear) == "delivered"
    bench.reads(third, "idle")

    VENDOR.stop(bench.link, first)
    bench.await_receipt(first, bench.send(first, "After."))
    request = bench.hears("After.")
    assert (request["session_id"], request["effort"]) == (third, "low")
    command = shlex.split(VENDOR.answer_command(third, launched=False))
    with Terminal(bench.env, bench.folder, *command[1:]) as terminal:
        terminal.await_words("Done.")


def test_a_branch_in_the_chats_own_job_holds_nothing(bench):
    chat = bench.start()
    bench.reads(chat, "idle", "Done.")
    with attach(bench.env, chat) as terminal:
        terminal.say("/branch")
        branch = other_chat(bench, chat)
        terminal.await_words("Branched")
    identity = VENDOR.identify(bench.link, branch)
    assert (identity.first_prompt, identity.continues) == ("", ())
    until("the job to move", lambda: not bench.snapshot(chat).wakeable)
    assert bench.snapshot(chat).continued_as == ""
    with pytest.raises(ChatGone):
        bench.send(chat, "For the original only.")
    VENDOR.stop(bench.link, chat)
    assert bench.entry(branch)


@pytest.mark.parametrize("flags", [["--fork-session"], []])
def test_a_fork_or_a_resumed_copy_holds_nothing(bench, flags):
    chat = bench.start()
    bench.reads(chat, "idle", "Done.")
    argv = ["claude", "--bg", "--resume", chat, *flags]
    subprocess.run(argv, env=bench.env, cwd=bench.folder, input=b"Go on.", check=True)
    fork = bench.hears("Go on.")["session_id"]
    bench.reads(fork, "idle", "Done.")
    identity = VENDOR.identify(bench.link, fork)
    assert fork != chat
    assert (identity.first_prompt, identity.continues) == ("", ())
    assert bench.snapshot(chat).continued_as == ""


def test_a_stopped_chat_resumed_by_hand_is_the_same_chat(bench):
    chat = bench.start()
    bench.reads(chat, "idle", "Done.")
    VENDOR.stop(bench.link, chat)
    with open_by_hand(bench.env, bench.folder, "--resume", chat) as terminal:
        terminal.await_words("Done.")
        bench.reads(chat, "idle")
        bench.await_receipt(chat, bench.send(chat, "A reply."))
        assert [each.native_id for each in VENDOR.chats(bench.link)] == [chat]


def test_a_hand_opened_chat_is_followed_into_the_background_but_not_through_clear(bench):
    with open_by_hand(bench.env, bench.folder, "Hello.") as terminal:
        first = bench.hears("Hello.")["session_id"]
        bench.reads(first, "idle", "Done.")
        terminal.say("/clear")
        second = other_chat(bench, first)
        assert "cleared" in bench.reads(first, "stopped").waiting_on
        assert bench.snapshot(first).continued_as == ""
        terminal.say("Another matter.")
        bench.reads(second, "idle", "Done.")
        assert VENDOR.identify(bench.link, second)[-2:] == ("Another matter.", ())
        terminal.say("/background")
        third = continuation(bench, second)
        bench.reads(third, "idle")
    assert VENDOR.identify(bench.link, third).continues == (second,)
    bench.await_receipt(second, bench.send(second, "A reply."))


def test_a_subagents_call_carries_its_parents_id(scratch):
    calls = []
    with claude_bench(scratch / "home", lambda c: calls.append(c) or {"text": "", "ok": True}) as b:
        agent = {"description": "Help", "prompt": b.cue(b.todo("list"))}
        chat = b.start(b.cue(Call("Agent", {**agent, "subagent_type": "general-purpose"})))
        assert until("the call", lambda: calls)[0]["native_id"] == chat
