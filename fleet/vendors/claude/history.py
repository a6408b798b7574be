"""What a chat has spent and run, its subagents included."""

from collections.abc import Iterator

from fleet.links.link import Link
from fleet.vendors.claude.events import Event
from fleet.vendors.claude.transcripts import (
    CONVERSATION,
    as_written,
    scan,
    subagents_pattern,
    transcript_pattern,
)
from fleet.vendors.claude.whereabouts import locate
from fleet.vendors.interface import Response, Usage
from fleet.vendors.values import chat_id, number, text


def responses(link: Link, native_id: str) -> list[Response]:
    replies = {
        event.reply_id: Response(event.reply_id, event.at, _usage(event), event.model)
        for path in _transcripts(link, native_id)
        for event in scan(link, path, CONVERSATION, '"assistant"', '"usage"')
        if not event.copied
    }
    return list(replies.values())


def _usage(event: Event) -> Usage:
    def total(*names: str) -> int:
        return sum(number(event.usage, name) for name in names)

    return Usage(
        input_tokens=total("input_tokens", "cache_creation_input_tokens"),
        cached_tokens=total("cache_read_input_tokens"),
        output_tokens=total("output_tokens"),
    )


def commands_run(link: Link, native_id: str, containing: str) -> Iterator[tuple[str, str]]:
    needles = (CONVERSATION, '"tool_use"', as_written(containing))
    for path in _transcripts(link, native_id):
        running = {}
        for event in scan(link, path, *needles, with_results=True):
            command = text(event.input, "command")
            if event.tool == "Bash" and not event.copied and containing in command:
                running[event.call_id] = command
            elif event.kind == "result" and event.call_id in running:
                yield running.pop(event.call_id), event.words
        yield from ((command, "") for command in running.values())


def _transcripts(link: Link, native_id: str) -> list[str]:
    ids = list(filter(chat_id, (native_id, *locate(link, native_id).other_ids)))
    own = [transcript_pattern(link, each) for each in ids]
    subagents = [subagents_pattern(link, each) for each in ids]
    files = sorted(link.glob(*own, *subagents), key=lambda file: file.modified)
    return [file.path for file in files]
