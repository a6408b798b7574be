"""HTTP goes to Django's WSGI handler on threads, which is twice as fast as its ASGI one.
Only WebSockets go to Channels."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from io import BytesIO
from typing import Any

from a2wsgi.wsgi import build_environ
from django.core.handlers.wsgi import WSGIHandler
from django.utils.module_loading import import_string

from ledger.wire.fields import REQUEST_LIMIT
from ledger.wire.refusals import TooLarge

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

THREADS = 16


_django = WSGIHandler()
_threads = ThreadPoolExecutor(THREADS, "web")


async def application(scope: Message, receive: Receive, send: Send) -> None:
    if scope["type"] == "websocket":
        await import_string("control.workspace.live.application")(scope, receive, send)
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
    """One trip to a thread. a2wsgi's own bridge makes one more for each message."""
    on_thread = partial(asyncio.get_running_loop().run_in_executor, _threads)
    environ: Any = build_environ(scope, BytesIO(body))  # type: ignore[arg-type]
    environ["CONTENT_LENGTH"] = str(len(body))  # Django reads no body without, as a chunked one is
    response, headers = await on_thread(_respond, environ)
    await send({"type": "http.response.start", "status": response.status_code, "headers": headers})
    if not response.streaming:
        await send({"type": "http.response.body", "body": response.content})
        return
    try:
        chunks = iter(response)
        while (chunk := await on_thread(next, chunks, None)) is not None:
            await send({"type": "http.response.body", "body": chunk, "more_body": True})
        await send({"type": "http.response.body"})
    finally:
        await on_thread(response.close)


def _respond(environ: Any) -> tuple[Any, list[tuple[bytes, bytes]]]:
    headers: list[tuple[str, str]] = []
    response: Any = _django(environ, lambda _, given: headers.extend(given))  # type: ignore[arg-type]
    if not response.streaming:
        # Without a length uvicorn answers in chunks, even to Coop's own HTTP/1.0 clients.
        if response.status_code not in (204, 304) and "Content-Length" not in response:
            headers.append(("Content-Length", str(len(response.content))))
        response.close()
    return response, [(name.encode(), value.strip().encode("latin-1")) for name, value in headers]


async def send_json(send: Send, status: int, answer: object) -> None:
    body = json.dumps(answer).encode()
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
