import os
import signal
import uuid
from contextlib import suppress

import pytest

from fleet.vendors.claude import VENDOR, delivery
from fleet.vendors.interface import ChatGone, VendorError
from tests.support.claude.bench import bash
from tests.support.claude.terminal import answer_through_attach, open_by_hand
from tests.support.processes import until

pytestmark = pytest.mark.live


def times_read(bench, chat, message_id):
    """By the whole conversation that the model is sent in one more turn."""
    bench.await_receipt(chat, message_id)
    seen = []
    bench.send(chat, bench.cue(lambda conversation: seen.append(conversation.text) or "Counted."))
    return until("the count", lambda: seen)[-1].count(f"[coop:{message_id}]")


def jobs(bench):
    return [path.parent.name for path in bench.home.glob(".claude/jobs/*/state.json")]


def test_the_socket_takes_the_same_text_twice_and_the_longest_entry(bench):
    chat = bench.start()
    bench.reads(chat, "idle", "Done.")
    longest = "😀" * 199_990 + "\n'끝' \\ \""
    sent = [bench.send(chat, text) for text in ("yes", "yes")]
    assert [times_read(bench, chat, each) for each in sent] == [1, 1]
    bench.await_receipt(chat, bench.send(chat, longest))
    bench.hears(longest)
    with pytest.raises(VendorError, match="1 MB"):
        bench.send(chat, "x" * 1_000_000)


def test_a_busy_chat_holds_a_message_until_its_call_ends(bench, monkeypatch):
    chat = bench.start(bench.cue(bench.holding()))
    bench.await_holding()
    sent = bench.send(chat, "Also the door.")
    assert bench.receipt(chat, sent) == "held"
    monkeypatch.setattr(delivery, "TRANSIT_SECONDS", 0)
    bench.await_receipt(chat, sent, "held")
    monkeypatch.undo()
    bench.let_go()
    assert times_read(bench, chat, sent) == 1


def test_a_message_waits_behind_a_dialog_and_never_answers_it(bench, monkeypatch):
    chat = bench.start(bench.cue(bash("touch order")))
    asked = bench.reads(chat, "needs_input", "touch order")
    sent = bench.send(chat, "Yes, approved.")
    monkeypatch.setattr(delivery, "TRANSIT_SECONDS", 0)
    bench.await_receipt(chat, sent, "held")
    assert bench.reads(chat, "needs_input") == asked
    assert not (bench.folder / "order").exists()
    answer_through_attach(bench.env, chat, "touch order", (bench.folder / "order").exists)
    assert times_read(bench, chat, sent) == 1


@pytest.mark.parametrize("ending", ["stop", "kill", "reboot"])
def test_a_message_lost_with_its_process_arrives_once_in_the_same_woken_chat(bench, ending):
    chat = bench.start(bench.cue(bench.holding()), effort="low", model="Sonnet", changes=False)
    bench.await_holding()
    until("the call", lambda: bench.snapshot(chat).recent)
    bench.script = {}
    sent = bench.send(chat, "Also the door.")
    if ending == "stop":
        VENDOR.stop(bench.link, chat)
    elif ending == "kill":
        os.kill(bench.entry(chat).pid, signal.SIGKILL)
    else:
        bench.kill_claude()
    bench.await_receipt(chat, sent, "absent")
    bench.reads(chat, "stopped")
    with pytest.raises(ChatGone):
        VENDOR.deliver(bench.link, chat, sent, "Also the door.", wake=False)

    VENDOR.deliver(bench.link, chat, sent, "Also the door.", wake=True)
    assert times_read(bench, chat, sent) == 1
    request = bench.hears("Also the door.")
    assert (request["session_id"], request["effort"]) == (chat, "low")
    assert request["model"].startswith("claude-sonnet")
    assert not {"EnterWorktree", "Write"} & set(request["tools"])
    assert jobs(bench) == [chat[:8]]


def test_a_message_that_the_vendor_dropped_reads_absent(bench, monkeypatch):
    chat = bench.start()
    bench.reads(chat, "idle", "Done.")
    monkeypatch.setattr(delivery, "MAX_LINE_BYTES", 10**7)
    with suppress(VendorError):
        VENDOR.deliver(bench.link, chat, "huge", "x" * 2_000_000, wake=True)
    bench.await_receipt(chat, bench.send(chat, "And this."))
    monkeypatch.setattr(delivery, "TRANSIT_SECONDS", 0)
    assert bench.receipt(chat, "huge") == "absent"


def test_a_chat_whose_socket_was_swept_away_is_reached(bench):
    chat = bench.start()
    bench.reads(chat, "idle", "Done.")
    os.remove(bench.entry(chat).socket)
    assert times_read(bench, chat, bench.send(chat, "Still there?")) == 1


def test_a_hand_opened_chat_takes_messages_until_it_exits(bench):
    with open_by_hand(bench.env, bench.folder, "Hello.") as terminal:
        chat = bench.hears("Hello.")["session_id"]
        assert times_read(bench, chat, bench.send(chat, "A reply.")) == 1
        assert "Close it there" in VENDOR.stop(bench.link, chat)
        bench.reads(chat, "idle", "Counted.")
        terminal.say("/exit")
        bench.reads(chat, "stopped")
    assert not bench.snapshot(chat).wakeable
    with pytest.raises(ChatGone):
        bench.send(chat, "Too late.")
    assert jobs(bench) == []


def test_the_held_peer_message_row_keeps_a_message_from_being_sent_again(bench, monkeypatch):
    bench.configure(crossSessionInbound="hold")
    monkeypatch.setattr(delivery, "TRANSIT_SECONDS", 0)
    with open_by_hand(bench.env, bench.folder, "Hello."):
        chat, sent = bench.hears("Hello.")["session_id"], str(uuid.uuid4())
        VENDOR.deliver(bench.link, chat, sent, "A reply. " * 100, wake=True)
        bench.await_receipt(chat, sent, "held")
        assert not bench.requests_with("A reply.")
