"""A Markdown checklist, as records: one for each heading and each item with a box."""

import re
import textwrap
from collections.abc import Iterator

from ledger.transfer.reading import records, sources
from ledger.transfer.reading.drafts import Reading
from ledger.transfer.reading.records import Record
from ledger.transfer.shape import check_limit

NAMES = tuple(sources.CHECKLIST.columns)

# What follows a link's [x] is a bracket or a colon.
_ITEM = re.compile(r"\s*+(?:(?:[-*+•]|\d{1,9}[.)])\s*+)?\[([\sxX✓✔/>~!?-]?)\](?![(:])\s*+(\S.*)")
_HEADING = re.compile(r" {0,3}#{1,6}\s+(.*)")
# An example or a comment, in which a box is no todo.
_ASIDE = re.compile(r"\s*+(?:(`{3,}+(?!.*`)|~{3,})|<!--(?!.*-->))")


def is_item(line: str) -> bool:
    return _ITEM.match(line) is not None


def read(lines: list[str], reading: Reading) -> None:
    found: list[Record] = []
    indent, body = None, list[str]()
    for count, line, is_aside in _marked(lines):
        depth = len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip())
        if not is_aside and (item := _ITEM.match(line)):
            indent, body = depth, []
            found.append(Record(f"Line {count}", NAMES, ["task", item[2], body, item[1], depth]))
            check_limit("todos", len(found))
        elif not line or (indent is not None and depth > indent):
            body.append(line)
        else:
            indent, body = None, []
            if not is_aside and (heading := _HEADING.match(line)):
                found.append(Record(f"Line {count}", NAMES, ["section", heading[1], [], "", 0]))
            else:
                reading.lose("a line that belongs to no item with a box", f"line {count}")
    records.read(sources.CHECKLIST, [_with_body(record) for record in found], reading)


def _with_body(record: Record) -> Record:
    kind, title, body, *rest = record.cells
    return record._replace(cells=[kind, title, textwrap.dedent("\n".join(body)), *rest])


def _marked(lines: list[str]) -> Iterator[tuple[int, str, bool]]:
    """Each line with its number, and whether it lies in a code block or a comment."""
    end = ""
    for count, line in enumerate(map(str.rstrip, lines), 1):
        if end:
            yield count, line, True
            end = "" if end in line else end
        else:
            end = (aside[1] or "-->") if (aside := _ASIDE.match(line)) else ""
            yield count, line, bool(end)
