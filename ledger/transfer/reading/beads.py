"""Beads: .beads/issues.jsonl, or what `bd export` writes."""

import os
from collections.abc import Iterable

from ledger.transfer.reading.drafts import Draft, Reading
from ledger.transfer.reading.rows import Row, key
from ledger.wire.fields import quoted

BLOCKING = ("", "blocks", "conditionalblocks", "waitsfor")
SECTIONS = {"design": "Design", "acceptance_criteria": "Acceptance criteria", "notes": "Notes"}
BOOKKEEPING = (
    *("content_hash", "dependency_count", "dependent_count", "comment_count"),
    *("source_repo", "compaction_level", "original_size"),
)
# Enough of its fields for a row that does not say what it is.
PLAIN = (
    "id title description status priority created_at updated_at closed_at close_reason assignee "
    "labels dependencies comments design acceptance_criteria notes"
)


def files_in(folder: str) -> list[str]:
    paths = [os.path.join(folder, name) for name in ("issues.jsonl", ".beads/issues.jsonl")]
    return [path for path in paths if os.path.isfile(path)]


def recognises(row: Row) -> bool:
    if row.has("number", "url", "state", "body"):
        return False
    is_plain = row.has("id") and row.has("title") and row.has_only(PLAIN)
    return is_plain or row.has("_type", "_schema", "issue_type")


def read(rows: Iterable[Row], reading: Reading) -> None:
    reading.format = "beads"
    for row in rows:
        id, status = row.text("id"), row.text("status")
        if what := _not_an_issue(row, status):
            reading.lose(what, id or row.where)
            continue
        draft = _draft(row, id, reading)
        reading.set_status(draft, status, otherwise="held")
        priority = row.text("priority")
        reading.set_priority(draft, f"P{priority}" if priority in list("01234") else priority)
        _link(draft, reading)
        _add_thread(draft, reading)
        row.ignore(*BOOKKEEPING)
        reading.add(draft)


def _not_an_issue(row: Row, status: str) -> str:
    if key(kind := row.text("_type") or row.text("_schema")) not in ("", "issue"):
        return f"a row of the type {quoted(kind)}"
    if key(status) == "tombstone":
        return "a deleted issue"
    if row.flag("ephemeral") or row.flag("is_template"):
        return "an ephemeral issue or a template"
    return ""


def _draft(row: Row, id: str, reading: Reading) -> Draft:
    sections = [f"## {head}\n\n{text}" for n, head in SECTIONS.items() if (text := row.text(n))]
    kind = row.text("issue_type")
    return Draft(
        row,
        id,
        title=" ".join(row.text("title").split()),
        body="\n\n".join(filter(None, [row.text("description"), *sections])),
        created_at=reading.moment(row, "created_at"),
        closed_at=reading.moment(row, "closed_at"),
        updated_at=reading.moment(row, "updated_at"),
        details={
            "Type": "" if key(kind) == "task" else kind,
            "Labels": ", ".join(row.texts("labels")),
            "Author": row.text("created_by"),
            "Assignee": row.text("assignee"),
            "Started": reading.day(row, "started_at"),
            "Due": reading.day(row, "due_at"),
            "Deferred until": reading.day(row, "defer_until"),
            "Reference": row.text("external_ref"),
        },
    )


def _link(draft: Draft, reading: Reading) -> None:
    for link in draft.row.rows("dependencies"):
        other, kind = link.text("depends_on_id"), link.text("type")
        if not other:
            reading.lose("a dependency without depends_on_id", draft.id)
        elif key(kind) in BLOCKING:
            draft.after.append(other)
        elif key(kind) == "parentchild" and "Parent" not in draft.details:
            draft.details["Parent"] = other
        else:
            reading.lose(f"a link of the type {quoted(kind)}", f"{draft.id} to {other}")


def _add_thread(draft: Draft, reading: Reading) -> None:
    for row in draft.row.rows("comments"):
        at = reading.moment(row, "created_at")
        draft.thread.append(reading.comment(row.text("author"), row.text("text"), at))
    if draft.status != "open" and (reason := draft.row.text("close_reason")):
        at = draft.closed_at or draft.updated_at
        draft.thread.append(reading.comment("Beads", reason, at, "report"))
