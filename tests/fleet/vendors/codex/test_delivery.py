import threading

import pytest

from fleet.vendors.codex import VENDOR
from fleet.vendors.codex.notes import message_note
from fleet.vendors.interface import ChatGone
from tests.support.codex.home import kill_daemon
from tests.support.codex.model import obey
from tests.support.codex.terminal import open_by_hand
from tests.support.processes import processes_under, until

pytestmark = pytest.mark.live

UNKNOWN = "01a2d599-d958-7231-a684-857b98591912"


def arrives_once(host, thread, message_id, words):
    """Deliver as Coop does, and again at every look, as if it had crashed each time."""

    def delivered():
        VENDOR.deliver(host.link, thread, message_id, words, True)
        return VENDOR.receipt(host.link, thread, message_id) == "delivered"

    until("the receipt", delivered)
    host.chat(thread, "and now?")
    return host.heard(thread, words) == 1


def enqueue(host, thread, words):
    """As when a turn began between Coop's look at the thread and its message."""
    message_note(host.link, thread, "m").write(turn="")
    message = [{"type": "text", "text": words}]
    host.call("thread/queue/add", threadId=thread, clientUserMessageId="coop:m", input=message)


def running(host, command):
    return [p for p in processes_under(host.home) if p.is_running() and p.cmdline() == command]


def running_with(host, argument):
    return [p for p in processes_under(host.home) if argument in p.as_dict(["cmdline"])["cmdline"]]


def test_two_equal_replies_both_reach_an_idle_thread(host):
    thread = host.worker()
    assert VENDOR.receipt(host.link, thread, "1") == "absent"
    assert arrives_once(host, thread, "11", "yes")
    assert VENDOR.receipt(host.link, thread, "1") == "absent"
    host.chat(thread, "yes")
    assert host.heard(thread, "yes") == 2


def test_a_reply_that_meets_the_unloading_of_its_thread_arrives(host):
    config = host.home / ".codex/config.toml"
    config.write_text(f"thread_unload_delay_secs = 1\n{config.read_text()}")
    thread = host.worker()
    # The thread's MCP server is the first to go.
    until("the unloading", lambda: not running_with(host, "mcp"))
    assert arrives_once(host, thread, "m", "just in time")


def test_a_reply_joins_a_turn_whose_command_never_ends(host):
    thread = host.launch("run: sleep 600")
    until("the command", lambda: running(host, ["sleep", "600"]))
    assert arrives_once(host, thread, "m", "use the blue one")
    assert running(host, ["sleep", "600"])


def test_a_reply_is_held_while_the_model_thinks(host):
    thinking = threading.Event()
    host.model.policy = lambda conversation: thinking.wait(60) and obey(conversation)
    thread = host.launch()
    until("the model", lambda: host.model.requests)
    for _ in range(2):
        VENDOR.deliver(host.link, thread, "m", "hurry", False)
        assert VENDOR.receipt(host.link, thread, "m") in ("held", "delivered")
    thinking.set()
    assert arrives_once(host, thread, "m", "hurry")


def test_a_reply_answers_no_prompt_and_outlives_the_interrupt_that_drops_it(host):
    thread = host.launch("escalate: touch ~/outside")
    waiting = host.reading(thread, "needs_input")
    for _ in range(2):
        VENDOR.deliver(host.link, thread, "m", "y", True)
        assert VENDOR.receipt(host.link, thread, "m") == "held"
    assert host.reading(thread, "needs_input") == waiting

    host.interrupt(thread)

    assert VENDOR.receipt(host.link, thread, "m") == "absent"
    assert arrives_once(host, thread, "m", "y")
    assert not (host.home / "outside").exists()


def test_a_queued_message_that_stalled_gets_moving(host):
    thread = host.launch("run: sleep 600")
    until("the command", lambda: running(host, ["sleep", "600"]))
    enqueue(host, thread, "stalled")
    host.interrupt(thread)
    host.await_delivery(thread, "m")
    assert arrives_once(host, thread, "m", "stalled")


