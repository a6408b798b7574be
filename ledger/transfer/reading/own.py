"""Coop's own export. Todos, threads and order move; what was true of the old home stays there."""

import re
from collections import defaultdict
from collections.abc import Iterator

from ledger.transfer.reading.drafts import Draft, Reading
from ledger.transfer.reading.rows import Row
from ledger.transfer.shape import ENTRY, EXPORT_VERSION, check_limit
from ledger.wire.fields import normalise, quoted
from ledger.wire.refusals import Refused

LIMITED = {"todo": "todos", "entry": "comments", "dependency": "dependencies"}
CARRIED = (*LIMITED, "scope", "project", "provenance")


def recognises(opening: str) -> bool:
    return re.match(r'\s*\{\s*"(coop_export|exported_at|table)"', opening) is not None


def read(lines: Iterator[Row], reading: Reading) -> None:
    reading.format = "coop"
    tables = _tables(lines, reading)
    names = {(t, r.text("id")): r.text("name") for t in ("scope", "project") for r in tables[t]}
    drafts = [_draft(row, names, reading) for row in tables["todo"]]
    numbered = {draft.id: draft for draft in drafts}
    for row in tables["entry"]:
        _todo_of(row, numbered).thread.append(_entry(row))
    for row in tables["dependency"]:
        _todo_of(row, numbered).after.append(f"#{row.text('predecessor_id')}")
    for row in tables["provenance"]:  # so that its first source is still known in the new home
        _todo_of(row, numbered).more |= {"mark": row.text("mark"), "alias": row.text("alias")}
    for draft in drafts:
        reading.add(draft, unique_id=f"{draft.id} of {draft.birth}")


def _tables(lines: Iterator[Row], reading: Reading) -> dict[str, list[Row]]:
    tables: dict[str, list[Row]] = defaultdict(list)
    if not (version := next(lines).text("coop_export")):
        raise Refused("This export lacks its first line. Export it again.")
    if version != str(EXPORT_VERSION):
        raise Refused(f"This export is of version {quoted(version)}. Upgrade Coop to read it.")
    for line in lines:
        if line.has("end_of_export"):
            if extra := next(lines, None):
                raise extra.refusal("this follows the export's end. Import one export at a time.")
            return tables
        if not (table := line.text("table")):
            raise line.refusal("a line of an export names its table.")
        if table in CARRIED:
            tables[table].append(Row(line.where, line.take("row")))
            check_limit(LIMITED.get(table, "todos"), len(tables[table]))
        else:
            reading.lose(f"a row of the table {quoted(table)}, which only a backup restores")
    raise Refused("This export lacks its last line, so it was cut short. Export it again.")


def _draft(row: Row, names: dict[tuple[str, str], str], reading: Reading) -> Draft:
    number, status, outcome = row.text("id"), row.text("status"), row.text("outcome")
    draft = Draft(
        row,
        f"#{number}",
        title=row.take("title"),
        body=row.take("body") or "",
        created_at=reading.moment(row, "created_at"),
        closed_at=reading.moment(row, "closed_at"),
        more={"number": number, "revision": row.take("revision"), "source": row.take("source")},
    )
    if not isinstance(draft.body, str):
        raise row.refusal("body must be text.")
    for kind in ("scope", "project"):
        if (id := row.text(f"{kind}_id")) and (kind, id) not in names:
            raise row.refusal(f"its {kind}, {quoted(id)}, is not in the export.")
        draft.more[kind] = names.get((kind, id))
    reading.set_status(draft, outcome or status)
    reading.set_priority(draft, row.text("priority"))
    draft.details.clear()
    row.ignore("closed_by_id")
    return draft


def _todo_of(row: Row, numbered: dict[str, Draft]) -> Draft:
    if (number := f"#{row.text('todo_id')}") not in numbered:
        raise row.refusal(f"its todo, {quoted(number)}, is not in the export.")
    return numbered[number]


def _entry(row: Row) -> dict[str, object]:
    entry = {name: row.take(name) for name in ENTRY}
    try:
        normalise(ENTRY, entry, "an entry")
    except Refused as refusal:
        raise row.refusal(refusal.message) from None
    return entry
