import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fleet.vendors.claude import VENDOR
from fleet.vendors.claude.transcripts import TAIL_BYTES
from fleet.vendors.claude.turn import typed_turn
from fleet.vendors.interface import total
from tests.support.claude.records import (
    CAPTURES,
    TURN_END,
    Captured,
    called,
    process_start,
    prompt,
    result,
    said,
    update,
)
from tests.support.processes import until

NAMES = sorted(path.name for path in CAPTURES.iterdir())
ASKED = "permission-bash-call-in-transcript"
BOOKKEEPING = {"type": "attachment", "attachment": {"type": "novel", "text": "x" * 9000}}


@pytest.mark.parametrize("name", NAMES)
def test_a_capture_reads_as_its_truth_says(captured, name):
    chat = captured(name)
    reading = chat.reading()
    assert reading.activity == chat.truth["state"]
    for words in chat.truth["words"]:
        assert words in (reading.waiting_on or reading.last_words)


def test_only_a_question_in_words_can_be_answered_by_a_message(captured):
    assert captured("plain-text-question").reading().in_words
    assert not captured("ask-user-question").reading().in_words


def test_a_rate_limit_is_marked_and_passes_with_the_next_turn(captured):
    chat = captured("error-429")
    assert (chat.snapshot().rate_limited, chat.snapshot().resets_in) == (True, None)
    chat.append(60, prompt("Again."), said("Summed up."), TURN_END)
    assert chat.reading().activity == "idle"


def test_a_prompt_that_stood_for_nine_and_a_half_hours_is_still_one_wait(captured):
    chat = captured("permission-bash-call-not-in-transcript")
    first = chat.reading()
    queued = {"type": "queue-operation", "operation": "enqueue", "content": "Are you there?"}
    chat.append(9.5 * 3600, queued, BOOKKEEPING)
    assert chat.reading() == first
    assert first.waiting_on == "Permission for Bash: rm -r drafts"
    chat.append(0, called("late", command="rm -r drafts"))
    assert chat.reading() == first


@pytest.mark.parametrize("job_is_stale_too", [False, True])
def test_a_stale_waiting_raises_no_alarm_about_a_worker_that_pushes(captured, job_is_stale_too):
    chat = captured(ASKED)
    if not job_is_stale_too:
        update(chat.job, needs=None, tempo="active")
    chat.append(30, result(chat.open_call()))
    chat.append(1190, called("one", command="git commit -m Done"), result("one"))
    chat.append(1200, called("two", command="git push"))
    assert chat.reading().activity == "working"
    chat.append(1210, result("two"), said("Pushed."), TURN_END)
    assert chat.reading().activity == "idle"


def test_a_call_whose_command_runs_under_the_chat_is_no_wait(captured):
    start = "import subprocess, sys\nfor _ in sys.stdin: subprocess.run(sys.argv[1:])"
    shell = ["sh", "-c", "true && eval 'sleep 60; echo '\"'\"'built it'\"'\"; true"]
    with subprocess.Popen([sys.executable, "-c", start, *shell], stdin=subprocess.PIPE) as worker:
        chat = captured("hand-opened-idle", worker.pid)
        chat.status_at = time.time()
        update(chat.entry, status="waiting", statusUpdatedAt=chat.status_at * 1000)
        chat.append(0, called("one", command="sleep 60; echo 'built it'"))
        assert chat.reading().activity == "needs_input"
        os.write(worker.stdin.fileno(), b"\n")
        until("the command to count as work", lambda: chat.reading().activity == "working")
        chat.append(0, result("one"), called("two", command="echo 'built that'"))
        assert chat.reading().waiting_on == "Permission for Bash: echo 'built that'"
        for child in psutil.Process(worker.pid).children(recursive=True):
            with suppress(psutil.Error):
                child.kill()


