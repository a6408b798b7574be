"""Getting a message to a thread exactly once. Codex itself repeats whatever it is sent twice."""

import json
import re
import time

from fleet.links.link import Link
from fleet.vendors.codex import files, scratch
from fleet.vendors.codex.notes import launch_note, message_note
from fleet.vendors.codex.rollout import FROM_COOP, Row, newest_turn, user_message
from fleet.vendors.codex.server import (
    Refused,
    Server,
    is_loaded,
    running_daemon,
    started_daemon,
    status,
)
from fleet.vendors.interface import ChatGone, Receipt
from fleet.vendors.patience import awaited
from fleet.vendors.values import Record, listed, part, pick, text

# A message can have left the queue a moment before its thread reads `active`.
STATUS_LAG_SECONDS = 0.5


def receipt(link: Link, native_id: str, message_id: str) -> Receipt:
    """A message that is queued for a thread that nobody runs is `absent`: `deliver` moves it."""
    with running_daemon(link) as server:
        if server:
            return Delivery(link, server, native_id, message_id).receipt()
    return "delivered" if was_read(link, native_id, message_id) else "absent"


def deliver(link: Link, native_id: str, message_id: str, text: str, wake: bool) -> None:
    if not wake and not files.is_owned(link, native_id):
        _require_resting(link, native_id)
    with started_daemon(link) as server:
        Delivery(link, server, native_id, message_id).send(text)


def _require_resting(link: Link, native_id: str) -> None:
    """The daemon unloads an idle thread after a minute. Such a thread has not exited."""
    with running_daemon(link) as server:
        if server and is_loaded(server.threads([native_id]).get(native_id)):
            return
    found = files.rollouts(link, [native_id])[native_id]
    turn = newest_turn(files.recent_rows(link, found[-1], whole_turn=True) if found else [])
    if not server or turn.outcome not in ("completed", "failed"):
        raise ChatGone("The Codex thread is not running.")


def was_read(link: Link, native_id: str, message_id: str) -> bool:
    if _reading(link, native_id, message_id) is None:
        return False
    message_note(link, native_id, message_id).remove()
    return True


def had_read(link: Link, native_id: str, message_id: str, called_at: float) -> bool:
    """A message joins a turn while a call is under way, so what counts is when that was written."""
    if (reading := _reading(link, native_id, message_id)) is None:
        return False
    rollouts = files.rollouts(link, [native_id])[native_id]
    calls = [row for file in rollouts for row in files.search(link, file, b'_call"', b"done")]
    written = [row.at for row in calls if row.at <= called_at and _reports(row)]
    return reading.at < max(written, default=called_at)


def _reading(link: Link, native_id: str, message_id: str) -> Row | None:
    client_id = FROM_COOP + message_id
    needle = f'"client_id":{json.dumps(client_id, ensure_ascii=False)}'.encode()
    for file in reversed(files.rollouts(link, [native_id])[native_id]):
        for row in files.search(link, file, needle):
            if (message := user_message(row)) and message.client_id == client_id:
                return row
    return None


def _reports(row: Row) -> bool:
    """Whether it is a call of `done`: the tool itself, or a script or command that names it."""
    given = text(row.body, "input") or text(row.body, "arguments")
    names_it = text(row.body, "name") == "done" or re.search(r"coop__done|/todo'? done", given)
    return row.kind in ("custom_tool_call", "function_call") and bool(names_it)


