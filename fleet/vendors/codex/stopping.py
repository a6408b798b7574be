"""Ending a thread's work. The daemon ends its commands; Coop signals no process."""

import re
import time
from collections.abc import Callable

from fleet.links.link import Link
from fleet.links.shapes import Process
from fleet.vendors.codex import files, scratch
from fleet.vendors.codex.delivery import launch_settings, queue
from fleet.vendors.codex.notes import launch_note
from fleet.vendors.codex.rollout import FROM_COOP, user_message
from fleet.vendors.codex.server import (
    Server,
    daemon_note,
    daemon_pid,
    program,
    running_daemon,
    started_daemon,
    status,
    subagents,
)
from fleet.vendors.codex.snapshots import commands
from fleet.vendors.values import joined, listed, number, text

ELSEWHERE = "The thread is open in another Codex process, which Coop cannot stop. End it there."
SETTLE_SECONDS = 5
TERMINAL = re.compile(r"(.*/)?codex(?: (?!app-server)|$)")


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
        scratch.remove(link, launch_settings(link, server.threads([native_id]).get(native_id)))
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


def is_attended(link: Link, native_id: str, typed_since: float) -> bool:
    if any(f"resume {native_id}" in process.command for process in _terminals(link)):
        return True
    found = files.rollouts(link, [native_id])[native_id]
    rows = files.recent_rows(link, found[-1], whole_turn=True) if found else []
    messages = filter(None, (user_message(row) for row in rows if row.at > typed_since))
    if any(not message.client_id.startswith(FROM_COOP) for message in messages):
        return True
    with running_daemon(link) as server:
        in_daemon = server and native_id in server.loaded_threads()
    return not in_daemon and files.is_owned(link, native_id)


def shut_down(link: Link) -> None:
    """Only a daemon that Coop started, and only if it serves nothing but Coop's idle threads."""
    if not (pid := daemon_pid(link)) or number(daemon_note(link).read(), "pid") != pid:
        return
    with running_daemon(link) as server:
        if not server:
            return
        threads = server.loaded_threads()
    launched = {key for key, each in threads.items() if _was_launched(link, each)}
    for key, thread in threads.items():
        if status(thread) == "active" or not {key, text(thread, "sessionId")} & launched:
            return
    if not _terminals(link):
        link.run([program(link), "app-server", "daemon", "stop"], cwd=link.facts.home)


def _was_launched(link: Link, thread: object) -> bool:
    return launch_note(link, text(thread, "threadSource")).read() is not None


def _terminals(link: Link) -> list[Process]:
    """The `codex` that a person runs."""
    return [each for each in link.processes() if TERMINAL.match(each.command)]


def _daemon_children(link: Link) -> list[Process]:
    return link.children(pid) if (pid := daemon_pid(link)) else []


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
