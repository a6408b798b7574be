import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from activity.readings.decide import decide
from fleet.vendors.codex import VENDOR
from fleet.vendors.codex.dialogs import dialog
from fleet.vendors.codex.reading import Evidence, snapshot
from fleet.vendors.codex.rollout import rows
from fleet.vendors.codex.server import is_loaded
from fleet.vendors.values import listed, pick
from tests.support.codex.records import CAPTURES, THREAD, owned, rollout_lines, row, write_rollout
from tests.support.links import local_link
from tests.support.processes import SYSTEM_PATH

NAMES = sorted(path.name for path in CAPTURES.iterdir())
HUGE = "x" * 300_000


def capture(name):
    rpc = json.loads((CAPTURES / name / "rpc.json").read_text())
    answers = {call["request"]["method"]: call["response"] for call in rpc["calls"]}
    turns = listed(answers, "thread/resume", "result", "initialTurnsPage", "data")
    return {
        "daemon_runs": rpc["connect"]["ok"],
        "thread": pick(answers, "thread/read", "result", "thread"),
        "owned": "active writer" in str(pick(answers, "thread/resume", "error")),
        "requests": rpc["server_requests"],
        "items": [item for turn in turns for item in turn["items"]],
        "rows": [json.loads(line) for line in rollout_lines(name)],
    }


def evidence(records):
    return Evidence(
        daemon_runs=bool(records["daemon_runs"]),
        thread=records["thread"] if is_loaded(records["thread"]) else None,
        rows=rows(json.dumps(each).encode() for each in listed(records, "rows")),
        owned_elsewhere=bool(records["owned"]),
        dialog=dialog(listed(records, "requests"), listed(records, "items")),
    )


@pytest.mark.parametrize("name", NAMES)
def test_a_capture_reads_as_its_truth(name):
    truth = json.loads((CAPTURES / name / "truth.json").read_text())
    found = snapshot(evidence(capture(name)), now=0)
    reading = decide(found)
    assert reading.activity == truth["state"]
    if reading.activity == "working":
        assert found.recent[-1].words == truth["words"]
    else:
        assert truth["words"] in (reading.waiting_on or reading.last_words)


def places(value):
    keys = value if isinstance(value, dict) else range(len(value) if type(value) is list else 0)
    for key in keys:
        yield value, key
        yield from places(value[key])


junk = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("type"), inner),
    max_leaves=3,
)


@settings(derandomize=True, database=None, deadline=None, max_examples=250)
@given(st.sampled_from(NAMES), st.lists(st.tuples(st.integers(0, 10**6), junk), max_size=40))
def test_malformed_values_give_a_reading_made_of_text(name, damage):
    records = capture(name)
    spots = list(places(records))
    for position, value in damage:
        holder, key = spots[position % len(spots)]
        holder[key] = value
    found = snapshot(evidence(records), now=0)
    reading = decide(found)
    words = (reading.waiting_on, reading.last_words, *(step.words for step in found.recent))
    assert all(isinstance(each, str) for each in words)


def test_an_unknown_status_is_unknown():
    found = replace(evidence(capture("idle")), thread={"status": {"type": "dreaming"}})
    assert snapshot(found, now=0).status == "unknown"


@pytest.mark.parametrize(
    ("method", "asked", "words"),
    [
        ("mcpServer/elicitation/request", {"message": "Allow the tool?"}, "Allow the tool?"),
        ("item/permissions/requestApproval", {"permissions": {"network": True}}, '"network"'),
        ("item/new/requestApproval", {"what": "서버 재시작"}, "서버 재시작"),
    ],
)
def test_any_request_is_quoted(method, asked, words):
    assert words in dialog([{"id": 0, "method": method, "params": asked}], []).words


def test_a_usage_limit_says_when_it_ends():
    limits = {
        "primary": {"used_percent": 100.0, "resets_at": 1600},
        "secondary": {"used_percent": 12.0, "resets_at": 9000},
    }
    error = {"message": "You've hit your usage limit.", "codex_error_info": "usage_limit_exceeded"}
    lines = [row("token_count", rate_limits=limits), row("task_complete", error=error)]
    found = snapshot(Evidence(True, None, rows(lines)), now=1000)
    assert (found.detail, found.rate_limited, found.resets_in) == (error["message"], True, 600)


def test_a_silent_turn_does_not_ask_the_last_turns_question_again():
    lines = [*rollout_lines("question-plain-text"), row("task_started")]
    lines += [row("user_message", message="The 2026 one."), row("task_complete")]
    assert decide(snapshot(Evidence(True, None, rows(lines)), now=0)).activity == "idle"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """The reading of a rollout that another Codex process owns, on a host with no daemon."""
    home = tmp_path_factory.mktemp("odd [home]")

    def reading(lines, unfinished=b""):
        path = write_rollout(home / ".codex", lines)
        path.write_bytes(path.read_bytes() + unfinished)
        return decide(VENDOR.snapshots(link, [THREAD])[THREAD])

    with local_link({"HOME": home, "PATH": SYSTEM_PATH}) as link, owned(home / ".codex"):
        yield reading


def test_a_half_written_row_is_not_read(read):
    reading = read(rollout_lines("working-long-command"), row("task_complete")[:-9])
    assert reading.activity == "working"


def test_unknown_and_huge_rows_hide_nothing(read):
    after = [row("a_new_event", words=HUGE), b"[" * 5000, b"\xff\x00"]
    assert read([*rollout_lines("working-long-command"), *after]).activity == "working"
    assert read([*rollout_lines("error-429"), *after]).activity == "error"
    reading = read([*rollout_lines("question-plain-text"), *after])
    assert "the 2026 one?" in reading.waiting_on


def test_a_question_early_in_a_long_turn_is_found(read):
    *turn, end = rollout_lines("question-async")
    reading = read([*turn, row("a_new_event", words=HUGE), end])
    assert reading.waiting_on == "Which currency should prices use? (EUR / USD)"


def test_last_words_longer_than_the_tail_are_read_whole(read):
    end = row("task_complete", started_at=1, last_agent_message=f"{HUGE}\n\nShall I go on?")
    assert "Shall I go on?" in read([*rollout_lines("working-long-command"), end]).waiting_on


def test_another_processs_blocking_question_is_read_from_the_rollout(read):
    assert "Which database" in read(rollout_lines("question-blocking")).waiting_on


@pytest.mark.parametrize("lines", [[], [b"not json"], [row("a_new_event")]])
def test_a_rollout_with_no_known_row_is_unknown(read, lines):
    assert read(lines).activity == "unknown"
