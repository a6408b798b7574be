"""Who began a chat's present turn, read on the chat's own machine."""

import contextlib
import mmap
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Literal

from fleet.vendors.claude.events import events_in
from fleet.vendors.interface import TypedTurn
from fleet.vendors.patience import FLUSH_SECONDS, awaited
from fleet.vendors.values import chat_id, parsed, part

NEWEST_ROWS = 200


def typed_turn(claude_home: str, native_id: str, call_id: str = "") -> TypedTurn | None:
    """None when the message is not on the disk. `call_id` is the tool call that asks."""
    if not chat_id(native_id):
        return None
    home = Path(claude_home)
    # Rows are written in order but late. Until the call is there, the end of the last turn may
    # be missing too.
    caller = call_id and awaited(lambda: _caller(home, native_id, call_id), FLUSH_SECONDS)
    if caller == "subagent":
        return TypedTurn(call_id, "", "chat")  # it may have outlived the turn that started it
    return awaited(lambda: _present_turn(home, native_id), 0 if caller else FLUSH_SECONDS)


def _present_turn(home: Path, native_id: str) -> TypedTurn | None:
    """A chat can call a tool before its prompt is written, and the last turn is not this one."""
    turn, ended = _newest_turn(home, native_id)
    return None if ended and _is_busy(home, native_id) else turn


def _newest_turn(home: Path, native_id: str) -> tuple[TypedTurn | None, bool]:
    ended, typed_since = None, None
    for line in _lines_backwards(_transcript(home, native_id)):
        for event in reversed(events_in([line])):
            if event.kind == "prompt":
                source = typed_since if typed_since and event.by == "person" else event
                return TypedTurn(source.row_id, source.words, source.by), bool(ended)
            if event.kind == "absorbed" and event.by == "person" and event.row_id:
                typed_since = typed_since or event
            if ended is None and event.kind in ("ended", "error", "called", "result"):
                ended = event.kind in ("ended", "error")
    return None, True


def _caller(home: Path, native_id: str, call_id: str) -> Literal["chat", "subagent", ""]:
    if _has_call(_transcript(home, native_id), call_id):
        return "chat"
    subagents = home.glob(f"projects/*/{native_id}/subagents/**/agent-*.jsonl")
    return "subagent" if any(_has_call(path, call_id) for path in subagents) else ""


def _has_call(transcript: Path | None, call_id: str) -> bool:
    newest = islice(_lines_backwards(transcript), NEWEST_ROWS)
    # A bookkeeping row names the call at once, ahead of the conversation's own rows.
    naming = [line for line in newest if call_id.encode() in line]
    return any(event.kind == "called" and event.call_id == call_id for event in events_in(naming))


def _transcript(home: Path, native_id: str) -> Path | None:
    paths = home.glob(f"projects/*/{native_id}.jsonl")
    return max(paths, key=lambda path: path.stat().st_mtime, default=None)


def _lines_backwards(path: Path | None) -> Iterator[bytes]:
    if not (path and path.stat().st_size):
        return
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        end = data.rfind(b"\n")
        while end > 0:
            start = data.rfind(b"\n", 0, end)
            yield data[start + 1 : end]
            end = start


def _is_busy(home: Path, native_id: str) -> bool:
    entries = []
    for path in home.glob("sessions/*.json"):
        with contextlib.suppress(FileNotFoundError):
            entries.append(part(parsed(path.read_bytes())))
    return any(e.get("sessionId") == native_id and e.get("status") == "busy" for e in entries)
