"""A file's lines, and the JSON objects in them."""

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


@contextmanager
def lines_of(path: str) -> Iterator[Iterator[str]]:
    name = os.dup(sys.stdin.fileno()) if path == "-" else path
    # Bytes that are not UTF-8 are let through, to be refused with the number of their line.
    with open(name, encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
        _check_size(os.fstat(file.fileno()).st_size)
        yield _checked(
            file, WAYS_OUT.get(os.path.splitext(path)[1].lower(), "Save the file as UTF-8.")
        )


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
    return re.match(r"\s*(\{|\[\s*([{\]]|$))", opening) is not None


def objects(opening: str, lines: Iterator[str]) -> Iterator[Row]:
    """From one array, or from one object on each line."""
    if not opening.lstrip().startswith("["):
        return each_object(counted(numbered(bounded(lines))))
    items = counted(_parsed("".join(bounded(lines))))
    return (Row(f"Item {count}", value) for count, value in enumerate(items, 1))


def each_object(lines: Iterable[tuple[int, str]]) -> Iterator[Row]:
    return (Row(f"Line {count}", _parsed(line.rstrip(), count)) for count, line in lines)


def _parsed(text: str, first_line: int = 1) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise Refused(
            f"Line {first_line + error.lineno - 1} is not valid JSON: {error.msg} (column "
            f"{error.colno}). Coop reads one array, or one whole object on each line."
        ) from None
    except (ValueError, RecursionError):
        raise Refused(f"Line {first_line} has JSON too deep, or a number too long.") from None
