from dataclasses import replace

import pytest

from activity.readings.decide import decide
from fleet.vendors.snapshot import WAIT_SLACK, PendingCall, Question, Snapshot

PUSH = PendingCall("Permission to run: git push", issued_at=998)
WAITING = Snapshot("waiting", status_at=1000, moved_at=998, last_words="Pushing now.")


def read(snapshot, **changes):
    reading = decide(replace(snapshot, **changes))
    return reading.activity, reading.waiting_on


def evidence(snapshot, **changes):
    return decide(replace(snapshot, **changes)).evidence


@pytest.mark.parametrize(
    ("status", "activity"), [("failed", "error"), ("gone", "stopped"), ("unknown", "unknown")]
)
def test_trouble_carries_its_cause(status, activity):
    assert read(Snapshot(status, detail="Why", prompt="Old?", last_words="Ok?")) == (
        activity,
        "Why",
    )
    assert decide(Snapshot(status)).waiting_on


def test_a_call_near_the_status_is_a_real_wait_though_the_transcript_moved():
    assert read(WAITING, pending=(PUSH,), moved_at=5000) == ("needs_input", PUSH.words)


def test_a_call_whose_command_runs_is_no_wait():
    queued = replace(PUSH, words="Permission to run: ls")
    assert read(WAITING, pending=(replace(PUSH, running=True), queued)) == ("working", "")


def test_a_status_that_the_transcript_has_left_behind_is_stale():
    later = replace(PUSH, issued_at=1001 + WAIT_SLACK)
    assert read(WAITING, pending=(later,), moved_at=later.issued_at) == ("working", "")
    assert read(WAITING, moved_at=2200, turn_ended=True) == ("idle", "")


def test_an_open_prompt_overrides_a_transcript_that_moved_on():
    assert read(WAITING, moved_at=2200, turn_ended=True, prompt="rm?") == ("needs_input", "rm?")


def test_otherwise_the_chat_waits_on_its_oldest_open_call_or_its_last_words():
    activity, words = read(WAITING)
    assert activity == "needs_input"
    assert words.endswith("not recorded what it asks. The last words on record: Pushing now.")
    assert "permission prompt" in read(WAITING, last_words="", detail="permission prompt")[1]
    assert read(WAITING, pending=(replace(PUSH, issued_at=5),)) == ("needs_input", PUSH.words)


def test_evidence_outlasts_the_call_reaching_the_transcript():
    assert evidence(WAITING) == evidence(WAITING, pending=(PUSH,))
    named = replace(WAITING, prompt_id="one")
    assert evidence(named, prompt="git pu") == evidence(named, prompt=PUSH.words, pending=(PUSH,))


def test_another_question_is_other_evidence():
    timeless = Snapshot("waiting")
    found = [
        evidence(WAITING),
        evidence(WAITING, status_at=1001),
        evidence(WAITING, prompt="a"),
        evidence(WAITING, prompt="b"),
        evidence(WAITING, prompt="b", prompt_id="again"),
        evidence(timeless, pending=(PUSH,)),
        evidence(timeless, pending=(replace(PUSH, words="Permission to run: ls"),)),
        evidence(Snapshot("idle", last_words="Red?")),
        evidence(Snapshot("idle", last_words="Green?")),
    ]
    assert len(set(found)) == len(found)


def test_a_question_in_words_can_be_answered_by_a_message():
    assert decide(Snapshot("idle", last_words="Which one?")).in_words
    marked = Snapshot("idle", questions=(Question("Won?"),), last_words="Asked.", background="make")
    assert read(marked) == ("needs_input", "Won?")
    assert not decide(WAITING).in_words


def test_a_background_job_keeps_an_ended_turn_working():
    running = "Its turn has ended, and this still runs: make"
    assert read(Snapshot("idle", background="make", last_words="More?")) == ("working", running)
