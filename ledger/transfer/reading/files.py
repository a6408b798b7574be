"""A file's lines, and the JSON objects in them."""

import codecs
import io
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, TextIO, TypeVar

from ledger.transfer.reading.rows import Row
from ledger.transfer.shape import LIMITS, check_limit
from ledger.wire.fields import UNSTORABLE
from ledger.wire.refusals import Refused, TooLarge

T = TypeVar("T")

# More than an import may hold, because most of Coop's own export is history that stays behind.
FILE_LIMIT = 2**30
# For a file that is not text.
WAYS_OUT = {
    ".gz": "Unpack it on the way: `gunzip -c FILE | coop import -`.",
    ".xlsx": "Save the sheet as CSV UTF-8.",
    **dict.fromkeys((".sqlite3", ".sqlite", ".db"), "A backup goes back with `coop restore`."),
}
# An array inside an object, and the field beside it: from PowerShell, and from GitHub's search.
WRAPPED = (("value", "Count"), ("items", "total_count"))

_WRAPPER = re.compile(r'\s*\{\s*"(value|total_count)"')
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_FILLED = re.compile(r"\S")


@contextmanager
def lines_of(path: str) -> Iterator[Iterator[str]]:
    name = os.dup(sys.stdin.fileno()) if path == "-" else path
    way_out = WAYS_OUT.get(os.path.splitext(path)[1].lower(), "Save the file as UTF-8.")
    with open(name, "rb") as raw:
        _check_size(os.fstat(raw.fileno()).st_size)
        # PowerShell's > writes UTF-16, and marks it so.
        encoding = "utf-16" if raw.peek(2).startswith(_UTF16_MARKS) else "utf-8-sig"
        # Bytes that are not UTF-8 are let through, to be refused with the number of their line.
        with io.TextIOWrapper(raw, encoding, "surrogateescape", newline="") as file:
            try:
                yield _checked(file, way_out)
            except UnicodeError:
                raise Refused(f"It is not whole {encoding.upper()} text. {way_out}") from None


def _check_size(size: int) -> None:
    if size > FILE_LIMIT:
        raise TooLarge("A file may have 1 GB at most. Split it into several.")


def _checked(file: TextIO, way_out: str) -> Iterator[str]:
    size = 0
    for count, line in enumerate(iter(lambda: file.readline(LIMITS["bytes of text"] + 1), ""), 1):
        if UNSTORABLE.search(line):
            raise Refused(f"Line {count} is not UTF-8 text, or holds a NUL. {way_out}")
        check_limit("bytes of text", len(line))
        _check_size(size := size + len(line))
        yield line


def peek(lines: Iterator[str]) -> tuple[str, Iterator[str]]:
    """The first line that is not blank, and all the lines again."""
    for blank, line in enumerate(lines):
        if line.strip():
            return line, chain(("\n" for _ in range(blank)), [line], lines)
    return "", lines


def bounded(lines: Iterator[str]) -> Iterator[str]:
    size = 0
    for line in lines:
        check_limit("bytes of text", size := size + len(line))
        yield line


def counted(records: Iterable[T]) -> list[T]:
    """Counting is much quicker than reading, so too many are refused first."""
    found = list(islice(records, LIMITS["todos"] + 1))
    check_limit("todos", len(found))
    return found


def numbered(lines: Iterator[str]) -> Iterator[tuple[int, str]]:
    return ((count, line) for count, line in enumerate(lines, 1) if line.strip())


def is_json(opening: str) -> bool:
    return re.match(r"\s*(\{|\[[\s\[]*(\{|[\]\s]*$))", opening) is not None


def objects(opening: str, lines: Iterator[str]) -> Iterator[Row]:
    """From one object on each line, or from arrays, as many as there were pages."""
    if re.fullmatch(r"\{.*\}", opening.strip()) and not _WRAPPER.match(opening):
        return each_object(counted(numbered(bounded(lines))))
    items = counted(_items(_values("".join(bounded(lines)))))
    return (Row(f"Item {count}", value) for count, value in enumerate(items, 1))


def _values(text: str) -> Iterator[Any]:
    decoder, place = json.JSONDecoder(), 0
    while start := _FILLED.search(text, place):
        with _explained(1):
            value, place = decoder.raw_decode(text, start.start())
        yield value


def _items(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        if isinstance(value, dict):
            value = next((value[name] for name, by in WRAPPED if {name, by} <= value.keys()), value)
        for page in value if isinstance(value, list) else [value]:
            yield from page if isinstance(page, list) else [page]


def each_object(lines: Iterable[tuple[int, str]]) -> Iterator[Row]:
    return (Row(f"Line {count}", _parsed(line.rstrip(), count)) for count, line in lines)


def _parsed(text: str, first_line: int) -> Any:
    with _explained(first_line):
        return json.loads(text)


@contextmanager
def _explained(first_line: int) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        raise Refused(
            f"Line {first_line + error.lineno - 1} is not valid JSON: {error.msg} (column "
            f"{error.colno}). Coop reads one array, or one whole object on each line."
        ) from None
    except (ValueError, RecursionError):
        raise Refused(f"Line {first_line} has JSON too deep, or a number too long.") from None
