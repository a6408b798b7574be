"""Every write, and so every checkpoint, happens under one lock file.

SQLite before 3.51.3 can lose a commit when one connection writes while another checkpoints.
"""

import functools
import os
import sqlite3
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any

from django.db.backends.sqlite3 import base, operations

from ledger.sqlite.lock import WriteLock

# A longer statement is a bulk one, which is seldom seen twice.
LONGEST_KEPT = 8000


@functools.lru_cache(256)
def _with_question_marks(query: str) -> str:
    return base.SQLiteCursorWrapper.convert_query(None, query)  # type: ignore


class Cursor(base.SQLiteCursorWrapper):
    _rows: Iterator[Any] | None = None

    def convert_query(self, query: str, *, param_names: Any = None) -> str:
        """Django's own takes as long as a small query does."""
        if param_names is None and len(query) <= LONGEST_KEPT:
            return _with_question_marks(query)
        return super().convert_query(query, param_names=param_names)

    def execute(self, *arguments: Any) -> Any:
        self._rows = None
        return super().execute(*arguments)

    def finish(self) -> None:
        """A statement with RETURNING commits only once all its rows have been read."""
        self._rows = iter(super().fetchall())

    def __next__(self) -> Any:
        return next(self._rows) if self._rows else super().__next__()

    def fetchone(self) -> Any:
        return next(self._rows, None) if self._rows else super().fetchone()

    def fetchmany(self, size: int | None = 1) -> list[Any]:
        return list(islice(self._rows, size)) if self._rows else super().fetchmany(size)

    def fetchall(self) -> list[Any]:
        return list(self._rows) if self._rows else super().fetchall()


class Operations(operations.DatabaseOperations):
    def convert_datetimefield_value(self, value: Any, *rest: Any) -> Any:
        """Every stored time is in UTC. Django's own asks the settings for each value."""
        if type(value) is datetime and not value.tzinfo:
            return datetime.combine(value, value.time(), UTC)  # quicker than `replace`
        return value and super().convert_datetimefield_value(value, *rest)


class DatabaseWrapper(base.DatabaseWrapper):
    ops_class = Operations

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._lock = WriteLock()
        self.execute_wrappers.append(self._guard)

    def get_new_connection(self, conn_params: dict[str, Any]) -> sqlite3.Connection:
        # SQLite gives its WAL the mode of the database. Only a missing file may be opened here:
        # closing any descriptor of it would drop the locks of this process's other connections.
        if not os.path.exists(name := self.settings_dict["NAME"]) and Path(name).parent.is_dir():
            Path(name).touch(0o600)
        return super().get_new_connection(conn_params)  # type: ignore[no-any-return]

    def create_cursor(self, name: str | None = None) -> Any:
        return self.connection.cursor(factory=Cursor)

    def _guard(self, execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        if self._lock.is_held or sql.lstrip()[:6].upper() == "SELECT":
            return execute(sql, *rest)
        self._lock.acquire(f"{self.settings_dict['NAME']}.lock")
        try:
            cursor = execute(sql, *rest)
            with self.wrap_database_errors:
                cursor.finish()
            return cursor
        finally:
            if not self.connection.in_transaction:
                self._lock.release()

    def _commit(self) -> None:
        super()._commit()  # type: ignore[misc]
        self._lock.release()  # after a failed commit, the rollback does this

    def _rollback(self) -> None:
        try:
            super()._rollback()  # type: ignore[misc]
        finally:
            self._lock.release()

    def _close(self) -> None:
        try:
            super()._close()  # type: ignore[misc]
        finally:
            self._lock.release()
