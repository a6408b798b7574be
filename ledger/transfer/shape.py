"""A todo on its way in, whichever tool it comes from, and how much one import may hold."""

import hashlib
import json
from datetime import UTC, datetime
from typing import Any

from ledger.wire import terms
from ledger.wire.fields import (
    UNSTORABLE,
    Field,
    Json,
    Shape,
    choice,
    line,
    nested,
    number,
    quoted,
)
from ledger.wire.refusals import Refused, TooLarge

EXPORT_VERSION = 1

# An import is one transaction, and these keep it well inside other writers' patience.
LIMITS = {
    "todos": 100_000,
    "comments": 300_000,
    "dependencies": 300_000,
    "scopes and projects": 1_000,
    "bytes of text": 128 * 2**20,
}
# Leaves numbers for the todos that come later.
LARGEST_NUMBER = 10**9
YEARS = range(1900, 9000)
MARK_LENGTH = 20

_encode = json.JSONEncoder(default=str).encode


def check_limit(what: str, count: int) -> None:
    if count > LIMITS[what]:
        raise TooLarge(f"One import may hold {LIMITS[what]:,} {what}. Split it into several.")


def hashed(*values: object) -> str:
    return hashlib.sha256(_encode(values).encode()).hexdigest()[:MARK_LENGTH]


def _moment(name: str, value: Any) -> datetime:
    try:
        moment = datetime.fromisoformat(value)
        if moment.tzinfo and moment.year in YEARS:
            return moment.astimezone(UTC)
    except (TypeError, ValueError):
        pass
    raise Refused(f"{name} must be an ISO 8601 time with an offset, not {quoted(value)}.")


def _source(name: str, value: Any) -> Json:
    if not isinstance(value, dict) or not all(
        isinstance(v, str | int | None) for v in value.values()
    ):
        raise Refused(f"{name} must be an object of texts, not {quoted(value)}.")
    if UNSTORABLE.search("".join(map(str, [*value, *value.values()]))):
        raise Refused(f"{name} holds a character that is not text.")
    return value


def _list(item: Field) -> Field:
    def parse(name: str, values: Any) -> list[Any]:
        if not isinstance(values, list):
            raise Refused(f"{name} must be a list, not {quoted(values)}.")
        return [item.parse(name, value) for value in values]

    return Field(item.help, {"type": "array", "items": item.schema}, parse, default=())


_MOMENT = Field("A time with an offset.", {"type": "string"}, _moment)
_SOURCE = Field("The door and message that it first came through.", {"type": "object"}, _source)
_REVISION = number("The todo's revision.", 1, LARGEST_NUMBER).optional(1)

ENTRY: Shape = {
    "type": choice("Its kind.", ["reply", "note", "question", "report"]).optional("note"),
    "author": line("Who wrote it.").optional("unknown"),
    "body": terms.BODY.optional(""),
    "created_at": _MOMENT,
    "delivered_at": _MOMENT,
    "revision": _REVISION,
    "source": _SOURCE,
}
TODO: Shape = {
    "id": line("What its source calls it."),
    "number": number("Its number in the Coop that it comes from.", 1, LARGEST_NUMBER),
    "title": terms.TITLE.needed(),
    "body": terms.BODY.optional(""),
    "scope": terms.SCOPE.optional(terms.DEFAULT_SCOPE),
    "project": terms.PROJECT,
    "priority": terms.PRIORITY.optional("normal"),
    "outcome": choice("Absent while it is open.", ["completed", "dropped"]).optional(""),
    "created_at": _MOMENT,
    "closed_at": _MOMENT,
    "revision": _REVISION,
    "source": _SOURCE,
    "thread": _list(nested("Its comments, oldest first.", ENTRY)),
    "after": _list(number("Its predecessors' places in this import, from 0.", 0)),
    "mark": line("What a later import knows it by.", MARK_LENGTH).needed(),
    "alias": line("What it is known by if its mark has changed.", MARK_LENGTH).optional(""),
    "digest": line("Changes whenever its source does.", MARK_LENGTH).optional(""),
}