class Delivery:
    def __init__(self, link: Link, server: Server, native_id: str, message_id: str) -> None:
        self._link, self._server = link, server
        self._thread_id, self._message_id = native_id, message_id
        self._client_id = FROM_COOP + message_id
        self._note = message_note(link, native_id, message_id)

    def receipt(self) -> Receipt:
        found = self._look()
        if found != "absent" or self._note.read() is None:
            return found
        time.sleep(STATUS_LAG_SECONDS)
        return self._look()

    def _look(self) -> Receipt:
        # Look in the order in which a message travels, so that it cannot slip between two looks.
        queued = self._client_id in self._queued()
        thread = self._thread()
        elsewhere = not is_loaded(thread) and files.is_owned(self._link, self._thread_id)
        in_turn = (elsewhere or status(thread) == "active") and self._may_be_in_turn(elsewhere)
        if was_read(self._link, self._thread_id, self._message_id):
            return "delivered"
        if queued and status(thread) in ("idle", "systemError"):
            self._start_queue()
        return "held" if in_turn or (queued and (elsewhere or is_loaded(thread))) else "absent"

    def send(self, words: str) -> None:
        load(self._link, self._server, self._thread_id)
        if self.receipt() != "absent":
            return
        turn, message = self._newest_turn(), self._message(words)
        if not self._steer(turn, message):
            self._note.write(turn="")
            self._server.call("thread/queue/add", **message)
            if text(turn, "status") == "interrupted" and is_loaded(self._thread()):
                self._start_queue()

    def send_first(self, words: str) -> None:
        """To a thread that has only just been made, so that there is nothing to look up."""
        self._note.write(turn="")
        self._server.call("turn/start", **self._message(words))

    def _message(self, words: str) -> dict[str, object]:
        return {
            "threadId": self._thread_id,
            "clientUserMessageId": self._client_id,
            "input": [{"type": "text", "text": words}],
        }

    def _steer(self, turn: object, message: dict[str, object]) -> bool:
        """Join the running turn, which may last hours, but never overtake an earlier message."""
        if text(turn, "status") != "inProgress":
            return False
        if any(client_id.startswith(FROM_COOP) for client_id in self._queued()):
            return False
        self._note.write(turn=text(turn, "id"))
        return bool(self._server.attempt("turn/steer", expectedTurnId=text(turn, "id"), **message))

    def _may_be_in_turn(self, elsewhere: bool) -> bool:
        """A turn holds a message where nothing shows it, and drops it if it is interrupted."""
        if (note := self._note.read()) is None:
            return False
        turn = self._newest_turn()
        if turn is None or pick(turn, "completedAt"):
            return not elsewhere  # the next turn is just starting
        return text(turn, "id") == text(note, "turn") or not listed(turn, "items")

    def _start_queue(self) -> None:
        """An interrupt pauses the queue. A refusal means that it is moving already."""
        self._server.attempt("thread/queue/start", threadId=self._thread_id)

    def _thread(self) -> object:
        return self._server.threads([self._thread_id]).get(self._thread_id)

    def _queued(self) -> list[str]:
        return [text(each, "clientUserMessageId") for each in queue(self._server, self._thread_id)]

    def _newest_turn(self) -> object:
        page = self._server.attempt("thread/turns/list", threadId=self._thread_id, limit=1)
        return next(iter(listed(page, "data")), None)


def launch_settings(link: Link, thread: object) -> Record:
    return part(launch_note(link, text(thread, "threadSource")).read(), "settings")


def load(link: Link, server: Server, native_id: str) -> None:
    """Have the daemon run the thread with the settings that it was launched with, and follow it,
    so that it stays loaded while this connection lasts."""
    thread = server.threads([native_id]).get(native_id)
    settings = launch_settings(link, thread)
    scratch.make(link, settings)
    if is_loaded(thread) and _follow(server, native_id):
        return
    try:
        server.call(
            "thread/resume",
            threadId=native_id,
            excludeTurns=True,
            **settings,
        )
    except Refused as refusal:
        if files.is_owned(link, native_id):
            return  # another process runs it, and takes messages from the same queue
        found = files.rollouts(link, [native_id])[native_id]
        if not found or files.is_archived(found[-1]):
            raise ChatGone(str(refusal)) from refusal
        raise


def _follow(server: Server, native_id: str) -> bool:
    """False if the daemon was just unloading the thread. It reads idle for those two seconds, and
    a message that is queued then hangs its queue for good."""

    def has_left() -> bool:
        return not is_loaded(server.threads([native_id]).get(native_id))

    try:
        server.call("thread/resume", threadId=native_id, excludeTurns=True)
    except Refused as refusal:
        if "is closing" in str(refusal) and not awaited(has_left, server.seconds):
            raise
        return not has_left()
    return True


def queue(server: Server, native_id: str) -> list[object]:
    try:
        return server.pages("thread/queue/list", threadId=native_id)
    except Refused:
        return []  # an unknown or archived thread
