"""Carries workers' calls from `todo` to office: first the spooled ones, then the live one."""

from __future__ import annotations

import contextlib
import json
import socket
import threading
import time
from collections import Counter
from typing import Any

from fleet.host import sockets, spool
from fleet.host.channel import Channel, Closed, Failed, Unanswered, in_background
from fleet.host.durable import remove_file
from fleet.host.layout import Layout

ANSWER_SECONDS = 40
RETRY_SECONDS = 5  # so that a call on which office hangs leaves time for the next
# A call that office fails on holds up the later ones for these pauses. After that it is still
# offered first, but they may pass it.
PAUSES = (0.1, 0.5, 2)
LONGEST_REST_SECONDS = 300


class Relay:
    def __init__(self, layout: Layout, office: Channel) -> None:
        self._layout = layout
        self._office = office
        self._listener = sockets.listen(layout.helper_socket)
        self._collecting = threading.Lock()
        self._failures: Counter[str] = Counter()
        self._retry_at = 0.0
        self._reported_empty = False

    def serve(self) -> None:
        in_background(self._accept, self._listener)
        in_background(self._collect)

    def tend(self) -> None:
        """Called while office is heard, so a helper on a dead link never takes the socket back."""
        if not sockets.is_served(self._layout.helper_socket):
            self._listener = sockets.listen(self._layout.helper_socket)
            in_background(self._accept, self._listener)
        waiting = spool.items(self._layout.spool)
        due = time.monotonic() >= self._retry_at
        wanted = any(due or path not in self._failures for path in waiting)
        if wanted and not self._collecting.locked():
            self._collect()

    def _accept(self, listener: socket.socket) -> None:
        while True:
            try:
                in_background(self._answer, listener.accept()[0])
            except OSError:
                time.sleep(0.1)  # out of descriptors, of which a Mac gives 256

    def _answer(self, worker: socket.socket) -> None:
        """Closing without an answer tells `todo` that office is away."""
        with worker, contextlib.suppress(OSError, ValueError, Closed, Unanswered, Failed):
            call = sockets.receive_message(worker)
            self._collect()
            if call:  # an empty one only says that something was spooled
                sockets.send_message(worker, self._forward(call, spooled=False))

    def _forward(self, call: dict[str, Any], spooled: bool, seconds: float = ANSWER_SECONDS) -> Any:
        waited = max(0.0, time.time() - call["made_at"])
        call = {**call, "spooled": spooled, "waited": waited}
        return self._office.call("worker", {"call": call}, seconds)

    def _collect(self) -> None:
        with self._collecting, contextlib.suppress(Closed, Unanswered):
            while (pause := self._offer_all()) is not None:
                time.sleep(pause)
            self._report(empty=True)

    def _offer_all(self) -> float | None:
        """Gives the pause before the next round, or None when nothing holds up later calls."""
        for path in spool.items(self._layout.spool):
            if path not in self._failures:
                self._report(empty=False)
            if not self._offer(path) and self._failures[path] <= len(PAUSES):
                return PAUSES[self._failures[path] - 1]
        return 0 if set(spool.items(self._layout.spool)) - set(self._failures) else None

    def _offer(self, path: str) -> bool:
        seconds = RETRY_SECONDS if path in self._failures else ANSWER_SECONDS
        try:
            with open(path, "rb") as file:
                self._forward(json.load(file), spooled=True, seconds=seconds)
        except Closed:
            raise
        except Exception:
            self._failures[path] += 1
            rest = min(2 ** (self._failures[path] - len(PAUSES)), LONGEST_REST_SECONDS)
            self._retry_at = time.monotonic() + rest
            return False
        remove_file(path)
        self._failures.pop(path, None)
        return True

    def _report(self, empty: bool) -> None:
        if empty != self._reported_empty:
            self._office.call("spool", {"empty": empty}, ANSWER_SECONDS)
            self._reported_empty = empty
