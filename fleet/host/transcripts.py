"""The helper's primitive for paging through JSON lines, at a cost that no file's size changes."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, BinaryIO

BLOCK = 1 << 18
MOST_BYTES = 1 << 23  # read in each direction; a longer row is passed over
# Of each end of a long text. Far more than is shown, since half a secret is not recognised.
KEPT = 8000


def rows_around(
    path: str, needles: list[str], end: int | None, before: int, after: int
) -> tuple[int, list[tuple[int, Any]]]:
    """Gives where the search stopped, and the rows that hold any needle, each with its offset."""
    wanted = [needle.encode() for needle in needles]
    with open(path, "rb") as file:
        size = file.seek(0, os.SEEK_END)
        middle = size if end is None else min(end, size)
        floor = max(middle - MOST_BYTES, 0)
        earlier = list(islice(_rows(_backwards(file, floor, middle), wanted), before))[::-1]
        start = earlier[0][0] if len(earlier) == before else _next_line(file, floor, middle)
        later = [] if end is None else list(islice(_rows(_forwards(file, middle), wanted), after))
    return start, earlier + later


def _next_line(file: BinaryIO, floor: int, end: int) -> int:
    """So that the next search has whole the row that the floor cut, unless it is too long."""
    if not floor:
        return 0
    start = file.seek(floor - 1) + len(file.readline(end - floor + 1))
    return start if start < end else floor


def _rows(lines: Iterable[tuple[int, bytes]], wanted: list[bytes]) -> Iterator[tuple[int, Any]]:
    for offset, line in lines:
        if any(needle in line for needle in wanted):
            try:
                yield offset, _shortened(json.loads(line))
            except (ValueError, RecursionError):
                continue  # it is cut, or still being written


def _backwards(file: BinaryIO, floor: int, position: int) -> Iterator[tuple[int, bytes]]:
    rest, line_end = b"", position
    while position > floor:
        size = min(max(BLOCK, len(rest)), position - floor)
        position = file.seek(position - size)
        rest, *lines = (file.read(size) + rest).split(b"\n")
        for line in reversed(lines):
            yield line_end - len(line), line
            line_end -= len(line) + 1
    yield floor, rest


def _forwards(file: BinaryIO, position: int) -> Iterator[tuple[int, bytes]]:
    ceiling = file.seek(position) + MOST_BYTES
    while line := file.readline(ceiling - position):
        yield position, line
        position += len(line)


def _shortened(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _shortened(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_shortened(each) for each in value]
    if isinstance(value, str) and len(value) > 2 * KEPT:
        return f"{value[:KEPT]}\n…\n{value[-KEPT:]}"
    return value
