"""What a thread and its subagents have used and run."""

from collections.abc import Iterator

from fleet.links.link import Link
from fleet.links.shapes import FileInfo
from fleet.vendors.codex import files
from fleet.vendors.interface import Response, Usage
from fleet.vendors.values import listed, number, text


def responses(link: Link, native_id: str) -> list[Response]:
    # A subagent's rollout can begin with a copy of its parent's rows.
    found = {}
    for file in _family_rollouts(link, native_id):
        for row in files.scan(link, file, '"type":"token_usage_record"'):
            if row.kind == "token_usage_record" and text(row.body, "session_id") == native_id:
                name = f"{text(row.body, 'thread_id')} {text(row.body, 'response_id') or row.at}"
                found[name] = Response(name, row.at, _usage(row.body), text(row.body, "model"))
    return list(found.values())


def _usage(record: object) -> Usage:
    given, cached, written = (
        number(record, "usage", kind)
        for kind in ("input_tokens", "cached_input_tokens", "output_tokens")
    )
    return Usage(max(given - cached, 0), cached, written)


def commands_run(link: Link, native_id: str, containing: str) -> Iterator[tuple[str, str]]:
    # Only letters and digits are sure to stand in the row as they are, and not escaped.
    needles, seen = [word for word in containing.split() if word.isalnum()], set()
    for file in _family_rollouts(link, native_id):
        for row in files.scan(link, file, '"type":"CommandExecution"', *needles):
            command, key = command_of(row.body), text(row.body, "id")
            if containing in command and key not in seen:
                seen.add(key)
                yield command, text(row.body, "aggregated_output")


def command_of(execution: object) -> str:
    words = [text(word) for word in listed(execution, "command")]
    return words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else " ".join(words)


def _family_rollouts(link: Link, native_id: str) -> Iterator[FileInfo]:
    members = [native_id]
    for member in members:
        for file in files.rollouts(link, [member])[member]:
            yield file
            members += sorted(_subagents_named(link, file).difference(members))


def _subagents_named(link: Link, file: FileInfo) -> set[str]:
    """Codex has two generations of subagents, and each has its own row."""
    newer = files.search(link, file, b'"agent_thread_id"')
    older = files.search(link, file, b'"receiver_thread_ids"')
    named = [each for row in older for each in listed(row.body, "receiver_thread_ids")]
    return {*map(text, named), *(text(row.body, "agent_thread_id") for row in newer)}
