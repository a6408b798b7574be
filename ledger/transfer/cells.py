"""Coop's CSV, in which no cell is a formula."""

import re

COLUMNS = (
    "id",
    "title",
    "status",
    "outcome",
    "priority",
    "scope",
    "project",
    "created_at",
    "closed_at",
    "after",
    "body",
)

# Text that already looks guarded is guarded again, so that exactly one mark comes off.
_FORMULA = re.compile(r"'*(?:\s*[-=+@－＝＋＠]|[\t\r\n])")


def guarded(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