def test_a_prompt_in_the_job_outweighs_a_main_thread_that_ended_its_turn(captured):
    chat = captured("permission-bash-call-not-in-transcript")
    chat.append(60, said("A subagent is on it."), TURN_END)
    assert "rm -r drafts" in chat.reading().waiting_on


def test_the_hooks_note_counts_only_for_the_dialog_that_is_open(captured):
    chat = captured("permission-bash-call-not-in-transcript")
    note = {"tool_name": "Bash", "tool_input": {"command": "rm -r drafts\nrm -r notes"}}
    chat.job.with_name("coop-dialog.json").write_text(json.dumps(note))
    assert chat.reading().waiting_on == "Permission for Bash: rm -r drafts"
    update(chat.job, needs="approve Bash: rm -r drafts rm…")
    assert chat.reading().waiting_on == "Permission for Bash: rm -r drafts\nrm -r notes"


def test_an_answered_question_does_not_return_when_the_next_turn_is_interrupted(captured):
    chat = captured("plain-text-question")
    chat.append(9, prompt("The first."), prompt("[Request interrupted by user]", origin=None))
    assert chat.reading().activity == "idle"


def test_a_half_written_line_is_not_read(captured):
    chat = captured("idle-after-turn")
    before = chat.reading()
    chat.append(1, said("Really?"))
    os.truncate(chat.transcript, chat.transcript.stat().st_size - 20)
    assert chat.reading() == before


@pytest.mark.parametrize("name", ["plain-text-question", "error-429", "exit-plan-mode"])
def test_bookkeeping_that_fills_the_tail_hides_nothing(captured, name):
    chat = captured(name)
    before = chat.reading()
    chat.append(1, *[BOOKKEEPING] * 40)
    assert chat.reading() == before


def test_one_row_larger_than_the_tail_is_read(captured):
    chat = captured("idle-after-turn")
    chat.append(1, said("가" * TAIL_BYTES + "\n\n계속할까요?"), TURN_END)
    assert chat.reading().waiting_on == "계속할까요?"


def test_a_500_mb_transcript_costs_only_its_tail(captured, link, monkeypatch):
    chat = captured("idle-after-turn")
    with chat.transcript.open("r+b") as file:
        file.seek(500 * 2**20)
        file.write(b"\n")
    chat.append(1, prompt("Go on."), said("Which shelf?"), TURN_END)
    monkeypatch.delattr(type(link), "lines_with")
    assert chat.reading().waiting_on == "Which shelf?"
    assert typed_turn(link.facts.homes["claude"], chat.id).words == "Go on."


@pytest.mark.parametrize("skew", [-600, 600])
def test_a_host_whose_clock_is_minutes_off_reads_the_same(captured, link, monkeypatch, skew):
    now = time.time() + skew
    monkeypatch.setattr(link, "now", lambda: now)
    chat = captured("hand-opened-idle")
    chat.status_at = now - 30
    update(chat.entry, status="waiting", statusUpdatedAt=chat.status_at * 1000)
    chat.append(-1, called("one", "Edit", file_path="/a/sign"))
    assert chat.reading().waiting_on == "Permission for Edit: /a/sign"
    chat.append(20, result("one"))
    assert chat.reading().activity == "working"
    waking = captured("stopped")
    update(waking.job, state="starting", updatedAt=now * 1000)
    assert waking.reading().activity == "working"


@pytest.mark.parametrize("status", ["pondering", 7, None])
def test_a_status_that_is_not_known_reads_unknown(captured, status):
    chat = captured("idle-after-turn")
    update(chat.entry, status=status)
    assert chat.reading().activity == "unknown"


def test_a_record_in_mid_write_reads_unknown_and_holds_messages_back(captured, link):
    chat = captured("idle-after-turn")
    chat.entry.write_text('{"pid":')
    assert chat.reading().activity == "unknown"
    assert VENDOR.receipt(link, chat.id, "m1") == "held"


