import subprocess
import sys

import pytest

from fleet.vendors.codex import typed_turn
from tests.support.codex.records import THREAD, rollout_lines, row, write_rollout


def start(**attribution):
    return row("task_started", turn_id="turn", turn_attribution=attribution)


def message(words, client_id=None):
    item = {"type": "UserMessage", "id": "m", "client_id": client_id, "content": [{"text": words}]}
    return row("item_completed", item=item)


@pytest.fixture
def after(tmp_path):
    def turn(*lines):
        write_rollout(tmp_path, [*rollout_lines("idle"), *lines])
        return typed_turn(str(tmp_path), THREAD)

    return turn


def test_a_captured_turn_is_a_persons(after):
    assert after() == (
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


def test_a_row_that_only_quotes_a_start_is_not_one(after):
    quoting = row(
        "item_completed", item={"type": "McpToolCall", "result": {"type": "task_started"}}
    )
    assert after(start(), message("Mine"), quoting, start()[:-5]).words == "Mine"


def test_no_thread_no_turn(tmp_path):
    assert typed_turn(str(tmp_path), THREAD) is None
    write_rollout(tmp_path, [])
    assert typed_turn(str(tmp_path), THREAD) is None
    write_rollout(tmp_path, rollout_lines("idle"))
    assert typed_turn(str(tmp_path), "*") is None


def test_it_imports_nothing_heavy():
    probe = "import sys; from fleet.vendors.codex import typed_turn; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", probe], text=True).split()
    assert not {"websockets", "tomlkit", "django", "fleet.links.link"} & set(loaded)
