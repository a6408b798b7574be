"""One life of a link: a running helper, watched until it closes or falls silent."""

import contextlib
import logging
import socket
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from fleet.host.channel import Channel, Closed, Failed, Unanswered, in_background, pack, unpack
from fleet.host.helper import PING_SECONDS
from fleet.host.sockets import hang_up
from fleet.links.bootstrap import start_helper
from fleet.links.link import CALL_SECONDS
from fleet.links.pipes import Pipe
from fleet.links.shapes import HostAway, LinkError, Uncertain

logger = logging.getLogger(__name__)

PONG_SECONDS = 7
CUT = "The link to the host was cut."
SILENT = "The host stopped answering. It may be asleep or off the network."

WorkerHandler = Callable[[dict[str, Any]], dict[str, Any]]


class Connection:
    def __init__(
        self, pipe: Pipe, office_home: Path | None, visiting: bool = False, owner: str = ""
    ) -> None:
        try:
            self.facts = start_helper(pipe, office_home, visiting, owner)
        except BaseException:
            pipe.close()
            raise
        self.problem = CUT  # why it ended, once it has
        self._pipe = pipe
        self._handlers: dict[str, Callable[..., Any]] = {}
        self._channel = Channel(pipe.receive, pipe.send, self._handlers)
        self.closed = self._channel.closed
        self._channel.open()
        self._watcher = in_background(self._watch)

    def serve_workers(self, on_call: WorkerHandler, on_spool: Callable[[bool], None]) -> None:
        """`on_spool` hears whether the host's spool is empty, whenever that changes."""

        def worker(call: dict[str, Any]) -> dict[str, Any]:
            try:
                return on_call(call)
            except LinkError as cut:
                logger.warning("A worker's `%s` will come again: %s", call.get("verb"), cut)
                raise
            except Exception:
                logger.exception("A worker's `%s` failed", call.get("verb"))
                raise

        self._handlers.update(worker=worker, spool=on_spool)
        self.call("serve", {}, CALL_SECONDS)

    def call(self, name: str, args: Mapping[str, Any], seconds: float | None) -> Any:
        try:
            return self._channel.call(name, args, seconds)
        except Closed:
            raise HostAway(self.problem) from None
        except Unanswered:
            late = f"The host did not answer `{name}` in time."
            raise Uncertain(self.problem if self.closed.is_set() else late) from None
        except Failed as error:
            raise LinkError(f"The host could not do `{name}`: {error}") from None

    def connect(self, opener: str, args: Mapping[str, Any]) -> socket.socket:
        stream = self.open_stream(opener, args)
        ours, theirs = socket.socketpair()
        in_background(self.carry, stream, ours)
        return theirs

    def open_stream(self, opener: str, args: Mapping[str, Any]) -> int:
        return int(self.call(opener, args, CALL_SECONDS))

    def carry(self, stream: int, local: socket.socket) -> None:
        """Pass bytes both ways until either end closes."""
        in_background(self._carry_down, stream, local)
        with contextlib.suppress(OSError, LinkError):
            while data := local.recv(1 << 18):
                self.call("write_stream", {"stream": stream, "data": pack(data)}, None)
        with contextlib.suppress(OSError, LinkError):
            self.call("close_stream", {"stream": stream}, CALL_SECONDS)
        hang_up(local)

    def close(self) -> None:
        self._channel.close()
        self._watcher.join()

    def _carry_down(self, stream: int, local: socket.socket) -> None:
        with contextlib.suppress(OSError, LinkError):
            while data := self.call("read_stream", {"stream": stream}, None):
                local.sendall(unpack(data))
        with contextlib.suppress(OSError):
            local.shutdown(socket.SHUT_RDWR)

    def _watch(self) -> None:
        while not self.closed.wait(PING_SECONDS):
            asked_at = time.monotonic()
            with contextlib.suppress(Closed, Unanswered):
                self._channel.call("ping", {}, PONG_SECONDS)
            # Any byte counts, since a long answer on a slow line delays the ping's.
            if self._channel.heard_at < asked_at and not self.closed.is_set():
                self.problem = SILENT
                self._channel.close()
        self._pipe.close()