def test_a_restarted_chat_is_read_by_its_living_entry(captured):
    chat = captured("killed")
    dead = chat.entry.rename(chat.entry.with_name("1.json"))
    chat.entry.write_bytes(dead.read_bytes())
    update(chat.entry, procStart=process_start(os.getpid()), startedAt=None, status="idle")
    assert chat.reading().activity == "idle"


def test_a_chat_is_working_while_it_starts_but_not_for_ever(captured, link):
    chat = captured("stopped")
    update(chat.job, state="starting", updatedAt=link.now() * 1000)
    assert chat.reading().activity == "working"
    update(chat.job, updatedAt=(link.now() - 60) * 1000)
    assert chat.reading().activity == "stopped"


def test_on_a_mac_a_reused_pid_is_told_by_its_start_time(captured, link, monkeypatch):
    monkeypatch.setattr(link, "facts", link.facts._replace(platform="darwin"))
    chat = captured("idle-after-turn")
    update(chat.entry, startedAt=link.now() * 1000)
    assert chat.reading().activity == "idle"
    update(chat.entry, startedAt=(psutil.Process().create_time() - 60) * 1000)
    assert chat.reading().activity == "stopped"


def test_the_remote_control_link_is_built_only_from_an_id(captured):
    chat = captured("idle-after-turn")
    update(chat.entry, bridgeSessionId="session_01Ab")
    assert chat.snapshot().link == "https://claude.ai/code/session_01Ab"
    update(chat.entry, bridgeSessionId="../x y")
    assert chat.snapshot().link == ""


@pytest.mark.parametrize("native_id", ["*", "", "../x", "00000000-0000-4000-8000-000000000000"])
def test_an_id_that_names_no_chat_finds_none(captured, link, native_id, monkeypatch):
    monkeypatch.setattr("fleet.vendors.claude.turn.FLUSH_SECONDS", 0)
    captured("idle-after-turn")
    assert VENDOR.identify(link, native_id) is None
    assert not VENDOR.snapshots(link, [native_id])[native_id].wakeable
    assert total(VENDOR.responses(link, native_id)) == (0, 0, 0)
    assert typed_turn(link.facts.homes["claude"], native_id) is None


JUNK = st.sampled_from(
    [None, True, -1, 1e400, 10**30, "", "\ud800\0", "*", "0001-01-01T00:00:00", [], [[]], {}, [{}]]
)


def spoiled(value, data):
    """The value with one part, at any depth, replaced by junk."""
    if isinstance(value, dict | list) and value and data.draw(st.integers(0, 5)):
        keys = list(value) if isinstance(value, dict) else range(len(value))
        key = data.draw(st.sampled_from(keys))
        value[key] = spoiled(value[key], data)
        return value
    return json.loads(json.dumps(data.draw(JUNK)))


@settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.sampled_from(NAMES), st.data())
def test_malformed_values_never_crash(link, name, data):
    shutil.rmtree(link.facts.homes["claude"], ignore_errors=True)
    chat = Captured(link, name)
    for path in sorted(chat.home.rglob("*.json*")):
        rows = path.read_text().splitlines() if path == chat.transcript else [path.read_text()]
        kept = [row for row in rows if '"message"' in row or path != chat.transcript]
        path.write_text("".join(json.dumps(spoiled(json.loads(row), data)) + "\n" for row in kept))
    reading = chat.reading()
    assert bool(reading.waiting_on) == (reading.activity not in ("working", "idle"))
    assert chat.fingerprint()
    assert VENDOR.identify(link, chat.id).native_id == chat.id
    assert VENDOR.receipt(link, chat.id, "never-sent") != "delivered"
    assert min(total(VENDOR.responses(link, chat.id))) >= 0
    assert {each.native_id for each in VENDOR.chats(link)} <= {chat.id}
    chat.status_at = time.time()  # a stopped chat has no status
    chat.append(1, called("sound", command="git rm -r old"), result("sound", "Removed."))
    assert ("git rm -r old", "Removed.") in VENDOR.commands_run(link, chat.id, "r")
