"""Bringing a SQLite ledger into PostgreSQL."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from django.db import connection

from coopsite import home
from coopsite.databases import LEDGER_FILE
from coopsite.storage import backups, files, rows, schema
from ledger.models import Todo
from ledger.wire.refusals import Conflict, Refused


def move() -> tuple[int, Path]:
    """Gives the number of todos, and where the SQLite ledger is kept."""
    if connection.vendor != "postgresql":
        raise Refused(f"Set database_url in {home.folder() / 'config.toml'} first.")
    with home.held() as folder:
        if not (ledger := folder / LEDGER_FILE).exists():
            raise Refused(f"There is no {ledger} to move.")
        if _has_todos():
            raise Conflict(
                "The PostgreSQL database has todos already. Name an empty one in database_url, "
                f"or replace them with `coop restore {ledger}`."
            )
        with backups.draft_of(kept := backups.new_path("before-move")) as draft:
            files.copy(ledger, draft)
        with filled_from_draft() as draft:
            files.copy(kept, draft)
            with files.opened(draft):
                schema.migrate()
        ledger.unlink()
        files.remove_companions(ledger)
        return Todo.objects.count(), kept


@contextlib.contextmanager
def filled_from_draft() -> Iterator[Path]:
    """An empty file. The ledger that the block leaves in it replaces the one in PostgreSQL."""
    with files.scratch() as draft:
        yield draft
        schema.migrate()
        with files.beside(draft):
            rows.copy_from(files.OTHER)


def refuse_to_strand_sqlite() -> None:
    """Starting afresh beside a ledger in use would lose track of its workers."""
    ledger = home.folder() / LEDGER_FILE
    if connection.vendor == "postgresql" and ledger.exists() and not _has_todos():
        with files.copy_opened(ledger):
            stranded = _has_todos()
        if stranded:
            raise Conflict(
                f"database_url names an empty database, and your todos are in {ledger}. Run "
                "`coop move-to-postgres`, or move that file away to start afresh."
            )


def _has_todos() -> bool:
    return schema.holds_a_ledger() and Todo.objects.exists()
