"""CSV: a row of column names, then one todo in each row."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from ledger.transfer.cells import unguarded
from ledger.transfer.reading import records, sources, words
from ledger.transfer.reading.drafts import Reading
from ledger.transfer.reading.files import counted
from ledger.transfer.reading.records import Record
from ledger.transfer.reading.rows import key
from ledger.wire.fields import BODY_LIMIT
from ledger.wire.refusals import Refused

SEPARATORS = ",;\t|"
HEADER_WITHIN = 20
# As in "Exported,2024-12-31". A fuller line is the header, or else a todo.
HEADING_CELLS = 2

# A todo's own cells say these too, so they alone do not make a line the header.
_ALSO_VALUES = {"task", *words.STATUS}
# A heading, a bullet or an underline.
_MARKUP = re.compile(r"\s*(#+ |[-*+] |===|---)")
# The rule under a Markdown table's column names, or the end of a code block around a table.
_FRAME = re.compile(r"[\s:]*+(--[\s:-]*|```\s*)")


class Header(NamedTuple):
    line: int
    separator: str
    names: list[str]

    @property
    def keys(self) -> list[str]:
        return [key(name) for name in self.names]

    @property
    def source(self) -> sources.Source:
        keys = set(self.keys)
        return next(source for source in sources.OF_CSV if source.fits(keys))

    @property
    def known(self) -> int:
        keys, usual = list(filter(None, self.keys)), " ".join(self.source.columns.values()).split()
        return len({*keys[:1], *(k for k in keys if k not in _ALSO_VALUES)}.intersection(usual))

    @property
    def is_sure(self) -> bool:
        """One name may be a word of a text, and a table between bars a part of one."""
        return len(list(filter(None, self.names))) > 1 and not self.is_markdown

    @property
    def is_markdown(self) -> bool:
        return self.separator == "|" and not self.names[0]

    def rank(self) -> tuple[int, bool, int]:
        return self.known, self.names_titles(), -self.line

    def names_titles(self) -> bool:
        titles = self.source.columns["title"].split()
        return self.known > 0 and not set(self.keys).isdisjoint(titles)


def header_in(top: list[str]) -> Header | None:
    """The line and separator that give the most known names. Only a heading may stand above."""
    candidates = [header for separator in SEPARATORS for header in _candidates(top, separator)]
    best = max(candidates, key=Header.rank, default=None)
    if not (best and best.names_titles()):
        return None
    is_text = any(map(_MARKUP.match, top[best.line - 1 :]))
    return best if best.is_sure or best.is_markdown or not is_text else None


def read(header: Header, lines: list[str], reading: Reading) -> None:
    csv.field_size_limit(2 * BODY_LIMIT + 1)
    for count, line in enumerate(lines[: header.line - 1], 1):
        if key(line) not in ("", "sep"):
            reading.lose("a line above the column names", f"line {count}")
    # Saved with CRLF, a cell's line ends are the file's and not the text's own.
    ending = next((end for end in ("\r\n", "\r") if lines[header.line - 1].endswith(end)), "\n")
    width = max(place for place, name in enumerate(header.names, 1) if name)
    names, found = tuple(header.names[:width]), []
    for line_number, cells in counted(_rows(lines[header.line :], header)):
        where = f"Line {line_number}"
        if "".join(cells[width:]).strip():
            raise Refused(
                f"{where} has more cells than the {width} columns that have names. "
                "Put quotes around a cell that holds the separator, or name the column."
            )
        if width > 1 and [cell.strip() for cell in cells] == header.names:
            reading.lose("a repeated row of column names", where.lower())
        elif not _FRAME.fullmatch("".join(cells)):
            cells = [unguarded(cell.replace(ending, "\n")) for cell in cells[:width]]
            found.append(Record(where, names, cells + [""] * (width - len(cells))))
    records.read(header.source, found, reading)


def _candidates(top: list[str], separator: str) -> Iterator[Header]:
    widest = 0
    for count, line in enumerate(top, 1):
        with suppress(csv.Error):
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            names = [cell.strip() for cell in cells]
            if (filled := len(list(filter(None, names)))) > widest or widest <= HEADING_CELLS:
                yield Header(count, separator, names)
            widest = max(widest, filled)


def _rows(lines: Iterable[str], header: Header) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True, strict=True)
    start = header.line + 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield start, cells
            start = header.line + reader.line_num + 1
    except csv.Error as error:
        raise Refused(
            f"Line {start} is not valid CSV ({error}). Close its quotes, double a quote inside "
            f"them, and keep a cell within {BODY_LIMIT:,} characters."
        ) from None