def test_a_message_queued_when_the_daemon_died_arrives_once_and_only_with_a_wake(host):
    thread = host.launch("run: sleep 600")
    until("the command", lambda: running(host, ["sleep", "600"]))
    enqueue(host, thread, "wake up")
    kill_daemon(host.home)

    assert VENDOR.receipt(host.link, thread, "m") == "absent"
    with pytest.raises(ChatGone):
        VENDOR.deliver(host.link, thread, "m", "wake up", False)
    assert arrives_once(host, thread, "m", "wake up")

    kill_daemon(host.home)
    assert VENDOR.receipt(host.link, thread, "m") == "delivered"


def test_an_unloaded_idle_thread_is_read_without_loading_and_needs_no_wake(host):
    thread = host.worker()
    kill_daemon(host.home)
    assert "daemon is not running" in host.reading(thread, "stopped").waiting_on
    assert VENDOR.chats(host.link) == []
    VENDOR.fingerprints(host.link, [thread])
    assert "daemon is not running" in host.snapshot(thread).detail
    host.call("model/list")

    assert host.reading(thread, "idle").last_words == "Heard: hello"
    VENDOR.fingerprints(host.link, [thread])
    assert VENDOR.receipt(host.link, thread, "m") == "absent"
    assert host.call("thread/loaded/list")["data"] == []

    host.await_delivery(thread, host.send(thread, "a reminder", wake=False))


def test_an_archived_or_unknown_thread_is_gone(host):
    archived = host.worker()
    host.call("thread/archive", threadId=archived)
    for thread in (archived, UNKNOWN, "../*"):
        snapshot = host.snapshot(thread)
        assert (snapshot.status, snapshot.wakeable) == ("gone", False)
        with pytest.raises(ChatGone):
            host.send(thread, "anyone?")
    assert VENDOR.identify(host.link, UNKNOWN) is None
    assert VENDOR.identify(host.link, "*") is None


@pytest.mark.parametrize("options", [(), ("--no-daemon",)], ids=["in the daemon", "on its own"])
def test_a_chat_opened_by_hand_is_listed_and_reached(host, options):
    with open_by_hand(host.env, host.folder, "good morning", *options) as terminal:
        terminal.await_words("Heard: good morning")
        (chat,) = VENDOR.chats(host.link)
        assert chat.folder == str(host.folder)
        host.answer(chat.native_id)
        for _ in range(2):
            VENDOR.deliver(host.link, chat.native_id, "m", "a todo for you", False)
        terminal.await_words("Heard: a todo for you")
        assert VENDOR.receipt(host.link, chat.native_id, "m") == "delivered"
        assert host.call("thread/queue/list", threadId=chat.native_id)["data"] == []
        assert host.heard(chat.native_id, "a todo for you") == 1


def test_stop_ends_the_turn_the_queue_and_the_commands_of_that_thread_alone(host):
    thread, other = host.launch("run: sleep 601"), host.launch("run: sleep 602")
    until("both", lambda: running(host, ["sleep", "601"]) and running(host, ["sleep", "602"]))
    enqueue(host, thread, "later")

    assert VENDOR.stop(host.link, thread) == ""

    assert not running(host, ["sleep", "601"])
    assert host.call("thread/queue/list", threadId=thread)["data"] == []
    assert "interrupted" in host.reading(thread, "stopped").waiting_on
    assert running(host, ["sleep", "602"])
    assert host.snapshot(other).status == "busy"


def test_stop_names_a_command_that_it_could_not_end(host, monkeypatch):
    monkeypatch.setattr("fleet.vendors.codex.stopping.SETTLE_SECONDS", 1)
    config = host.home / ".codex/config.toml"
    config.write_text(f'sandbox_mode = "danger-full-access"\n{config.read_text()}')
    thread = host.launch("run: setsid sleep 603 & sleep 604")
    until("both", lambda: running(host, ["sleep", "603"]) and running(host, ["sleep", "604"]))

    left = VENDOR.stop(host.link, thread)

    assert f"sleep 603 (pid {running(host, ['sleep', '603'])[0].pid})" in left
