"""Mending what the ordinary commands cannot."""

from django.db import connection, transaction

from control.operations.declaration import Command, Read
from ledger.commands import redaction
from ledger.commands.core import Origin, Provisional
from ledger.commands.discharge import discharge
from ledger.queries.lookups import todo_numbered
from ledger.queries.shapes import todo_json
from ledger.wire import terms
from ledger.wire.fields import Json, choice, number, text

SECRET_LIMIT = 10_000
OUT_OF_REACH = (
    "backups and exports made before now, Coop's own daily backups among them",
    "the transcripts of chats that were shown it",
    "messages already sent to Telegram or another service",
)
OUT_OF_REACH_ON_POSTGRES = ("PostgreSQL's write-ahead log, archives and replicas",)


def out_of_reach() -> list[str]:
    return [*OUT_OF_REACH, *(OUT_OF_REACH_ON_POSTGRES if connection.vendor != "sqlite" else ())]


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


def discharge_obligation(origin: Origin, obligation_id: int, todo: str, reason: str) -> Json:
    todo_id = discharge(origin, obligation_id, reason, "" if todo == "open" else todo)
    return {"todo": todo_json(todo_numbered(todo_id))}


COMMANDS = {
    "redact": Command(
        "Remove a pasted secret from every place in the ledger. This cannot be undone.",
        {"secret": text("The secret, exactly as it was pasted.", SECRET_LIMIT).needed()},
        redact,
    ),
    "discharge": Command(
        "Waive the result that a worker owes. Its binding ends, and it is told.",
        {
            "obligation_id": number("The obligation's number, which is not the todo's.").needed(),
            "todo": choice("What becomes of the todo.", ["open", "completed", "dropped"]).optional(
                "open"
            ),
            "reason": terms.REASON.needed(),
        },
        discharge_obligation,
    ),
}
READS: dict[str, Read] = {}
