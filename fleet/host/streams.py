"""The helper's primitives for Unix sockets on the host."""

from __future__ import annotations

import itertools
import os
import socket

from fleet.host import sockets
from fleet.host.channel import pack, unpack

CONNECT_SECONDS = 10


def _connect(path: str) -> socket.socket:
    return sockets.connect(os.path.realpath(path), CONNECT_SECONDS)


def send(path: str, data: str) -> None:
    with _connect(path) as connection:
        connection.sendall(unpack(data))


class Streams:
    """Connections that office reads and writes by calls, so neither side can flood the link."""

    def __init__(self) -> None:
        self._numbers = itertools.count(1)
        self._open: dict[int, socket.socket] = {}

    def open(self, path: str) -> int:
        return self.add(_connect(path))

    def add(self, connection: socket.socket) -> int:
        number = next(self._numbers)
        connection.settimeout(None)
        self._open[number] = connection
        return number

    def read(self, stream: int) -> str:
        return pack(self._open[stream].recv(1 << 18))

    def write(self, stream: int, data: str) -> None:
        self._open[stream].sendall(unpack(data))

    def close(self, stream: int) -> None:
        sockets.hang_up(self._open.pop(stream))
