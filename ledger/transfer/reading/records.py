"""The one reader of records with named columns. A `Source` says what the names mean."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ledger.transfer.cells import COLUMNS
from ledger.transfer.reading import words
from ledger.transfer.reading.drafts import Draft, Reading
from ledger.transfer.reading.rows import Row, key
from ledger.transfer.reading.sources import Source
from ledger.transfer.shape import check_limit
from ledger.wire.fields import TITLE_LIMIT, Json, fold, quoted

TICKED = ("true", "yes", "y", "x", "1", "✓", "✔", "done")
UNTICKED = ("", "false", "no", "n", "0")
CLOSED = ("done", "dropped")
LINKS = ("after", "before")

_COOPS = {key(column) for column in COLUMNS}


class Record(NamedTuple):
    where: str
    names: tuple[str, ...]
    cells: Sequence[Any]


def record(where: str, fields: Json) -> Record:
    names = tuple(sorted(fields, key=key))
    return Record(where, names, [fields[name] for name in names])


class Layout:
    """Where each of a source's columns is among these names."""

    def __init__(self, source: Source, names: tuple[str, ...]) -> None:
        self.keys = keys = [key(name) for name in names]
        self.is_coops = _COOPS.issubset(keys)
        self.single: dict[str, int] = {"project": keys.index("project")} if self.is_coops else {}
        self.repeated: dict[str, list[int]] = {"comment": [], "after": [], "before": []}
        for column, called in source.columns.items():
            found = [name for name in called.split() if name in keys]
            if column in self.repeated:
                wanted = found[:1] if column in LINKS else found
                self.repeated[column] = [p for p, name in enumerate(keys) if name in wanted]
            elif found:
                self.single[column] = keys.index(found[0])
        used = {p for column, p in self.single.items() if column != "other_id"}
        used.update(*self.repeated.values())
        idle = source.bookkeeping.split()
        self.others = [p for p, name in enumerate(keys) if p not in used and name not in idle]


def read(source: Source, records: list[Record], reading: Reading) -> None:
    reading.format = source.format
    reader = _Reader(source, reading)
    reader.check_limits(records)
    for draft in reader.drafts(records):
        project = fold(draft.details.get("Project") or draft.more["scope"])
        unique = source.has_unique_ids and draft.id
        reading.add(draft, project, f"{source.format} {draft.id}" if unique else "")


