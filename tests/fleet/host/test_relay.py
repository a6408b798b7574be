import json
import os
import subprocess
import time

import psutil
import pytest

from fleet.host import calls, sockets, spool
from fleet.host.layout import Layout
from ledger.wire.worker_verbs import VERBS
from tests.support.links import chat_environment, helper_pid, todo
from tests.support.processes import until

RECORDED = {"text": "Recorded.", "ok": True}


def heard(office):
    return [(call["verb"], *call["params"].values(), call["spooled"]) for call in office.calls]


def waiting(office):
    return spool.items(f"{office.home}/spool")


def spool_note(office, text, made_at=0):
    note = {"verb": "note", "params": {"text": text}, "vendor": "claude", "native_id": "chat-1"}
    spool.add(f"{office.home}/spool", {**note, "made_at": made_at})


def test_spooled_calls_arrive_in_order_before_any_live_one(away):
    verbs = ["note", "ask", "add", "release", "done"]
    for verb in verbs:
        ran = todo(away.home, verb, "말")
        assert (ran.returncode, "spooled" in ran.stdout) == (0, True)

    with away.linked():
        todo(away.home, "list")

    assert heard(away) == [*((verb, "말", True) for verb in verbs), ("list", False)]
    assert waiting(away) == []


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_NOFILE"), reason="it sets another process's limit")
def test_workers_are_served_again_after_descriptors_ran_out(away):
    with away.linked() as link:
        helper = psutil.Process(helper_pid(link))
        limits = helper.rlimit(psutil.RLIMIT_NOFILE)
        helper.rlimit(psutil.RLIMIT_NOFILE, (1, limits[1]))
        # A waiting `accept` has its descriptor already, so only the next one fails.
        with sockets.connect(Layout(str(away.home)).helper_socket, 30) as worker:
            sockets.send_message(worker, {})
            worker.recv(1)
        helper.rlimit(psutil.RLIMIT_NOFILE, limits)
        assert "Recorded." in todo(away.home, "list").stdout


def test_other_verbs_fail_during_an_outage(away):
    ran = todo(away.home, "take", "7")
    assert (ran.returncode, "cannot be reached" in ran.stdout) == (1, True)
    assert waiting(away) == []


def test_a_spool_that_cannot_be_written_is_no_success(away):
    (away.home / "spool").write_text("in the way")
    ran = todo(away.home, "done", "Finished")
    assert (ran.returncode, "Nothing was recorded" in ran.stdout) == (1, True)


def test_office_hears_how_long_a_call_waited_by_the_hosts_clock(away):
    spool_note(away, "old", made_at=time.time() - 3600)
    with away.linked():
        until("the note", lambda: away.calls)
    assert 3600 <= away.calls[0]["waited"] < 7200


def test_the_order_holds_when_the_clock_is_set_back(away, monkeypatch):
    spool_note(away, "first")
    monkeypatch.setattr(time, "time_ns", lambda: 1)
    spool_note(away, "second")
    with away.linked():
        todo(away.home, "list")
    assert heard(away)[:2] == [("note", "first", True), ("note", "second", True)]


def test_enroll_waits_out_an_outage(away):
    with sockets.listen(Layout(str(away.home)).helper_socket) as dying_helper:
        argv = [away.home / "bin/todo", "enroll", "3f9c"]
        enroll = subprocess.Popen(argv, env=chat_environment(), stdout=subprocess.PIPE)
        dying_helper.accept()[0].close()

    with away.linked():
        assert enroll.communicate()[0] == b"Recorded.\n"


def test_accept_gives_up_after_its_patience(away, monkeypatch):
    monkeypatch.setattr(calls, "PATIENCE_SECONDS", 0.01)
    text, ok = calls.call_office(
        Layout(str(away.home)), VERBS["accept"], {"token": "t"}, "claude", "c"
    )
    assert ("did not confirm" in text, ok, waiting(away)) == (True, False, [])


def test_a_failing_handler_is_an_outage_and_the_order_survives_it(office):
    failures = [RuntimeError("database is locked"), OSError("disk full")]

    def fail_twice(call):
        if failures:
            raise failures.pop()
        return RECORDED

    office.answer = fail_twice
    assert "spooled" in todo(office.home, "note", "first").stdout
    todo(office.home, "done", "second")

    assert heard(office) == [("note", "first", True), ("done", "second", False)]


def test_a_refusal_is_an_answer(away):
    away.answer = lambda call: {"text": "No.", "ok": False}
    spool_note(away, "late")
    with away.linked():
        until("an empty spool", lambda: not waiting(away))
    assert len(away.calls) == 1


@pytest.mark.live
def test_a_poisonous_call_is_passed_but_never_lost(away):
    away.answer = lambda call: 1 / 0 if "poison" in json.dumps(call) else RECORDED
    spool_note(away, "poison")
    spool_note(away, "fine")

    with away.linked():
        assert todo(away.home, "list").returncode == 0
        assert heard(away) == [("note", "fine", True), ("list", False)]
        away.answer = lambda call: RECORDED
        until("an empty spool", lambda: not waiting(away))

    assert heard(away)[-1] == ("note", "poison", True)


@pytest.mark.live
def test_the_helper_finds_an_unannounced_call_and_mends_its_socket(office):
    todo(office.home, "list")
    os.unlink(Layout(str(office.home)).helper_socket)
    spool_note(office, "raced")

    until("the note", lambda: ("note", "raced", True) in heard(office))
    assert todo(office.home, "list").returncode == 0
