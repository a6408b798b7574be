import pytest

from fleet.vendors.codex import VENDOR
from fleet.vendors.codex.authors import typed_turn
from fleet.vendors.interface import total
from fleet.vendors.snapshot import Question
from tests.support.codex.home import daemon
from tests.support.codex.model import Call, obey
from tests.support.codex.terminal import Terminal, open_by_hand
from tests.support.processes import until

pytestmark = pytest.mark.live


def fingerprint(host, thread):
    return VENDOR.fingerprints(host.link, [thread])[thread]


def settled_fingerprint(host, thread):
    return until(
        "quiet", lambda: (one := fingerprint(host, thread)) == fingerprint(host, thread) and one
    )


def test_each_approval_shows_its_command_and_clears_when_answered_in_codex(host):
    def escalating(command):
        return f'tools.exec_command({{cmd: "{command}", sandbox_permissions: "require_escalated"}})'

    first, second = "touch ~/one; sleep 600", "touch ~/two"
    thread = host.launch(
        f"script: {escalating(first)}; await new Promise(go => setTimeout(go, 200)); "
        f"await {escalating(second)}"
    )
    one = host.reading(thread, "needs_input")
    assert first in one.waiting_on
    before = settled_fingerprint(host, thread)
    assert not (host.home / "one").exists()

    with Terminal(host.env, host.folder, "codex", "resume", thread) as terminal:
        terminal.approve(first)
        until("the next", lambda: second in host.snapshot(thread).prompt)
        assert fingerprint(host, thread) != before
        assert host.reading(thread, "needs_input").evidence != one.evidence
        terminal.approve()
        until("no prompt", lambda: not host.snapshot(thread).prompt)
    until("the approved command", (host.home / "two").exists)


def test_a_patch_approval_names_the_file(host):
    thread = host.launch(f"write: {host.home}/.bash_aliases")
    assert f"{host.home}/.bash_aliases" in host.reading(thread, "needs_input").waiting_on


def test_a_blocking_question_shows_its_options_and_no_reply_answers_it(host):
    options = [{"label": label, "description": label} for label in ("SQLite", "Postgres")]
    asked = {"id": "q", "header": "Store", "question": "Which database?", "options": options}
    question = Call("request_user_input", {"questions": [asked]}, direct=True)
    host.model.policy = lambda each: question if each.last == "plan" else obey(each)
    thread = host.worker()
    model = host.call("thread/read", threadId=thread)["thread"]["model"]
    plan = {"mode": "plan", "settings": {"model": model}}
    words = [{"type": "text", "text": "plan"}]
    host.call("turn/start", threadId=thread, input=words, collaborationMode=plan)

    waiting = host.reading(thread, "needs_input")
    assert waiting.waiting_on == "Which database? (SQLite / Postgres)"
    assert VENDOR.receipt(host.link, thread, host.send(thread, "SQLite")) == "held"
    assert host.reading(thread, "needs_input") == waiting


def test_a_question_that_does_not_block_stays_until_a_person_writes(host):
    thread = host.worker()
    before = settled_fingerprint(host, thread)
    host.chat(thread, "ask: Use euros")
    assert fingerprint(host, thread) != before
    assert host.reading(thread, "needs_input").waiting_on == "Use euros (Yes / No)"
    reminder = host.send(thread, "Record your result.")
    asked = (Question("Use euros (Yes / No)", (reminder,)),)
    until("the question to outlast it", lambda: host.snapshot(thread).questions == asked)
    host.call("turn/start", threadId=thread, input=[{"type": "text", "text": "Yes"}])
    host.reading(thread, "idle")
    assert host.snapshot(thread).questions == ()


def test_a_subagents_prompt_calls_and_tokens_are_its_parents(host):
    thread = host.worker()
    host.chat(thread, "run: echo from the parent")
    host.send(thread, "delegate: escalate: touch ~/outside")

    assert "touch ~/outside" in host.reading(thread, "needs_input").waiting_on
    (helper,) = {each.thread_id for each in host.model.requests} - {thread}
    assert VENDOR.identify(host.link, helper) == VENDOR.identify(host.link, thread)
    assert [chat.native_id for chat in VENDOR.chats(host.link)] == [thread]
    until("the parent to rest", lambda: host.snapshot(thread).turn_ended)
    responses = len(host.model.requests)
    assert total(VENDOR.responses(host.link, thread)) == (
        60 * responses,
        40 * responses,
        10 * responses,
    )
    ran = [("echo from the parent", "from the parent\n")]
    assert [*VENDOR.commands_run(host.link, thread, "echo from")] == ran
    assert [*VENDOR.commands_run(host.link, thread, "from echo")] == []

    before = settled_fingerprint(host, thread)
    assert VENDOR.stop(host.link, thread) == ""
    assert fingerprint(host, thread) != before
    assert host.snapshot(thread).prompt == ""


