"""Every write, and so every checkpoint, happens under one lock file.

SQLite before 3.51.3 can lose a commit when one connection writes while another checkpoints.
The lock also queues writers fairly, where SQLite's own busy handler sleeps and retries.
"""

import contextlib
import fcntl
import os
import threading
import time
from collections.abc import Callable
from typing import Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base, features

PATIENCE_SECONDS = 20
_threads_turn = threading.Lock()


class DatabaseFeatures(features.DatabaseFeatures):
    # A statement with RETURNING commits only once it is read, which would be outside the lock.
    can_return_columns_from_insert = property(lambda self: self.connection.in_atomic_block)  # type: ignore[assignment]


class DatabaseWrapper(base.DatabaseWrapper):
    features_class = DatabaseFeatures

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._lock_file: int | None = None
        self.execute_wrappers.append(self._guard)

    def _guard(self, execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        if self._lock_file is not None or sql.lstrip()[:6].upper() == "SELECT":
            return execute(sql, *rest)
        self._lock()
        try:
            return execute(sql, *rest)
        finally:
            if not self.connection.in_transaction:
                self._unlock()

    def _lock(self) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        if not _threads_turn.acquire(timeout=PATIENCE_SECONDS):
            raise OperationalError("database is locked")
        try:
            self._lock_file = os.open(f"{self.settings_dict['NAME']}.lock", os.O_CREAT, 0o600)
            while time.monotonic() < deadline:
                with contextlib.suppress(BlockingIOError):
                    return fcntl.flock(self._lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                time.sleep(0.0005)
            raise OperationalError("database is locked")
        except BaseException:
            if self._lock_file is None:
                _threads_turn.release()
            self._unlock()
            raise

    def _unlock(self) -> None:
        if self._lock_file is not None:
            os.close(self._lock_file)
            self._lock_file = None
            _threads_turn.release()

    def _commit(self) -> None:
        super()._commit()  # type: ignore[misc]
        self._unlock()

    def _rollback(self) -> None:
        try:
            super()._rollback()  # type: ignore[misc]
        finally:
            self._unlock()

    def _close(self) -> None:
        try:
            super()._close()  # type: ignore[misc]
        finally:
            self._unlock()
