"""Reading other tools' files. It runs in the client, without Django."""

import os
import re
from collections.abc import Iterator

from ledger.transfer.reading import (
    backlog,
    beads,
    checklist,
    files,
    github,
    own,
    records,
    sources,
    table,
    trello,
)
from ledger.transfer.reading.drafts import Options, Reading
from ledger.transfer.shape import check_limit
from ledger.wire.fields import quoted
from ledger.wire.refusals import Refused

__all__ = ["Options", "Reading", "read"]

_JSON = re.compile(r'\[?\{"|\[$')
_TASK_ID = re.compile(r"id: *[\"']?\w+-\d")


def read(path: str, options: Options) -> Reading:
    """`path` is a file, a folder, or - for standard input."""
    reading = Reading(os.path.realpath(path), options)
    try:
        if path != "-" and os.path.isdir(path):
            _read_folder(path, reading)
        else:
            _read_file(path, reading)
    except OSError as error:
        raise Refused(f"{error.filename or path} cannot be read: {error.strerror}.") from None
    reading.finish()
    return reading


def _read_folder(path: str, reading: Reading) -> None:
    found = [*backlog.folders_in(path), *beads.files_in(path)]
    if not found:
        raise Refused(
            "This folder is not Backlog.md's, which holds tasks/, and has no Beads issues.jsonl. "
            "Name that folder, or a file."
        )
    if len(found) > 1:
        raise Refused(f"This folder holds {' and '.join(found)}. Name the one that you mean.")
    reading.place = os.path.realpath(found[0])
    (backlog.read if os.path.isdir(found[0]) else _read_file)(found[0], reading)


def _read_file(path: str, reading: Reading) -> None:
    with files.lines_of(path) as lines:
        opening, lines = files.peek(lines)
        if not opening:
            raise Refused("It is empty.")
        if files.is_json(opening):
            _read_json(opening, lines, reading)
        else:
            _read_text(list(files.bounded(lines)), reading)


def _read_text(lines: list[str], reading: Reading) -> None:
    top = lines[: table.HEADER_WITHIN]
    filled = [line.strip() for line in top if line.strip()]
    if filled[1:] and _JSON.match(filled[1]):
        raise Refused(f"The line {quoted(filled[0])} stands before the JSON. Remove it.")
    if filled[:1] == ["---"] and any(map(_TASK_ID.match, filled)):
        raise Refused("It looks like one Backlog.md task. Name the whole backlog folder.")
    header = table.header_in(top)
    # Below a row of column names, a box is in a cell.
    if any(map(checklist.is_item, lines[: header.line] if header and header.is_sure else lines)):
        checklist.read(lines, reading)
    elif header:
        table.read(header, lines, reading)
    else:
        raise Refused(
            "It is not JSON, it has no item such as `- [ ] Paint`, and it has no column named "
            "title, summary, task or name. Begin a CSV file with a row of column names."
        )


def _read_json(opening: str, lines: Iterator[str], reading: Reading) -> None:
    if own.recognises(opening):
        own.read(files.each_object(files.numbered(lines)), reading)
        return
    rows = list(files.objects(opening, lines))
    for what in ("comments", "dependencies"):  # counting is much quicker than reading
        check_limit(what, sum(row.count(what) for row in rows))
    if rows and beads.recognises(rows[0]):
        beads.read(rows, reading)
    elif rows and all(map(rows[0].has, sources.TASKWARRIOR.marks.split())):
        tasks = [records.record(row.where, row.items()) for row in rows]
        records.read(sources.TASKWARRIOR, tasks, reading)
    elif rows and trello.recognises(rows[0]):
        trello.read(rows, reading)
    elif not rows or github.recognises(rows[0]):
        github.read(rows, reading)
    else:
        raise Refused(
            f"{rows[0].where}: this JSON is not from Beads, Taskwarrior, Trello, GitHub's issues "
            "or `coop export`. From another tool, export CSV. From `gh issue list --json`, ask "
            f"for these fields: {github.FIELDS}."
        )
