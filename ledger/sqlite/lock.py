"""One writer at a time, among threads and processes. The system frees a dead holder's lock."""

import contextlib
import fcntl
import os
import threading
import time

from django.db import OperationalError

PATIENCE_SECONDS = 20

# Threads queue here, so that only one in each process polls the file.
_turns: dict[str, threading.Lock] = {}


class WriteLock:
    def __init__(self) -> None:
        self._held: contextlib.ExitStack | None = None

    @property
    def is_held(self) -> bool:
        return self._held is not None

    def acquire(self, path: str) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        turn = _turns.setdefault(path, threading.Lock())
        with contextlib.ExitStack() as held:
            if not turn.acquire(timeout=PATIENCE_SECONDS):
                raise OperationalError("database is locked")
            held.callback(turn.release)
            file = os.open(path, os.O_CREAT | os.O_RDWR, 0o600)
            held.callback(os.close, file)
            _lock_file(file, deadline)
            self._held = held.pop_all()

    def release(self) -> None:
        held, self._held = self._held, None
        if held:
            held.close()


def _lock_file(file: int, deadline: float) -> None:
    # A blocking flock has no time limit.
    while time.monotonic() < deadline:
        with contextlib.suppress(BlockingIOError):
            return fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        time.sleep(0.0005)
    raise OperationalError("database is locked")
