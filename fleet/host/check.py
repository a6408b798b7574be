"""Runs a project's check, detached, so that it outlasts the link and office.

Office writes `<path>.order` and waits for `<path>.result`. Removing the order calls it off.
"""

from __future__ import annotations

import contextlib
import fcntl
import functools
import json
import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from typing import Any

from fleet.host import processes
from fleet.host.confinement import Limits, confined
from fleet.host.durable import write_file

KEPT_BYTES = 64 * 1024
LOOK_SECONDS = 0.1
PR_SET_CHILD_SUBREAPER = 36


def main() -> None:
    """May be started any number of times. The command runs at most once."""
    path = sys.argv[1]
    with open(f"{path}.lock", "ab", buffering=0) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if os.path.exists(f"{path}.result") or not os.path.exists(f"{path}.order"):
            return
        if os.fstat(lock.fileno()).st_size:
            result: dict[str, Any] = {"trouble": "it was cut short, as by a restart of the host"}
        else:
            lock.write(b"started")
            os.fsync(lock.fileno())
            result = _carry_out(f"{path}.order")
        write_file(f"{path}.result", json.dumps(result).encode())


def _carry_out(order_path: str) -> dict[str, Any]:
    with open(order_path, "rb") as file:
        order = json.load(file)
    _adopt_orphans()
    argv, start = ["/bin/sh", "-c", order["command"]], functools.partial(_start, order["folder"])
    try:
        if not order.get("limits"):
            return _watch(start(argv, {}, []), order_path, order["seconds"])
        with confined(argv, Limits(*order["limits"]), start) as shell:
            return _watch(shell, order_path, order["seconds"])
    except OSError as error:
        return {"trouble": f"it could not start ({error})"}


def _watch(shell: subprocess.Popen[bytes], order_path: str, seconds: float) -> dict[str, Any]:
    output = _Output(shell)
    deadline = time.monotonic() + seconds
    while shell.poll() is None and time.monotonic() < deadline and os.path.exists(order_path):
        output.read()
    code = shell.poll()
    _end_everything(shell)
    output.drain()
    return {"code": code, "output": output.text()}


def _start(
    folder: str, argv: Sequence[str], variables: dict[str, str], descriptors: Sequence[int]
) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        argv,
        pass_fds=descriptors,
        cwd=folder,
        env={**os.environ, **variables, "COOP_WORKER": "1"},  # it is the worker's code that runs
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )


def _adopt_orphans() -> None:
    """A server that the check leaves behind then stays a child of this process."""
    if sys.platform == "linux":
        with contextlib.suppress(ImportError):  # a Python can be built without ctypes
            import ctypes

            ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _end_everything(shell: subprocess.Popen[bytes]) -> None:
    processes.end([list(child) for child in processes.children(os.getpid())])
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(shell.pid, signal.SIGKILL)


class _Output:
    """The end of what the check prints, however much that is."""

    def __init__(self, shell: subprocess.Popen[bytes]) -> None:
        assert shell.stdout
        self._open = [shell.stdout.fileno()]
        self._tail = b""

    def read(self) -> bool:
        ready, _, _ = select.select(self._open, [], [], LOOK_SECONDS)
        data = os.read(ready[0], KEPT_BYTES) if ready else b""
        if ready and not data:
            self._open = []
        self._tail = (self._tail + data)[-KEPT_BYTES:]
        return bool(data)

    def drain(self) -> None:
        """Not for ever: a process that got away may still be writing."""
        deadline = time.monotonic() + 1
        while self._open and self.read() and time.monotonic() < deadline:
            pass

    def text(self) -> str:
        return self._tail.decode(errors="replace")
