"""Mending what the ordinary commands cannot."""

from django.db import connection, transaction

from control.operations.binding import handles
from ledger.commands import redaction
from ledger.commands.core import Origin, Provisional
from ledger.commands.overrides import discharge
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
REBUILT = "The database's files are rebuilt without old copies."
NOT_REBUILT = "The disk is full or busy, so its files may keep old copies: redact again."


def out_of_reach() -> list[str]:
    return [*OUT_OF_REACH, *(OUT_OF_REACH_ON_POSTGRES if connection.vendor != "sqlite" else ())]


@handles("redact")
def redact(origin: Origin, secret: str, dry_run: bool) -> Json:
    """Provisional, because a stored answer keeps a hash of its request."""
    found = redaction.preview(secret) if dry_run else redaction.redact(origin, secret)
    answer = Provisional(found._asdict(), out_of_reach=out_of_reach())

    def wipe() -> None:
        answer["wiped"] = redaction.wipe_old_copies()
        files = REBUILT if answer["wiped"] else NOT_REBUILT
        answer["message"] = f"{_summary('Removed', found)} {files}"

    if dry_run:
        answer.update(wiped=False, message=_summary("It would be removed", found))
    else:
        transaction.on_commit(wipe)
    return answer


def _summary(removed: str, found: redaction.Findings) -> str:
    rows, left = (", ".join(f"{name} {count}" for name, count in each.items()) for each in found)
    sentences = [
        rows and f"{removed} from these rows: {rows}.",
        left and f"It stays in these, which Coop works by, until you change them: {left}.",
    ]
    return " ".join(filter(None, sentences)) or "No row holds that text."


@handles("discharge")
def discharge_obligation(
    origin: Origin, obligation_id: int, todo: str, reason: str
) -> answers.OneTodo:
    todo_id = discharge(origin, obligation_id, reason, "" if todo == "open" else todo)
    return {"todo": todo_json(todo_numbered(todo_id))}
