"""What a chat has spent and run, its subagents included."""

from fleet.links.link import Link
from fleet.vendors.claude.events import Event
from fleet.vendors.claude.transcripts import (
    CONVERSATION,
    as_written,
    search,
    subagents_pattern,
    transcript_pattern,
)
from fleet.vendors.claude.whereabouts import locate
from fleet.vendors.interface import Response, Usage
from fleet.vendors.values import chat_id, number, text


def responses(link: Link, native_id: str) -> list[Response]:
    events = [
        event
        for path in _transcripts(link, native_id)
        for event in search(link, path, CONVERSATION, '"assistant"', '"usage"')
    ]
    replies = {event.reply_id: event for event in events if not event.copied}
    return [Response(name, event.at, _usage(event), event.model) for name, event in replies.items()]


def _usage(event: Event) -> Usage:
    def total(*names: str) -> int:
        return sum(number(event.usage, name) for name in names)

    return Usage(
        input_tokens=total("input_tokens", "cache_creation_input_tokens"),
        cached_tokens=total("cache_read_input_tokens"),
        output_tokens=total("output_tokens"),
    )


def commands_run(link: Link, native_id: str, containing: str) -> list[tuple[str, str]]:
    return [
        (text(call.input, "command"), _output(link, path, call))
        for path in _transcripts(link, native_id)
        for call in search(link, path, CONVERSATION, '"tool_use"', as_written(containing))
        if call.tool == "Bash" and not call.copied and containing in text(call.input, "command")
    ]


def _output(link: Link, path: str, call: Event) -> str:
    results = search(link, path, CONVERSATION, '"tool_result"', as_written(call.call_id), last=1)
    return "".join(result.words for result in results if result.call_id == call.call_id)


def _transcripts(link: Link, native_id: str) -> list[str]:
    ids = list(filter(chat_id, (native_id, *locate(link, native_id).other_ids)))
    own = [transcript_pattern(link, each) for each in ids]
    subagents = [subagents_pattern(link, each) for each in ids]
    files = sorted(link.glob(*own, *subagents), key=lambda file: file.modified)
    return [file.path for file in files]
