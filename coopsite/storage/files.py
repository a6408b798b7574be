"""Ledgers in SQLite files other than the live one."""

import contextlib
import sqlite3
import tempfile
from collections.abc import Iterator
from pathlib import Path

from django.db import DEFAULT_DB_ALIAS, DatabaseError, connections
from django.db.utils import ConnectionHandler

from coopsite import databases, home

# The alias of the second database, while two are open.
OTHER = "other"
COMPANIONS = ("-wal", "-shm")


@contextlib.contextmanager
def beside(path: Path) -> Iterator[None]:
    """Open a file as this thread's OTHER database."""
    file = ConnectionHandler({DEFAULT_DB_ALIAS: databases.sqlite(path)})[DEFAULT_DB_ALIAS]
    connections[OTHER], file.alias = file, OTHER
    try:
        yield
    finally:
        del connections[OTHER]
        file.close()
        Path(f"{path}.lock").unlink(missing_ok=True)


@contextlib.contextmanager
def opened(path: Path) -> Iterator[None]:
    """Make a file the default database, on which commands and migrations act, and the live
    ledger the OTHER one."""
    with beside(path):
        _swap()
        try:
            yield
        finally:
            _swap()


def _swap() -> None:
    default, other = connections[DEFAULT_DB_ALIAS], connections[OTHER]
    connections[DEFAULT_DB_ALIAS], other.alias = other, DEFAULT_DB_ALIAS
    connections[OTHER], default.alias = default, OTHER


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=home.folder()) as folder:
        (path := Path(folder, databases.LEDGER_FILE)).touch(0o600)
        yield path


@contextlib.contextmanager
def copy_opened(path: Path) -> Iterator[None]:
    """As `opened`, for a file that must stay as it is."""
    with scratch() as draft:
        copy(path, draft)
        with opened(draft):
            yield


def copy(source: Path, target: Path) -> None:
    """One moment of a database, which others may be writing, as one checked file."""
    try:
        with _connected(source, "ro") as reader, _connected(target, "rw") as writer:
            reader.backup(writer)
    except sqlite3.Error as error:
        raise DatabaseError(error) from error
    seal(target)


def seal(path: Path) -> None:
    """Check a file, and have it read from now on without a WAL beside it."""
    try:
        with _connected(path, "rw") as database:
            database.execute("PRAGMA journal_mode=DELETE")
            (verdict,) = database.execute("PRAGMA integrity_check(1)").fetchone()
    except sqlite3.Error as error:
        raise DatabaseError(error) from error
    if verdict != "ok":
        raise DatabaseError(f"the database is damaged ({' '.join(verdict.split())})")


def _connected(path: Path, mode: str) -> contextlib.closing[sqlite3.Connection]:
    uri = f"{path.absolute().as_uri()}?mode={mode}"
    return contextlib.closing(sqlite3.connect(uri, uri=True, timeout=20))


def remove_companions(path: Path) -> None:
    for suffix in COMPANIONS:
        Path(f"{path}{suffix}").unlink(missing_ok=True)