class _Reader:
    def __init__(self, source: Source, reading: Reading) -> None:
        self._source = source
        self._reading = reading
        self._layout = functools.lru_cache(256)(functools.partial(Layout, source))
        self._section = ""
        self._parents: list[tuple[int, str]] = []

    def check_limits(self, records: list[Record]) -> None:
        check_limit("comments", sum(len(self._repeated(r, "comment")) for r in records))
        check_limit("dependencies", sum(len(self._links(r, "after")) for r in records))

    def drafts(self, records: Iterable[Record]) -> Iterator[Draft]:
        """Each is held back until the next, because a row of the kind `note` belongs to it."""
        last: Draft | None = None
        for record in records:
            places = self._layout(record.names).single.items()
            row = Row(record.where, {column: record.cells[place] for column, place in places})
            kind = key(row.text("kind")) or "task"
            if kind == "section":
                self._section, self._parents = row.text("title"), []
                if row.text("body"):
                    self._reading.lose("a section's description", self._section)
            elif kind == "note" and last:
                last.thread.append(self._note(row, record))
            elif kind != "task":
                self._reading.lose(f"a row of the type {quoted(kind)}", record.where)
            elif (status := self._word(row, "status")) == "template":
                self._reading.lose("the template of a recurring task", row.text("title"))
            else:
                if last:
                    yield last
                last = self._draft(row, record, status)
        if last:
            yield last

    def _word(self, row: Row, column: str) -> str:
        """In the usual words, unless the owner has said what it means."""
        word = row.text(column)
        if self._reading.is_told(word):
            return word
        return self._source.words.get(key(word.removesuffix(".0")) or word, word)

    def _repeated(self, record: Record, column: str) -> list[Any]:
        cells = (record.cells[place] for place in self._layout(record.names).repeated[column])
        items = (item for cell in cells for item in (cell if isinstance(cell, list) else [cell]))
        return [item for item in items if item and str(item).strip()]

    def _links(self, record: Record, column: str) -> list[str]:
        written = ",".join(map(str, self._repeated(record, column)))
        return [found.strip() for found in self._source.reference.findall(written)]

    def _draft(self, row: Row, record: Record, status: str) -> Draft:
        reading, layout = self._reading, self._layout(record.names)
        draft = Draft(
            row,
            row.text("id"),
            title=" ".join(row.text("title").split()),
            body=row.text("body"),
            created_at=reading.moment(row, "created_at"),
            closed_at=reading.moment(row, "closed_at"),
            updated_at=reading.moment(row, "updated_at"),
            thread=[self._comment(row.where, cell) for cell in self._repeated(record, "comment")],
            after=self._links(record, "after"),
            before=self._links(record, "before"),
            other_id=row.text("other_id"),
            details={"Due": reading.day(row, "due"), "Section": self._section},
            more={"scope": row.text("scope"), "project": row.text("project")},
        )
        if self._source.is_free and len(draft.title) > TITLE_LIMIT:
            draft.body = f"{draft.title}\n\n{draft.body}".strip()
            draft.title = f"{draft.title[: TITLE_LIMIT - 1]}…"
        self._set_status(draft, status)
        self._set_outcome(draft)
        reading.set_priority(draft, self._word(row, "priority"))
        self._set_parent(draft)
        self._add_others(draft, record)
        if layout.is_coops:
            _keep_exactly(draft, record, layout)
        return draft

    def _is_ticked(self, draft: Draft, column: str) -> bool:
        """A column such as Done holds a tick, or the day on which it was done."""
        tick = draft.row.text(column)
        if tick.casefold() in TICKED + UNTICKED:
            return tick.casefold() in TICKED
        draft.closed_at = self._reading.moment(Row(draft.row.where, {column: tick}), column)
        return draft.closed_at is not None

    def _set_status(self, draft: Draft, word: str) -> None:
        """A tool's own record of completion outranks the name that someone gave a status."""
        reading, is_free = self._reading, self._source.is_free
        ticked = [column for column in CLOSED if self._is_ticked(draft, column)]
        meaning, category = reading.status_meant(word), draft.row.text("category")
        truth = category and not reading.is_told(word) and reading.status_meant(category)
        outranking = ""
        if is_free and ticked and meaning not in CLOSED:
            outranking = ticked[0]
        elif truth and (not meaning or (meaning in CLOSED) != (truth in CLOSED)):
            outranking = category
        usual = word or ("done" if ticked or draft.closed_at else "open")
        reading.set_status(draft, outranking or usual, otherwise="held" if is_free else None)
        if outranking:
            draft.details["Status"] = word

    def _set_outcome(self, draft: Draft) -> None:
        outcome = draft.row.text("outcome")
        if words.STATUS.get(key(outcome)) not in CLOSED:
            draft.details["Outcome"] = outcome
        elif draft.status == "done":
            draft.status = words.STATUS[key(outcome)]

    def _set_parent(self, draft: Draft) -> None:
        indent = draft.row.number("indent")
        while self._parents and self._parents[-1][0] >= indent:
            self._parents.pop()
        if self._parents:
            draft.details["Parent"] = self._parents[-1][1]
        self._parents.append((indent, draft.title))

    def _add_others(self, draft: Draft, record: Record) -> None:
        layout = self._layout(record.names)
        for place in layout.others:
            if not (cell := record.cells[place]):
                continue
            name, known_as = record.names[place] or f"Column {place + 1}", layout.keys[place]
            row = Row(record.where, {name: cell})
            if what := self._source.counts.get(known_as):
                what = f"{what}, which the file only counts"
                self._reading.lose(what, draft.title, row.number(name))
                continue
            is_day = known_as in self._source.days.split()
            texts = [self._reading.day(row, name)] if is_day else row.texts(name)
            name = name.capitalize()
            draft.details[name] = ", ".join(filter(None, [draft.details.get(name), *texts]))

    def _comment(self, where: str, cell: Any) -> Json:
        if isinstance(cell, str):
            signed = self._source.signed and self._source.signed.fullmatch(cell.strip())
            cell = signed.groupdict() if signed else {"description": cell}
        row = Row(f"{where}, a comment", cell)
        at = self._reading.moment(row, "entry")
        return self._reading.comment(row.text("author"), row.text("description"), at)

    def _note(self, row: Row, record: Record) -> Json:
        author = Row(record.where, dict(zip(record.names, record.cells, strict=True))).text(
            "author"
        )
        return self._reading.comment(author, row.text("title"), self._reading.moment(row, "due"))


def _keep_exactly(draft: Draft, record: Record, layout: Layout) -> None:
    """Coop's own CSV, whose text is as it was in the ledger and whose ids are todos' numbers."""
    draft.title, draft.body = (record.cells[layout.single[name]] for name in ("title", "body"))
    draft.details.pop("Status", None)
    draft.more["number"] = draft.id if draft.id.isdecimal() else None
