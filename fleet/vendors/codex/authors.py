"""Who began the turn that makes a call, read from a rollout on this machine."""

import glob
import mmap
import os
from collections.abc import Iterator
from itertools import takewhile

from fleet.vendors.codex.rollout import FROM_COOP, Row, patterns, rows, user_message
from fleet.vendors.interface import TypedTurn
from fleet.vendors.patience import FLUSH_SECONDS, awaited
from fleet.vendors.values import pick, text

TURN_START = b'"type":"task_started"'
SCHEDULES = ("automation", "schedule", "heartbeat", "goal")


def typed_turn(codex_home: str, native_id: str, turn_id: str) -> TypedTurn | None:
    """None when no message on the disk began that turn.

    The newest turn will not do: a script can outlive its own turn, and call during a later one.
    """
    return awaited(lambda: _written_turn(codex_home, native_id, turn_id), FLUSH_SECONDS)


def _written_turn(codex_home: str, native_id: str, turn_id: str) -> TypedTurn | None:
    paths = [path for pattern in patterns(codex_home, native_id) for path in glob.glob(pattern)]
    if not paths or not os.path.getsize(path := max(paths, key=os.path.getmtime)):
        return None
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        thread = rows([data.readline()])
        return _opening(thread[0].body, _rows_of(data, turn_id)) if thread else None


def _rows_of(data: mmap.mmap, turn_id: str) -> Iterator[Row]:
    end = len(data)
    while turn_id and (found := data.rfind(TURN_START, 0, end)) >= 0:
        end = data.rfind(b"\n", 0, found) + 1
        data.seek(end)
        history = (row for line in iter(data.readline, b"") for row in rows([line]))
        start = next(history, None)
        if start and (start.kind, text(start.body, "turn_id")) == ("task_started", turn_id):
            yield start
            yield from takewhile(lambda row: row.kind != "task_started", history)
            return


def _opening(thread: object, turn: Iterator[Row]) -> TypedTurn | None:
    start = next(turn, Row("", None, 0)).body
    source = None
    for row in turn:
        if message := user_message(row):
            read = _attributed(thread, start, message.client_id, message.id, message.words)
            if not source or read.by == source.by == "person":
                source = read
        elif not source and row.kind in ("custom_tool_call", "function_call"):
            break  # what comes later joined a turn that something else began
    return source


def _attributed(thread: object, start: object, client: str, own_id: str, words: str) -> TypedTurn:
    message_id = own_id or text(start, "turn_id")
    trigger = text(start, "turn_attribution", "turn_trigger")
    if any(word in trigger for word in SCHEDULES) or words.startswith("<heartbeat>"):
        return TypedTurn(message_id, words, "schedule")
    if text(thread, "thread_source") == "automation":
        return TypedTurn(message_id, words, "schedule")
    from_chat = (
        client.startswith(FROM_COOP)
        or words.startswith("<codex_delegation>")
        or pick(thread, "source", "subagent")
        or pick(start, "turn_attribution", "parent_turn_id")
    )
    return TypedTurn(message_id, words, "chat" if from_chat else "person")
