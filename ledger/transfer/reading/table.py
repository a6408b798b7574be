"""CSV: a row of column names, then one todo in each row."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from ledger.transfer.cells import COLUMNS, unguarded
from ledger.transfer.reading import words
from ledger.transfer.reading.drafts import Draft, Reading
from ledger.transfer.reading.files import bounded, counted
from ledger.transfer.reading.rows import Row, key
from ledger.transfer.shape import check_limit
from ledger.wire.fields import BODY_LIMIT, fold, quoted
from ledger.wire.refusals import Refused

SEPARATORS = ",;\t|"
HEADER_WITHIN = 20
# As in "Exported,2024-12-31". A fuller line is the header, or else a todo.
HEADING_CELLS = 2
# What each column may be called. Of several, the earliest in its list counts.
NAMES = {
    "id": "issuekey key id number taskid issueid 번호",
    "title": "title summary task todo taskname name subject 제목 할일",
    "body": "body description details notes content 내용 설명",
    "status": "status state 상태",
    "done": "done completed complete closed 완료",
    "outcome": "outcome resolution",
    "priority": "priority 우선순위",
    "scope": "scope",
    "created_at": "createdat created createddate createdon datecreated creationdate 생성일 작성일",
    "closed_at": "closedat completedat closeddate completeddate completedon resolved 완료일",
    "due": "due duedate dueat deadline 마감일 기한",
    "after": "after dependson dependencies blockedby predecessors",
}
COMMENTS = ("comment", "comments", "댓글")
TICKED = ("true", "yes", "y", "x", "1", "✓", "✔", "done")
UNTICKED = ("", "false", "no", "n", "0")

_KNOWN = {name for names in NAMES.values() for name in names.split()}
# A todo's own cells say these too, so they alone do not make a line the header.
_ALSO_VALUES = {"task", *words.STATUS}
_REFERENCE = re.compile(r"[^\s,;|]+")
_JSON = re.compile(r'\[?\{"|\[$')


class Header(NamedTuple):
    line: int
    separator: str
    names: list[str]

    @property
    def keys(self) -> list[str]:
        return [key(name) for name in self.names]

    @property
    def known(self) -> int:
        keys = self.keys
        return len(_KNOWN.intersection(keys[:1] + [k for k in keys if k not in _ALSO_VALUES]))

    def rank(self) -> tuple[int, bool, int]:
        return self.known, self.names_titles(), -self.line

    def names_titles(self) -> bool:
        return self.known > 0 and "title" in self.columns()

    def columns(self) -> dict[str, int]:
        keys = self.keys
        found = {
            column: [keys.index(name) for name in names.split() if name in keys]
            for column, names in NAMES.items()
        }
        columns = {column: places[0] for column, places in found.items() if places}
        if self.is_coops():
            columns["project"] = keys.index("project")
        return columns

    def is_coops(self) -> bool:
        return set(self.keys) >= {key(column) for column in COLUMNS}


def read(lines: Iterator[str], reading: Reading) -> None:
    reading.format = "csv"
    csv.field_size_limit(2 * BODY_LIMIT + 1)
    lines = bounded(lines)
    top = list(islice(lines, HEADER_WITHIN))
    header = _header(top)
    for count, line in enumerate(top[: header.line - 1], 1):
        if key(line) not in ("", "sep"):
            reading.lose("a line above the column names", f"line {count}")
    # Saved with CRLF, a cell's line ends are the file's and not the text's own.
    ending = next((end for end in ("\r\n", "\r") if top[header.line - 1].endswith(end)), "\n")
    sheet = Sheet(header, reading)
    records = counted(_records(chain(top[header.line :], lines), header))
    sheet.check_limits([cells for _, cells in records])
    for line_number, cells in records:
        sheet.add(f"Line {line_number}", [unguarded(c.replace(ending, "\n")) for c in cells])


def _header(top: list[str]) -> Header:
    """The line and separator that give the most known names. Only a heading may stand above."""
    filled = [line.strip() for line in top if line.strip()]
    if filled[1:] and _JSON.match(filled[1]):
        raise Refused(f"The line {quoted(filled[0])} stands before the JSON. Remove it.")
    candidates = [header for separator in SEPARATORS for header in _candidates(top, separator)]
    best = max(candidates, key=Header.rank, default=None)
    if not (best and best.names_titles()):
        raise Refused(
            "It is not JSON, and it has no column named title, summary, task or name. Begin a "
            "CSV file with a row of column names."
        )
    return best


def _candidates(top: list[str], separator: str) -> Iterator[Header]:
    widest = 0
    for count, line in enumerate(top, 1):
        with suppress(csv.Error):
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            names = [cell.strip() for cell in cells]
            if (filled := len(list(filter(None, names)))) > widest or widest <= HEADING_CELLS:
                yield Header(count, separator, names)
            widest = max(widest, filled)


def _records(lines: Iterable[str], header: Header) -> Iterator[tuple[int, list[str]]]:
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


class Sheet:
    def __init__(self, header: Header, reading: Reading) -> None:
        self._names = header.names
        self._width = max(place for place, name in enumerate(header.names, 1) if name)
        self._columns = header.columns()
        self._others = sorted(set(range(self._width)) - set(self._columns.values()))
        self._is_coops = header.is_coops()
        self._reading = reading

    def check_limits(self, rows: list[list[str]]) -> None:
        def filled(places: list[int]) -> Iterator[str]:
            return (cell for row in rows for p in places for cell in row[p : p + 1] if cell.strip())

        comments = filled([place for place in self._others if key(self._names[place]) in COMMENTS])
        check_limit("comments", sum(1 for _ in comments))
        after = filled([self._columns["after"]] if "after" in self._columns else [])
        check_limit("dependencies", sum(len(_REFERENCE.findall(cell)) for cell in after))

    def add(self, where: str, cells: list[str]) -> None:
        if "".join(cells[self._width :]).strip():
            raise Refused(
                f"{where} has more cells than the {self._width} columns that have names. "
                "Put quotes around a cell that holds the separator, or name the column."
            )
        if self._width > 1 and [cell.strip() for cell in cells] == self._names:
            return self._reading.lose("a repeated row of column names", where.lower())
        cells += [""] * (self._width - len(cells))
        values = {column: cells[place] for column, place in self._columns.items()}
        draft = self._draft(Row(where, values))
        self._add_others(draft, cells)
        if self._is_coops:
            _keep_exactly(draft, values)
        return self._reading.add(draft, fold(draft.details.get("Project") or draft.more["scope"]))

    def _draft(self, row: Row) -> Draft:
        reading = self._reading
        draft = Draft(
            row,
            row.text("id"),
            title=" ".join(row.text("title").split()),
            body=row.text("body"),
            created_at=reading.moment(row, "created_at"),
            closed_at=reading.moment(row, "closed_at"),
            after=_REFERENCE.findall(row.text("after")),
            details={"Due": reading.day(row, "due")},
            more={"scope": row.text("scope"), "project": row.text("project")},
        )
        self._set_status(draft)
        reading.set_priority(draft, row.text("priority"))
        return draft

    def _set_status(self, draft: Draft) -> None:
        """A column such as Done holds a tick, or the day on which it was done."""
        row, tick = draft.row, draft.row.text("done")
        if tick.casefold() not in TICKED + UNTICKED:
            draft.closed_at = self._reading.moment(Row(row.where, {"done": tick}), "done")
        done = draft.closed_at or tick.casefold() in TICKED
        self._reading.set_status(draft, row.text("status") or ("done" if done else "open"))
        outcome = row.text("outcome")
        if words.STATUS.get(key(outcome)) not in ("done", "dropped"):
            draft.details["Outcome"] = outcome
        elif draft.status == "done":
            draft.status = words.STATUS[key(outcome)]

    def _add_others(self, draft: Draft, cells: list[str]) -> None:
        for place in self._others:
            name = self._names[place] or f"Column {place + 1}"
            if not (text := cells[place].strip()):
                continue
            if key(name) in COMMENTS:
                draft.thread.append(self._reading.comment("", text, None))
            else:
                name = name.capitalize()
                draft.details[name] = ", ".join(filter(None, [draft.details.get(name), text]))


def _keep_exactly(draft: Draft, values: dict[str, str]) -> None:
    """Coop's own CSV, whose text is as it was in the ledger and whose ids are todos' numbers."""
    draft.title, draft.body = values["title"], values["body"]
    draft.details.pop("Status", None)
    draft.more["number"] = draft.id if draft.id.isdecimal() else None
