"""Wake another of Coop's processes at once. A lost nudge only delays it until its next look."""

import contextlib
import os
import select
import socket
from pathlib import Path
from typing import Literal

from django.conf import settings

from fleet.host.sockets import short_address

Topic = Literal["events", "heartbeat", "tasks"]


def _folder(topic: Topic) -> Path:
    return Path(settings.COOP_HOME, "run", topic)


def nudge(topic: Topic) -> None:
    try:
        listeners = [entry.path for entry in os.scandir(_folder(topic))]
    except FileNotFoundError:
        return
    for path in listeners:
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
            sender.setblocking(False)
            try:
                with short_address(path) as address:
                    sender.sendto(b".", address)
            except ConnectionRefusedError:
                Path(path).unlink(missing_ok=True)  # its process was killed
            except OSError:
                pass  # it has just left, or has nudges enough waiting


class Listener:
    """Hears the nudges of one topic, from the moment that it is made."""

    def __init__(self, topic: Topic) -> None:
        folder = _folder(topic)
        folder.mkdir(parents=True, exist_ok=True)
        self._path = folder / os.urandom(4).hex()
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        with short_address(str(self._path)) as address:
            self._socket.bind(address)

    def fileno(self) -> int:
        return self._socket.fileno()

    def wait(self, seconds: float) -> bool:
        """Whether a nudge came within `seconds`. Any number of them count as one."""
        poll = select.poll()
        poll.register(self._socket, select.POLLIN)
        nudged = bool(poll.poll(seconds * 1000))
        with contextlib.suppress(BlockingIOError):
            while True:
                self._socket.recv(1)
        return nudged

    def close(self) -> None:
        self._path.unlink(missing_ok=True)
        self._socket.close()
