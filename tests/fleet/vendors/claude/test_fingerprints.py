import subprocess
import uuid

import pytest

from fleet.vendors.claude import VENDOR
from tests.support.claude.records import said, update

CHANGES = {
    "transcript": lambda chat: chat.append(1, said("More.")),
    "registry": lambda chat: update(chat.entry, status="waiting"),
    "exit": lambda chat: chat.entry.unlink(),
    "job": lambda chat: update(chat.job, needs="approve Bash: ls"),
    "dialog": lambda chat: chat.job.with_name("coop-dialog.json").write_text("{}"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_fingerprint_moves_with_its_own_chats_records_only(captured, change):
    other, chat = captured("stopped"), captured("idle-after-turn")
    before = other.fingerprint(), chat.fingerprint()
    assert chat.fingerprint() == before[1]
    CHANGES[change](chat)
    assert chat.fingerprint() != before[1]
    assert other.fingerprint() == before[0]


def test_an_id_without_a_process_moves_with_a_clear_in_a_running_job_alone(captured, link):
    old, running, cleared = captured("stopped"), captured("idle-after-turn"), [str(uuid.uuid4())]
    before = VENDOR.fingerprints(link, cleared)
    old.job.with_name("coop-clears").write_text(str(uuid.uuid4()))
    assert VENDOR.fingerprints(link, cleared) == before
    running.job.with_name("coop-clears").write_text(str(uuid.uuid4()))
    assert VENDOR.fingerprints(link, cleared) != before


def test_a_death_that_leaves_no_record_moves_it(captured):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        chat = captured("hand-opened-idle", process.pid)
        before = chat.fingerprint()
    assert chat.fingerprint() != before
    assert chat.reading().activity == "stopped"


def test_a_start_that_never_ends_moves_it(captured, link, monkeypatch):
    chat = captured("stopped")
    before, later = chat.fingerprint(), link.now() + 60
    monkeypatch.setattr(link, "now", lambda: later)
    assert chat.fingerprint() != before


def test_many_chats_cost_the_same_few_calls_and_start_no_program(captured, link, monkeypatch):
    ids = [captured("permission-write").id, *(str(uuid.uuid4()) for _ in range(50))]
    calls, call = [], link._call
    monkeypatch.setattr(
        link, "_call", lambda name, **args: calls.append(name) or call(name, **args)
    )
    assert list(VENDOR.fingerprints(link, ids)) == ids
    assert calls == ["read_all", "living", "glob", "now"]
