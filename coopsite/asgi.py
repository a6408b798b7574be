"""HTTP goes to Django's WSGI handler on threads, which is twice as fast as its ASGI one.
Only WebSockets go to Channels."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

from a2wsgi import WSGIMiddleware
from django.core.handlers.wsgi import WSGIHandler

from control.terminal import relay
from control.workspace import live
from ledger.wire.fields import REQUEST_LIMIT
from ledger.wire.refusals import TooLarge

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

THREADS = 16
# Django sends a static file in pieces of 4 KB. While they all fit, a slow reader holds no thread.
PIECES = 32

_django: Any = WSGIMiddleware(WSGIHandler(), THREADS, PIECES)  # type: ignore[arg-type]


async def application(scope: Message, receive: Receive, send: Send) -> None:
    if scope["type"] == "websocket":
        door = relay if relay.PATH.fullmatch(scope["path"]) else live
        await door.application(scope, receive, send)
        return
    try:
        body = await _whole_body(scope, receive)
    except TooLarge as refusal:
        await send_json(send, refusal.status, refusal.as_json())
    except ConnectionAbortedError:
        pass
    else:
        await _ask_django(scope, body, send)


async def _whole_body(scope: Message, receive: Receive) -> bytes:
    """Read here, so that a slow sender holds no thread."""
    _check_size(int(dict(scope["headers"]).get(b"content-length", 0)))
    body = bytearray()
    while (message := await receive())["type"] == "http.request":
        body += message.get("body", b"")
        _check_size(len(body))
        if not message.get("more_body"):
            return bytes(body)
    raise ConnectionAbortedError


def _check_size(size: int) -> None:
    if size > REQUEST_LIMIT:
        raise TooLarge(f"A request may have {REQUEST_LIMIT // 2**20} MB at most. Send less.")


async def _ask_django(scope: Message, body: bytes, send: Send) -> None:
    async def receive() -> Message:
        return {"type": "http.request", "body": body}

    # Django reads no body whose length is not given, as a chunked one's is not.
    headers = [header for header in scope["headers"] if header[0] != b"content-length"]
    headers.append((b"content-length", b"%d" % len(body)))
    await _django({**scope, "headers": headers}, receive, send)


async def send_json(send: Send, status: int, answer: object) -> None:
    body = json.dumps(answer).encode()
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
