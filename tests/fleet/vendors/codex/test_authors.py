import pytest

from fleet.vendors.codex import authors
from fleet.vendors.codex.authors import typed_turn
from fleet.vendors.codex.rollout import rows
from tests.support.codex.records import THREAD, rollout_lines, row, write_rollout


def start(turn_id="turn", **attribution):
    return row("task_started", turn_id=turn_id, turn_attribution=attribution)


def message(words, client_id=None):
    item = {"type": "UserMessage", "id": "m", "client_id": client_id, "content": [{"text": words}]}
    return row("item_completed", item=item)


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(authors, "FLUSH_SECONDS", 0)


@pytest.fixture
def after(tmp_path):
    def turn(*lines, turn_id="turn"):
        write_rollout(tmp_path, [*rollout_lines("idle"), *lines])
        return typed_turn(str(tmp_path), THREAD, turn_id)

    return turn


def test_a_captured_turn_is_a_persons(after):
    [started] = [each for each in rows(rollout_lines("idle")) if each.kind == "task_started"]
    assert after(turn_id=started.body["turn_id"]) == (
        "01a2d599-d97f-75c2-b5e6-c11efddf1a02",
        "What does the README say?",
        "person",
    )


@pytest.mark.parametrize(
    ("lines", "by"),
    [
        ((start(turn_trigger="user"), message("할 일 추가")), "person"),
        ((start(turn_trigger="queue"), message("A reply", "coop:7")), "chat"),
        ((start(), message("<codex_delegation>\n<input>Do it</input>")), "chat"),
        ((start(parent_turn_id="other"), message("Do it")), "chat"),
        ((start(turn_trigger="automation_cron_scheduled"), message("Daily")), "schedule"),
        ((start(), message("<heartbeat>\nCheck")), "schedule"),
    ],
)
def test_the_author_of_the_newest_turn(after, lines, by):
    assert after(*lines).by == by


def test_a_message_that_joined_the_turn_did_not_begin_it(after):
    assert after(start(), message("From Coop", "coop:7"), message("Mine")).words == "From Coop"
    assert after(start(), row("function_call"), message("Mine")) is None


def test_in_a_persons_turn_the_newest_that_he_typed_is_the_source(after):
    since = (row("function_call"), message("Also this"), message("From Coop", "coop:7"))
    assert after(start(), message("First"), *since).words == "Also this"


def test_a_turn_without_a_message_borrows_no_earlier_one(after):
    assert after(start(turn_trigger="goal")) is None


def test_only_the_calling_turn_counts(after):
    later = (start("later"), message("Mine"))
    assert after(start(), message("A reply", "coop:7"), *later).by == "chat"
    assert after(start(), message("First"), *later).words == "First"
    assert after(*later) is None
    assert after(*later, turn_id="") is None


def test_a_turn_that_is_written_late_is_waited_for(after, tmp_path, monkeypatch):
    whole = [*rollout_lines("idle"), start(), message("A reply", "coop:7")]
    monkeypatch.setattr(authors, "FLUSH_SECONDS", 60)
    monkeypatch.setattr("time.sleep", lambda _: write_rollout(tmp_path, whole))
    assert after().by == "chat"


def test_a_row_that_only_quotes_a_start_is_not_one(after):
    quoting = row(
        "item_completed", item={"type": "McpToolCall", "result": {"type": "task_started"}}
    )
    assert after(start(), message("Mine"), quoting, start()[:-5]).words == "Mine"


def test_no_thread_no_turn(tmp_path):
    assert typed_turn(str(tmp_path), THREAD, "turn") is None
    write_rollout(tmp_path, [])
    assert typed_turn(str(tmp_path), THREAD, "turn") is None
    write_rollout(tmp_path, rollout_lines("idle"))
    assert typed_turn(str(tmp_path), "*", "turn") is None
