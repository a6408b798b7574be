"""What opening a chat's own interface, and leaving it, does to the chat."""

import contextlib
import threading

import pytest

from fleet.host.sockets import hang_up
from fleet.host.terminals import typed
from fleet.vendors import claude, codex
from tests.support.claude.bench import bash, claude_bench
from tests.support.codex.home import kill_daemon
from tests.support.codex.host import codex_host
from tests.support.codex.terminal import CURSOR_ANSWER, CURSOR_QUERY
from tests.support.processes import until
from tests.support.terminal import UNSEEN

pytestmark = pytest.mark.live

CTRL_C = "\x03"


class Viewer:
    def __init__(self, vendor, link, native_id):
        argv, folder, self._release = vendor.terminal_command(link, native_id)
        self._socket = link.terminal(argv, folder, 120, 50)
        self._drawn = b""
        self._watching = threading.Thread(target=self._watch, daemon=True)
        self._watching.start()

    def _watch(self):
        with contextlib.suppress(OSError):
            while drawn := self._socket.recv(1 << 16):
                self._drawn += drawn
                if CURSOR_QUERY in drawn:
                    self.press(CURSOR_ANSWER)

    def press(self, keys):
        with contextlib.suppress(OSError):
            self._socket.sendall(typed(keys.encode()))

    def shows(self, words):
        return UNSEEN.sub("", words) in UNSEEN.sub("", self._drawn.decode(errors="replace"))

    def sees(self, words):
        until(f"{words!r} on the screen", lambda: self.shows(words))
        return self

    def says(self, words):
        self.press(f"\x1b[200~{words}\x1b[201~")
        self.sees(words[-10:]).press("\r")

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        hang_up(self._socket)
        self._release()
        if failure:
            print(UNSEEN.sub("", self._drawn.decode(errors="replace"))[-2000:])


def test_claude_is_woken_in_its_sandbox_and_outlives_its_viewers(scratch):
    with claude_bench(scratch) as bench:
        vendor, link = claude.VENDOR, bench.link
        chat = bench.start(permission="sandbox")
        bench.reads(chat, "idle", "Done.")
        vendor.stop(link, chat)
        held = bench.cue(bash("touch ../outside holding; until test -e go; do sleep 0.1; done"))
        with Viewer(vendor, link, chat) as viewer:
            viewer.sees("Done.").says(held)
            bench.await_holding()
            assert vendor.is_attended(link, chat, typed_since=float("inf"))
        until("nobody to attend", lambda: not vendor.is_attended(link, chat, float("inf")))
        assert not (scratch / "outside").exists()
        assert bench.snapshot(chat).status == "busy"

        pid = bench.entry(chat).pid
        with Viewer(vendor, link, chat) as viewer:
            viewer.sees(held).press(CTRL_C)
            bench.reads(chat, "idle")
            until("it to detach", lambda: viewer.press(CTRL_C) or viewer.shows("still running"))
        assert bench.entry(chat).pid == pid


def test_codex_is_loaded_in_its_sandbox_and_outlives_its_viewers(scratch):
    with codex_host(scratch) as host:
        vendor, link = codex.VENDOR, host.link
        thread = host.worker(prompt="First words", permission="sandbox")
        kill_daemon(scratch)
        with Viewer(vendor, link, thread) as viewer:
            viewer.sees("First words")
            viewer.says("run: echo $COOP_WORKER > mark; touch ../outside holding; sleep 600")
            until("the command", (host.folder / "holding").exists)
            assert vendor.is_attended(link, thread, typed_since=float("inf"))
        until("nobody to attend", lambda: not vendor.is_attended(link, thread, float("inf")))
        assert not (scratch / "outside").exists()
        assert (host.folder / "mark").read_text() == "1\n"
        assert host.snapshot(thread).status == "busy"

        with Viewer(vendor, link, thread) as viewer:
            viewer.sees("sleep 600").press(CTRL_C)
            viewer.sees("Task is still running")  # it asks, and the viewer leaves without choosing
        until("nobody to attend", lambda: not vendor.is_attended(link, thread, float("inf")))
        assert host.snapshot(thread).status == "busy"
        vendor.stop(link, thread)
        assert "Tool said" in host.chat(thread, "run: touch ../outside")
        assert not (scratch / "outside").exists()
