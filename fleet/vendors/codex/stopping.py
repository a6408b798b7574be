"""Ending a thread's work. The daemon ends its commands; Coop signals no process."""

import time
from collections.abc import Callable

from fleet.links.link import Link
from fleet.links.shapes import Process
from fleet.vendors.codex import files
from fleet.vendors.codex.delivery import queue
from fleet.vendors.codex.server import Server, started_daemon, status, subagents
from fleet.vendors.codex.snapshots import commands
from fleet.vendors.values import joined, listed, number, parsed, text

ELSEWHERE = "The thread is open in another Codex process, which Coop cannot stop. End it there."
SETTLE_SECONDS = 5


def stop(link: Link, native_id: str) -> str:
    with started_daemon(link) as server:
        for queued in queue(server, native_id):
            server.attempt(
                "thread/queue/delete", threadId=native_id, queuedSubmissionId=text(queued, "id")
            )
        if native_id not in server.loaded_threads() and files.is_owned(link, native_id):
            return ELSEWHERE
        before = _daemon_children(link)
        left = _settled(lambda: _halt(server, native_id))
    left += _settled(lambda: _orphans(link, before))
    return f"Still running: {joined(left, '; ')}" if left else ""


def _halt(server: Server, native_id: str) -> list[str]:
    """Tell the thread and its subagents to end what they do, and give what that was."""
    loaded, running = server.loaded_threads(), []
    for key in [native_id, *subagents(loaded, native_id)]:
        if status(loaded.get(key)) == "active":
            running.append("the thread's turn")
            for turn in listed(server.attempt("thread/turns/list", threadId=key, limit=1), "data"):
                server.attempt("turn/interrupt", threadId=key, turnId=text(turn, "id"))
        if key in loaded:
            running += [text(each, "command") for each in commands(server, key)]
            server.attempt("thread/backgroundTerminals/clean", threadId=key)
    return running


def _daemon_children(link: Link) -> list[Process]:
    try:
        record = link.read(f"{link.facts.codex_home}/app-server-daemon/daemon.pid")
    except FileNotFoundError:
        return []
    pid = number(parsed(record), "pid")
    return link.children(pid) if pid else []


def _orphans(link: Link, before: list[Process]) -> list[str]:
    """What outlived the commands just ended. Nothing proves whose it is, so it is only named."""
    kept = {process.pid for process in _daemon_children(link)}
    strays = [process.pid for process in before if process.pid not in kept]
    living = link.processes(strays) if strays else []
    return [f"{process.command} (pid {process.pid})" for process in living]


def _settled(remaining: Callable[[], list[str]]) -> list[str]:
    deadline = time.monotonic() + SETTLE_SECONDS
    while (left := remaining()) and time.monotonic() < deadline:
        time.sleep(0.1)
    return left
