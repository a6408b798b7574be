"""Bounds on a request that is still arriving, of which uvicorn sets none.

Without them, a caller with no credential could fill memory with one endless header, or hold
sockets for ever.
"""

import asyncio
import json
from http import HTTPStatus

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

HEAD_LIMIT = 64 * 1024
PATIENCE_SECONDS = 60


class BoundedProtocol(HttpToolsProtocol):
    _held = 0  # bytes that the parser may be keeping: a head, or the trailers of a chunked body
    _timer: asyncio.TimerHandle | None = None
    _begun = False

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._start_timer()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_timer()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._held += len(data)
        super().data_received(data)
        if self._held > HEAD_LIMIT:
            self._refuse(413, "too_large", "The address and headers are over 64 KB. Send less.")

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._begun = True
        self._start_timer()

    def on_body(self, body: bytes) -> None:
        self._held = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._held, self._begun = 0, False
        self._stop_timer()
        super().on_message_complete()

    def _start_timer(self) -> None:
        self._stop_timer()
        self._timer = self.loop.call_later(PATIENCE_SECONDS, self._give_up)

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _give_up(self) -> None:
        if self._begun:
            message = f"The request took over {PATIENCE_SECONDS} seconds to arrive. Send it again."
            self._refuse(408, "too_slow", message)
        self.transport.close()

    def _refuse(self, status: int, code: str, message: str) -> None:
        if self.transport.is_closing():
            return
        body = json.dumps({"error": {"code": code, "message": message}})
        head = f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\ncontent-length: {len(body)}\r\n"
        head += "content-type: application/json\r\nconnection: close\r\n\r\n"
        self.transport.write((head + body).encode())
        self.transport.close()
