"""Mending what the ordinary commands cannot."""

from django.db import connection, transaction

from control.operations.binding import handles
from ledger.commands import redaction
from ledger.commands.core import Origin, Provisional
from ledger.commands.discharge import discharge
from ledger.queries import answers
from ledger.queries.lookups import todo_numbered
from ledger.queries.shapes import todo_json
from ledger.wire.fields import Json

OUT_OF_REACH = (
    "backups and exports made before now, Coop's own daily backups among them",
    "the transcripts of chats that were shown it",
    "messages already sent to Telegram or another service",
)
OUT_OF_REACH_ON_POSTGRES = ("PostgreSQL's write-ahead log, archives and replicas",)


def out_of_reach() -> list[str]:
    return [*OUT_OF_REACH, *(OUT_OF_REACH_ON_POSTGRES if connection.vendor != "sqlite" else ())]


@handles("redact")
def redact(origin: Origin, secret: str) -> Json:
    """Provisional, because a stored answer keeps a hash of its request."""
    answer = Provisional(rows=redaction.redact(origin, secret), out_of_reach=out_of_reach())

    def wipe() -> None:
        answer["wiped"] = redaction.wipe_old_copies()
        answer["message"] = _summary(answer["rows"], answer["wiped"])

    transaction.on_commit(wipe)
    return answer


def _summary(rows: dict[str, int], wiped: bool) -> str:
    tables = ", ".join(f"{table} {count}" for table, count in rows.items())
    removed = f"Removed from these rows: {tables}." if rows else "No row holds that text."
    if wiped:
        return f"{removed} The database's files are rebuilt without old copies."
    return f"{removed} The disk is full or busy, so its files may keep old copies: redact again."


@handles("discharge")
def discharge_obligation(
    origin: Origin, obligation_id: int, todo: str, reason: str
) -> answers.OneTodo:
    todo_id = discharge(origin, obligation_id, reason, "" if todo == "open" else todo)
    return {"todo": todo_json(todo_numbered(todo_id))}