def test_a_fork_is_a_chat_of_its_own_that_holds_nothing(host):
    thread = host.worker()
    fork = host.call("thread/fork", threadId=thread, excludeTurns=True)["thread"]["id"]
    host.chat(fork, "on my own")
    identity = VENDOR.identify(host.link, fork)
    assert (identity.native_id, identity.first_prompt, identity.continues) == (fork, "", ())
    assert (
        total(VENDOR.responses(host.link, fork))
        == total(VENDOR.responses(host.link, thread))
        == (60, 40, 10)
    )


def test_going_back_a_turn_is_followed_to_the_new_rollout(host):
    thread = host.worker()
    host.await_delivery(thread, message_id := host.send(thread, "a wrong turn"))
    host.answer(thread)
    turn = host.call("thread/turns/list", threadId=thread, limit=1)["data"][0]["id"]
    host.call("thread/revert", threadId=thread, beforeTurnId=turn)
    assert host.snapshot(thread).status == "idle"
    assert host.chat(thread, "the right one") == "Heard: the right one"
    assert VENDOR.receipt(host.link, thread, message_id) == "delivered"


def test_a_turn_that_ends_while_its_command_runs_is_working_until_that_ends(host):
    command = "until test -e finish; do sleep 0.1; done"
    thread = host.launch(
        f'script: await tools.exec_command({{cmd: "{command}", yield_time_ms: 1}})'
    )
    host.answer(thread)
    assert host.snapshot(thread).background
    before = settled_fingerprint(host, thread)
    (host.folder / "finish").touch()
    host.reading(thread, "idle")
    assert fingerprint(host, thread) != before


def test_a_running_turn_that_the_daemon_calls_interrupted_is_working_until_its_owner_dies(host):
    host.call("model/list")
    with open_by_hand(host.env, host.folder, "run: sleep 600", "--no-daemon"):
        (chat,) = until("the chat", lambda: host.model.requests and VENDOR.chats(host.link))
        thread = chat.native_id
        until("the command", lambda: host.snapshot(thread).recent)
        turn = host.call("thread/turns/list", threadId=thread, limit=1)["data"][0]
        assert turn["status"] == "interrupted"
        assert host.snapshot(thread).status == "busy"
        assert "another Codex process" in VENDOR.stop(host.link, thread)
        assert typed_turn(f"{host.home}/.codex", thread, turn["id"])[1:] == (
            "run: sleep 600",
            "person",
        )
        before = settled_fingerprint(host, thread)
    assert "cut off" in host.reading(thread, "stopped").waiting_on
    assert fingerprint(host, thread) != before


def test_429_and_401_read_as_errors_in_the_vendors_words(host):
    limited, signed_out = host.launch("fail: 429"), host.launch("fail: 401")

    assert "429 Too Many Requests" in host.reading(limited, "error").waiting_on
    assert host.snapshot(limited).rate_limited
    words = host.reading(signed_out, "error").waiting_on
    assert "401 Unauthorized" in words
    assert "codex login" in words
    assert not host.snapshot(signed_out).rate_limited
    assert host.chat(limited, "again") == "Heard: again"


def test_a_daemon_that_hangs_reads_unknown_and_recovers(host, monkeypatch):
    thread = host.worker()
    with monkeypatch.context() as patch:
        patch.setattr("fleet.vendors.codex.snapshots.SECONDS", 0.2)
        patch.setattr("fleet.vendors.codex.fingerprints.ANSWER_SECONDS", 0.2)
        daemon(host.home).suspend()
        silent = fingerprint(host, thread)
        assert "did not answer" in host.reading(thread, "unknown").waiting_on
        daemon(host.home).resume()
    host.reading(thread, "idle")
    assert fingerprint(host, thread) != silent


def test_a_thread_in_the_older_history_format_is_understood(host):
    started = host.call("thread/start", cwd=str(host.folder), historyMode="legacy")
    thread = started["thread"]["id"]
    assert host.chat(thread, "hello") == "Heard: hello"
    assert VENDOR.identify(host.link, thread).first_prompt == "hello"


def test_a_compaction_neither_hides_a_question_nor_says_anything(host):
    thread = host.worker(prompt="Shall I keep the old prices?")
    asked, moved_at = host.reading(thread, "needs_input"), host.snapshot(thread).moved_at
    host.call("thread/compact/start", threadId=thread)
    until("its end", lambda: (now := host.snapshot(thread)).turn_ended and now.moved_at > moved_at)
    assert len(host.model.requests) == 2
    assert host.reading(thread, "needs_input") == asked
