"""Keeps one host's link up, on a thread of its own."""

import logging
import socket
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from typing import Any

from fleet.host.channel import in_background
from fleet.links.connection import Connection, WorkerHandler
from fleet.links.shapes import HostAway, HostFacts, LinkError, LinkStatus

logger = logging.getLogger(__name__)

FIRST_PAUSE, LONGEST_PAUSE = 0.1, 15
BREATH_SECONDS = 0.1  # even a hurried attempt waits this long after the last
STEADY_SECONDS = 3  # a link that lasted this long starts its back-off afresh
UNTRIED = LinkStatus(None, "", 0)


class Keeper:
    """A Line that follows its host across reconnects."""

    def __init__(
        self, dial: Callable[[], Connection], on_call: WorkerHandler, on_change: Callable[[], None]
    ) -> None:
        self.status = UNTRIED
        self._spool_was_empty = False
        self.tried = threading.Event()
        self._dial = dial
        self._on_call = on_call
        self._on_change = on_change
        self._connection: Connection | None = None
        self._hurried = threading.Event()
        self._dropped = threading.Event()
        self._thread = threading.Thread(target=self._keep, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def hurry(self) -> None:
        self._hurried.set()

    def drop(self) -> None:
        self._dropped.set()
        self._hurried.set()
        if connection := self._connection:
            in_background(connection.close)

    def await_end(self) -> None:
        """An attempt under way is not waited for: it closes whatever it gets."""
        if self._connection:
            self._thread.join(5)

    def connection(self) -> Connection:
        if connection := self._connection:
            return connection
        raise HostAway(self.status.problem or "Coop is still connecting to the host.")

    @property
    def facts(self) -> HostFacts:
        return self.connection().facts

    @property
    def spool_is_empty(self) -> bool:
        """Not known from the moment that a link ends, though closing it may take a while."""
        connection = self._connection
        return self._spool_was_empty and connection is not None and not connection.closed.is_set()

    def call(self, name: str, args: Mapping[str, Any], seconds: float) -> Any:
        return self.connection().call(name, args, seconds)

    def connect(self, opener: str, args: Mapping[str, Any]) -> socket.socket:
        return self.connection().connect(opener, args)

    def _keep(self) -> None:
        pause = FIRST_PAUSE
        while not self._dropped.is_set():
            if self._attempt() >= STEADY_SECONDS:
                pause = FIRST_PAUSE
            if not self._dropped.wait(BREATH_SECONDS):
                self._hurried.wait(pause)
            self._hurried.clear()
            pause = min(pause * 2, LONGEST_PAUSE)

    def _attempt(self) -> float:
        """Connect, and stay until the link ends. Gives the seconds for which it was up."""
        began, lasted = time.time(), 0.0
        try:
            with closing(self._dial()) as connection:
                lasted = self._hold(connection, began)
            problem = connection.problem
        except LinkError as error:
            problem = str(error)
        except Exception as error:
            logger.exception("Connecting to a host failed")
            problem = f"Coop could not connect: {error!r}"
        self._connection, self._spool_was_empty = None, False
        self._announce(LinkStatus(None, problem, began))
        return lasted

    def _hold(self, connection: Connection, began: float) -> float:
        up_at = time.monotonic()
        self._connection = connection  # first, since spooled calls may use the link
        if not self._dropped.is_set():
            self._announce(LinkStatus(connection.facts, "", began))
            connection.serve_workers(self._on_call, self._note_spool)
            connection.closed.wait()
        return time.monotonic() - up_at

    def _note_spool(self, empty: bool) -> None:
        self._spool_was_empty = empty
        self._tell()

    def _announce(self, status: LinkStatus) -> None:
        self.status = status
        self.tried.set()
        self._tell()

    def _tell(self) -> None:
        try:
            if not self._dropped.is_set():
                self._on_change()
        except Exception:
            logger.exception("Announcing a link's change failed")
