"""Unix sockets under folders of any depth."""

from __future__ import annotations

import json
import os
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from fleet.host.layout import fits_an_address


@contextmanager
def short_address(path: str) -> Iterator[str]:
    """An address for `path` that is short enough to bind or connect to, valid inside the block."""
    if fits_an_address(path):
        yield path
        return
    folder, name = os.path.split(os.path.realpath(path))
    with tempfile.TemporaryDirectory(prefix="coop-", dir="/tmp") as nearby:
        os.symlink(folder, os.path.join(nearby, "d"))
        yield os.path.join(nearby, "d", name)


def connect(path: str, seconds: float | None) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    try:
        with short_address(path) as address:
            connection.settimeout(seconds)
            connection.connect(address)
    except OSError:
        connection.close()
        raise
    return connection


def is_served(path: str) -> bool:
    try:
        connect(path, 1).close()
    except (FileNotFoundError, ConnectionRefusedError):
        return False
    return True


def listen(path: str) -> socket.socket:
    """Listen at `path`, taking it over in one step from whoever had it."""
    folder = os.path.dirname(path)
    os.makedirs(folder, 0o700, exist_ok=True)
    draft = os.path.join(folder, f".{os.urandom(4).hex()}")
    listener = socket.socket(socket.AF_UNIX)
    with short_address(draft) as address:
        listener.bind(address)
    os.chmod(draft, 0o600)
    listener.listen(socket.SOMAXCONN)
    os.replace(draft, path)
    return listener


def hang_up(connection: socket.socket) -> None:
    """Close, and wake any thread that is blocked on the connection."""
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
    connection.close()


def send_message(connection: socket.socket, message: object) -> None:
    connection.sendall(json.dumps(message).encode() + b"\n")


def receive_message(connection: socket.socket) -> Any:
    """The one line of JSON that the peer sends before it waits for us."""
    with connection.makefile("rb") as lines:
        line = lines.readline()
    if not line.endswith(b"\n"):
        raise ConnectionResetError("The connection closed before a whole message came")
    return json.loads(line)
