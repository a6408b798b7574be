"""Making COOP_HOME, and holding it for one server or one restore at a time."""

import contextlib
import fcntl
import json
import os
import secrets
import stat
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from control.client.home import SERVER_FILE, TOKEN_FILES, coop_home
from coopsite import config
from fleet.host.durable import write_file
from ledger.wire.refusals import Conflict, Refused

SECRET_FILES = (*TOKEN_FILES.values(), "secret.key")
LOCK_PATIENCE_SECONDS = 10


def folder() -> Path:
    return Path(coop_home())


@contextlib.contextmanager
def held() -> Iterator[Path]:
    """The home, furnished on first use. Forked processes hold it too, until the last has gone."""
    home = _private_folder()
    lock = os.open(home / "server.lock", os.O_CREAT | os.O_RDWR, 0o600)
    try:
        _wait_for(lock)
        (home / SERVER_FILE).unlink(missing_ok=True)
        _furnish(home)
        yield home
    finally:
        os.close(lock)


def _private_folder() -> Path:
    home = folder()
    if home.exists() and not home.is_dir():
        raise Refused(f"{home} is not a folder. Set COOP_HOME to a folder of Coop's own.")
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    if home.stat().st_mode & stat.S_ISVTX or home.stat().st_uid != os.getuid():
        raise Refused(f"{home} is not yours alone. Set COOP_HOME to a folder of Coop's own.")
    home.chmod(0o700)
    return home


def _wait_for(lock: int) -> None:
    # The parts of a server that was killed need a moment to notice.
    deadline = time.monotonic() + LOCK_PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with contextlib.suppress(BlockingIOError):
            return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        time.sleep(0.05)
        if server := running_server():
            raise Conflict(
                f"Coop is already running on {folder()}, at {server['url']} "
                f"(process {server['pid']}). Stop it first."
            )
    raise Conflict(f"Another Coop is starting, stopping or restoring in {folder()}. Try again.")


def running_server() -> dict[str, Any] | None:
    """What the server has published, if it still lives."""
    try:
        file = (folder() / SERVER_FILE).open()
    except FileNotFoundError:
        return None
    with file:
        try:
            fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            return dict(json.load(file))
    return None


@contextlib.contextmanager
def published(server: dict[str, Any]) -> Iterator[None]:
    """Tell clients where the server is. The lock, which no child inherits, says that it lives."""
    path = folder() / SERVER_FILE
    write_file(path, json.dumps(server).encode())
    with path.open("r+") as file:
        fcntl.lockf(file, fcntl.LOCK_EX)
        try:
            yield
        finally:
            path.unlink(missing_ok=True)


def _furnish(home: Path) -> None:
    if not (home / "config.toml").exists():
        write_file(home / "config.toml", config.template().encode())
    for path in (home / name for name in SECRET_FILES):
        if not path.exists() or not path.read_text().strip():
            write_file(path, secrets.token_urlsafe(40).encode())
    for name in ("config.toml", *SECRET_FILES):
        if (home / name).stat().st_mode & 0o077:
            (home / name).chmod(0o600)
