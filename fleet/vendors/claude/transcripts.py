"""Reading the parts of a transcript that matter, however large it is."""

import contextlib
import json
from collections.abc import Iterator
from dataclasses import dataclass

from fleet.links.link import Link
from fleet.links.shapes import FileInfo
from fleet.vendors.claude.events import Event, events_in
from fleet.vendors.claude.records import under_home
from fleet.vendors.values import chat_id

TAIL_BYTES = 256 * 1024
EARLIER_MESSAGES = 6
CONVERSATION = '"parentUuid"'  # the bookkeeping that repeats each request lacks it
_CALL_AND_RESULT = (r'"id": ?"([^"]+)"', r'"tool_use_id": ?"([^"]+)"')
MOVES = ("prompt", "absorbed", "said", "called", "result", "error", "ended")


@dataclass(frozen=True)
class Tail:
    """A transcript's newest events, in the order of its rows."""

    events: list[Event]

    def of(self, *kinds: str) -> list[Event]:
        return [event for event in self.events if event.kind in kinds]

    def newest(self, *kinds: str) -> Event | None:
        return next(reversed(self.of(*kinds)), None)

    def pending(self) -> list[Event]:
        calls: dict[str, Event] = {}
        for event in self.events:
            if event.kind == "called":
                calls[event.call_id] = event
            elif event.kind == "result":
                calls.pop(event.call_id, None)
            elif event.kind in ("prompt", "ended", "error"):
                calls.clear()  # a call that outlived its turn was cut off
        return list(calls.values())


def transcript_pattern(link: Link, native_id: str) -> str:
    return under_home(link, f"projects/*/{native_id}.jsonl")


def subagents_pattern(link: Link, native_id: str) -> str:
    return under_home(link, f"projects/*/{native_id}/subagents/**/agent-*.jsonl")


def transcripts_of(link: Link, native_ids: list[str]) -> dict[str, FileInfo]:
    """A chat that changed its folder can leave two; the newer one counts."""
    found = link.glob(*(transcript_pattern(link, each) for each in native_ids if chat_id(each)))
    by_age = sorted(found, key=lambda file: file.modified)
    return {file.path.rpartition("/")[2].removesuffix(".jsonl"): file for file in by_age}


def read_tail(link: Link, file: FileInfo | None, *, needs_words: bool) -> Tail:
    """The last 256 KB, and earlier messages when one huge row or bookkeeping fills those."""
    if file is None:
        return Tail([])
    try:
        tail = Tail(events_in(link.read(file.path, -TAIL_BYTES).split(b"\n")[:-1]))
    except FileNotFoundError:
        return Tail([])
    enough = tail.of("said", "called", "error") if needs_words else tail.of(*MOVES)
    if enough or file.size <= TAIL_BYTES:
        return tail
    known = {event.row_id for event in tail.events}
    earlier = search(link, file.path, CONVERSATION, '"message"', last=EARLIER_MESSAGES)
    return Tail([event for event in earlier if event.row_id not in known] + tail.events)


def first_prompt(link: Link, file: FileInfo) -> str | None:
    """Empty for a fork, and None while there is no prompt yet."""
    opening = search(link, file.path, CONVERSATION, '"user"', '"promptSource"', first=1)
    opening += search(link, file.path, CONVERSATION, '"assistant"', first=1)
    if any(event.copied for event in opening):
        return ""
    return next((event.words for event in opening if event.kind == "prompt"), None)


def search(
    link: Link, path: str, *needles: str, first: int | None = None, last: int | None = None
) -> list[Event]:
    try:
        return events_in(link.lines_with(path, needles, first=first, last=last))
    except FileNotFoundError:
        return []


def scan(link: Link, path: str, *needles: str, with_results: bool = False) -> Iterator[Event]:
    """For a search that may find much. `with_results` adds those of the calls that it finds."""
    with contextlib.suppress(FileNotFoundError):
        for line in link.scan(path, needles, _CALL_AND_RESULT if with_results else None):
            yield from events_in([line])


def as_written(words: str) -> str:
    """How words look inside a row."""
    return json.dumps(words, ensure_ascii=False)[1:-1]
