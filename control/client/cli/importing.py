"""Moving in from another tool."""

import argparse
import gc
import json
import os
import sys
from collections.abc import Iterator
from zoneinfo import ZoneInfo

from control.client.cli.frame import Cli, Failed
from control.client.cli.terminal import local_time, one_line, table
from control.client.transport import Json
from ledger.transfer import reading
from ledger.transfer.reading import dates, words
from ledger.transfer.reading.rows import key
from ledger.wire.fields import TITLE_LIMIT, storable
from ledger.wire.operations.upkeep import FORMATS, PART_LIMIT
from ledger.wire.refusals import Refused
from ledger.wire.terms import PRIORITIES
from ledger.wire.wording import counted

PREVIEWED = 20
TOLD_EVERY = 250


def _show_progress(cli: Cli, words: str) -> None:
    if sys.stderr.isatty() and not cli.json:
        print(f"\r\x1b[K{words}", end="", file=sys.stderr, flush=True)


def _meaning(written: str) -> tuple[str, str]:
    word, _, meaning = written.rpartition("=")
    if not word or key(meaning) not in (choices := (*words.STATUSES, *PRIORITIES)):
        raise argparse.ArgumentTypeError(f"write WORD=MEANING, with one of {', '.join(choices)}")
    return key(word) or word, key(meaning)


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise argparse.ArgumentTypeError("name a zone such as Asia/Seoul or UTC") from None


def import_(cli: Cli) -> None:
    cli.argument(
        "path", metavar="PATH", help="a file, a Backlog.md folder, or - for standard input"
    )
    cli.argument("--dry-run", action="store_true", help="only show what would be added")
    cli.argument("--scope", "-s", help="put every todo in this scope")
    cli.argument("--project", help="give every todo this project")
    cli.argument("--dates", type=str.lower, choices=dates.ORDERS, help="how to read 01/02/2024")
    cli.argument("--zone", type=_zone, help="the zone of times that name none")
    cli.argument(
        "--map",
        type=_meaning,
        action="append",
        default=[],
        metavar="WORD=MEANING",
        help="what an unknown status or priority means, such as Shelved=dropped",
    )
    given = cli.parse()
    gc.disable()  # what is read is kept until the end, so looking for garbage only costs time
    try:
        found = _read(cli, given)
        answer = _send(cli, found, given)
    finally:
        gc.enable()
        _show_progress(cli, "")
    cli.finish(answer, lambda: "\n".join(_report(answer)))


def _read(cli: Cli, given: argparse.Namespace) -> reading.Reading:
    def progress(count: int) -> None:
        if count % TOLD_EVERY == 0:
            _show_progress(cli, f"Reading: {count:,} todos")

    options = reading.Options(
        given.scope, given.dates, given.zone, dict(given.map), progress, given.project
    )
    try:
        return reading.read(given.path, options)
    except Refused as refusal:
        message = f"Nothing was imported from {given.path}. {refusal.message}"
        raise Failed(storable(message), refusal.code) from None


def _send(cli: Cli, found: reading.Reading, given: argparse.Namespace) -> Json:
    upload, lines = os.urandom(16).hex(), "".join(json.dumps(todo) + "\n" for todo in found.todos)
    for offset in range(0, len(lines) or 1, PART_LIMIT):
        _show_progress(cli, f"Sending: {offset / (len(lines) or 1):.0%}")
        part = lines[offset : offset + PART_LIMIT]
        cli.command("import_part", upload=upload, offset=offset, lines=part)
    _show_progress(cli, f"{'Checking' if given.dry_run else 'Writing'} {len(found.todos):,} todos")
    name = storable(os.path.basename(found.place))[:TITLE_LIMIT]
    answer = cli.command(
        "import",
        upload=upload,
        format=found.format,
        name=name,
        project=given.project,
        dry_run=given.dry_run,
    )
    return {
        **answer,
        "format": found.format,
        "dry_run": given.dry_run,
        "in_body": list(found.in_body),
        "not_carried": list(found.not_carried.values()),
        **({"todos": found.shown()} if given.dry_run else {}),
    }


def _report(answer: Json) -> Iterator[str]:
    if todos := answer.get("todos"):
        yield from _preview(todos)
    yield _headline(answer)
    if answer["renumbered"]:
        yield "The numbers are new, because this ledger has already given some of the old ones."
    if answer["already_here"]:
        yield f"Already here, and left alone: {counted(answer['already_here'], 'todo')}."
    if (changed := answer["changed"])["count"]:
        numbers = _examples([f"#{number}" for number in changed["examples"]], changed["count"])
        yield f"Changed in the source since, and not updated: {numbers}"
    if answer["added"] or not answer["already_here"]:
        yield from _losses(answer)
    if answer["dry_run"]:
        yield "This was a dry run: nothing has changed."


def _headline(answer: Json) -> str:
    source = FORMATS[answer["format"]]
    if not answer["added"]:
        return f"Nothing to add from {source}."
    numbers = " to ".join(f"#{n}" for n in dict.fromkeys([answer["first"], answer["last"]]))
    return (
        f"{'Would add' if answer['dry_run'] else 'Added'} {counted(answer['added'], 'todo')} "
        f"from {source} ({numbers}), with {counted(answer['comments'], 'comment')} and "
        f"{counted(answer['dependencies'], 'dependency', 'dependencies')}."
    )


def _losses(answer: Json) -> Iterator[str]:
    if answer["in_body"]:
        yield f"Kept as text at the end of the body: {one_line(', '.join(answer['in_body']))}."
    if answer["not_carried"]:
        yield "Not carried over:"
    for loss in answer["not_carried"]:
        examples = f": {_examples(loss['examples'], loss['count'])}" if loss["examples"] else ""
        yield f"{loss['count']:>8,} × {one_line(storable(loss['what'] + examples))}"


def _examples(examples: list[str], count: int) -> str:
    return ", ".join(examples) + (", …" if count > len(examples) else "")


def _preview(todos: list[Json]) -> Iterator[str]:
    rows = [
        [
            todo.get("id"),
            todo.get("outcome", "open"),
            todo["priority"],
            local_time(todo["created_at"]) if "created_at" in todo else "",
            " ".join(todo.get("after", ())),
            todo["title"],
        ]
        for todo in todos[:PREVIEWED]
    ]
    yield table(["ID", "STATUS", "PRIORITY", "CREATED", "AFTER", "TITLE"], rows)
    yield f"and {len(todos) - PREVIEWED:,} more; --json prints all.\n" if todos[PREVIEWED:] else ""
