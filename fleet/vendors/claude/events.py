"""The one transcript parser: from rows to events. Rows of any other type are bookkeeping."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from fleet.vendors.interface import Author
from fleet.vendors.values import Record, chat_id, listed, moment, number, parsed, part, pick, text

Kind = Literal[
    "prompt",  # a message that began a turn
    "absorbed",  # a message that was read in the middle of one
    "said",
    "called",
    "result",
    "error",
    "ended",
    "queued",  # a message that the process holds and the model has not read
    "unqueued",  # such a message is let go, as when it is absorbed
    "moved",  # the chat goes on under the id in `words`
]
AUTHORS: dict[str, Author] = {"human": "person", "sdk": "person", "scheduled": "schedule"}


@dataclass(frozen=True)
class Event:
    kind: Kind
    words: str = ""
    call_id: str = ""
    tool: str = ""
    input: Record = field(default_factory=dict)
    by: Author = "chat"
    failed: bool = False  # of a result
    rate_limited: bool = False
    resets_at: float = 0  # only a subscription's limit says
    row_id: str = ""
    at: float = 0
    copied: bool = False  # from the chat that this one was forked from
    reply_id: str = ""  # the blocks of one reply are separate rows, and each repeats its usage
    usage: Record = field(default_factory=dict)
    model: str = ""


def events_in(lines: Iterable[bytes]) -> list[Event]:
    return [event for line in lines for event in events_of(part(parsed(line)))]


def events_of(row: Record) -> Iterator[Event]:
    if reader := READERS.get(text(row, "type")):
        copied = "forkedFrom" in row or "requestSessionId" in row
        for event in reader(row):
            yield replace(
                event, row_id=text(row, "uuid"), at=moment(row, "timestamp"), copied=copied
            )


def _user(row: Record) -> Iterator[Event]:
    content = part(row, "message").get("content")
    for block in listed(content):
        if text(block, "type") == "tool_result":
            words, failed = _words(pick(block, "content")), bool(pick(block, "is_error"))
            yield Event("result", words, text(block, "tool_use_id"), failed=failed)
    # Local commands, summaries and the vendor's own reminders are user rows with no origin.
    origin = text(row, "turnOrigin") or text(row, "origin", "kind")
    if origin and not row.get("queueTranscriptOnly"):
        yield Event("prompt", _words(content), by=AUTHORS.get(origin, "chat"))
    elif _words(content).startswith("[Request interrupted by user"):
        yield Event("ended")


def _assistant(row: Record) -> Iterator[Event]:
    message = part(row, "message")
    if row.get("isApiErrorMessage"):
        limited = row.get("error") == "rate_limit" or row.get("apiErrorStatus") == 429
        resets_at = number(row, "quotaLimits", "resetsAt")
        words = _words(message.get("content"))
        yield Event("error", words, rate_limited=limited, resets_at=resets_at)
    elif (model := text(message, "model")) != "<synthetic>":
        reply_id, usage = text(message, "id"), part(message, "usage")
        for event in _reply(message):
            yield replace(event, reply_id=reply_id, usage=usage, model=model)


def _reply(message: Record) -> Iterator[Event]:
    if words := _words(message.get("content")).strip():
        yield Event("said", words)
    for block in listed(message, "content"):
        if text(block, "type") == "tool_use":
            yield Event("called", "", text(block, "id"), text(block, "name"), part(block, "input"))
    if text(message, "stop_reason") == "end_turn":
        yield Event("ended")


def _attachment(row: Record) -> Iterator[Event]:
    if text(row, "attachment", "type") == "queued_command":
        by = AUTHORS.get(text(row, "attachment", "origin", "kind"), "chat")
        yield Event("absorbed", _words(row["attachment"].get("prompt")), by=by)


def _system(row: Record) -> Iterator[Event]:
    if text(row, "subtype") == "turn_duration":
        yield Event("ended")
    elif text(row, "content").startswith("Held peer message"):
        yield Event("queued", row["content"])


def _queue_operation(row: Record) -> Iterator[Event]:
    if text(row, "operation") == "enqueue":
        yield Event("queued", text(row, "content"))
    elif text(row, "operation") == "remove":
        yield Event("unqueued", text(row, "content"))


def _continued_in(row: Record) -> Iterator[Event]:
    yield Event("moved", chat_id(row, "continuedInSessionId"))


def _words(content: object) -> str:
    blocks = [text(block, "text") for block in listed(content) if text(block, "type") == "text"]
    return text(content) or "\n".join(blocks)


READERS = {
    "user": _user,
    "assistant": _assistant,
    "attachment": _attachment,
    "system": _system,
    "queue-operation": _queue_operation,
    "continued-in": _continued_in,
}
