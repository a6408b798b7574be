"""Text for a terminal. Whatever comes from the ledger passes through `printable` or `table`."""

import os
import sys
import time
import unicodedata
from collections.abc import Sequence

# Control characters, and the marks that reorder what follows them.
_UNPRINTABLE = dict.fromkeys(
    [*range(9), *range(11, 32), *range(127, 160), *range(0x202A, 0x202F), *range(0x2066, 0x206A)]
)
_STYLES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33}


def printable(words: object) -> str:
    return str(words).translate(_UNPRINTABLE)


def one_line(words: object) -> str:
    return " ".join(printable(words).split())


def styled(words: str, style: str) -> str:
    plain = not sys.stdout.isatty() or os.environ.get("NO_COLOR")
    return words if plain else f"\x1b[{_STYLES[style]}m{words}\x1b[0m"


def indented(words: str) -> str:
    return "\n".join(f"  {line}" for line in printable(words).strip("\n").split("\n"))


def local_time(moment: str, pattern: str = "%Y-%m-%d %H:%M") -> str:
    from datetime import datetime

    return time.strftime(pattern, time.localtime(datetime.fromisoformat(moment).timestamp()))


def width(words: str) -> int:
    if words.isascii():
        return len(words)
    letters = [c for c in unicodedata.normalize("NFC", words) if not unicodedata.combining(c)]
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in letters)


def _cut(words: str, room: int) -> str:
    if width(words) <= room:
        return words
    words = words[:room]
    while width(words) >= room:
        words = words[:-1]
    return words + "…"


def table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """On a terminal, the last column is cut to fit."""
    cells = [list(headings), *([one_line(cell or "") for cell in row] for row in rows)]
    widths = [max(width(row[i]) for row in cells) + 2 for i in range(len(headings) - 1)]
    columns = os.get_terminal_size().columns if sys.stdout.isatty() else 0
    room = max(columns - sum(widths), 24) if columns else sys.maxsize
    lines = [
        "".join(cell + " " * (w - width(cell)) for cell, w in zip(row, widths, strict=False))
        + _cut(row[-1], room)
        for row in cells
    ]
    return "\n".join([styled(lines[0], "dim"), *(line.rstrip() for line in lines[1:])])
