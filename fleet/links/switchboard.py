"""The hub's socket, where other processes' calls come in, one to a connection."""

import contextlib
import os
import socket
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fleet.host import sockets
from fleet.host.channel import describe, in_background
from fleet.host.durable import remove_file
from fleet.host.layout import Layout
from fleet.links.connection import Connection
from fleet.links.shapes import HostAway, LinkError

FIRST_ATTEMPT_SECONDS = 45
VISIT_SECONDS = 300


class Switchboard:
    def __init__(
        self,
        home: Path,
        connection_to: Callable[[str, bool], Connection],
        visit: Callable[[str], Connection],
    ) -> None:
        self._path = Layout(str(home)).hub_socket
        self._connection_to = connection_to
        self._visit = visit
        self._visits: dict[str, Connection] = {}
        self._closed = threading.Event()
        self._listener = sockets.listen(self._path)
        in_background(self._accept)

    def close(self) -> None:
        self._closed.set()
        sockets.is_served(self._path)  # wakes `accept`, which closing does not do everywhere
        remove_file(self._path)
        for connection in list(self._visits.values()):
            connection.close()

    def _accept(self) -> None:
        with self._listener:
            while not self._closed.is_set():
                try:
                    in_background(self._serve, self._listener.accept()[0])
                except OSError:
                    self._closed.wait(0.1)  # out of descriptors, for now

    def _serve(self, caller: socket.socket) -> None:
        with caller, contextlib.suppress(OSError):
            request = sockets.receive_message(caller)
            try:
                self._answer(caller, **request)
            except (LinkError, OSError) as error:
                sockets.send_message(caller, {"error": describe(error)})

    def _answer(
        self, caller: socket.socket, route: dict[str, str], name: str, args: Any, seconds: float
    ) -> None:
        if name == "visit":
            self._host_visit(caller, args["target"])
        elif name == "facts":
            sockets.send_message(caller, {"value": self._find(route, patient=True).facts})
        elif name == "connect":
            self._carry(caller, self._find(route), **args)
        else:
            sockets.send_message(caller, {"value": self._find(route).call(name, args, seconds)})

    def _find(self, route: dict[str, str], patient: bool = False) -> Connection:
        if "host" in route:
            return self._connection_to(route["host"], patient)
        if connection := self._visits.get(route["visit"]):
            return connection
        raise HostAway("The short-lived link to the host has ended. Try again.")

    def _host_visit(self, caller: socket.socket, target: str) -> None:
        """The visit lasts until the caller hangs up."""
        key = os.urandom(8).hex()
        with contextlib.closing(self._visit(target)) as connection, contextlib.suppress(OSError):
            self._visits[key] = connection
            sockets.send_message(caller, {"value": key})
            caller.settimeout(VISIT_SECONDS)
            caller.recv(1)
        del self._visits[key]

    def _carry(self, caller: socket.socket, connection: Connection, opener: str, args: Any) -> None:
        stream = connection.open_stream(opener, args)
        with contextlib.suppress(OSError):
            sockets.send_message(caller, {"value": None})
            caller.recv(1)  # the caller has read that line, and all that follows is the stream
        connection.carry(stream, caller)
