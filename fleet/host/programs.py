"""The helper's primitives for running programs. Each gets a session of its own."""

from __future__ import annotations

import errno
import fcntl
import hashlib
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import IO, Any

from fleet.host.channel import in_background
from fleet.host.checkout import Unsafe, safe_environment
from fleet.host.environment import Environment


class Programs:
    def __init__(self, environment: Environment, scratch: str) -> None:
        self._environment = environment
        self._scratch = scratch
        self._caffeinate: subprocess.Popen[bytes] | None = None
        self._switching = threading.Lock()

    def run(
        self,
        argv: list[str],
        cwd: str | None,
        stdin: str,
        env: dict[str, str],
        seconds: float,
        inherited: tuple[int, ...] = (),
    ) -> tuple[int, str, str] | None:
        """None when the program overran its time."""
        # Files and not pipes: a daemon that inherits one holds nobody up, and outlives the helper.
        with self._file() as given, self._file() as out, self._file() as err:
            given.write(stdin.encode())
            given.seek(0)
            process = self._spawn(
                argv, cwd, env, stdin=given, stdout=out, stderr=err, pass_fds=inherited
            )
            if _finishes(process, seconds):
                return process.returncode, _text(out), _text(err)
        in_background(_stop, process)
        return None

    def run_git(
        self,
        argv: list[str],
        cwd: str,
        stdin: str,
        env: dict[str, str],
        seconds: float,
        alone: bool,
        sandbox: str,
    ) -> tuple[int, str, str] | None:
        with self._turn_in(cwd) if alone else nullcontext(()) as lock:
            variables = {**self._environment.variables, **env}
            try:
                safe = safe_environment(sandbox, cwd, variables, writes=alone) if sandbox else {}
            except Unsafe as cause:
                return 128, "", str(cause)
            return self.run(argv, cwd, stdin, {**env, **safe}, seconds, lock)

    @contextmanager
    def _turn_in(self, folder: str) -> Iterator[tuple[int, ...]]:
        """The program inherits the lock, and so keeps it if a cut link ends this helper."""
        name = hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]
        with open(os.path.join(self._scratch, f"git-{name}.lock"), "ab") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise OSError(errno.EAGAIN, "An earlier git of Coop's still runs", folder) from None
            try:
                yield (lock.fileno(),)
            finally:
                fcntl.flock(lock, fcntl.LOCK_UN)  # a credential cache may have inherited it too

    def start(self, argv: list[str], cwd: str | None) -> int:
        process = self._spawn(argv, cwd, {}, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        in_background(process.wait)
        return process.pid

    def keep_awake(self, wanted: bool) -> None:
        with self._switching:
            if self._caffeinate and not wanted:
                _stop(self._caffeinate)
                self._caffeinate = None
            elif wanted and not self._caffeinate and sys.platform == "darwin":
                argv = ["caffeinate", "-i", "-s", "-w", str(os.getpid())]
                self._caffeinate = self._spawn(argv, None, {})

    def _file(self) -> IO[bytes]:
        return tempfile.TemporaryFile(dir=self._scratch)

    def _spawn(
        self, argv: list[str], cwd: str | None, env: dict[str, str], **streams: Any
    ) -> subprocess.Popen[bytes]:
        variables = {**self._environment.variables, **env}
        return subprocess.Popen(argv, cwd=cwd, env=variables, start_new_session=True, **streams)


def _finishes(process: subprocess.Popen[bytes], seconds: float) -> bool:
    in_background(process.wait).join(seconds)  # wait(timeout) polls, and is up to 50 ms late
    return process.returncode is not None


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    if not _finishes(process, 3):
        process.kill()


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace")
