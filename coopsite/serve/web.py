"""The part that answers HTTP and WebSockets."""

import asyncio
import gc
import socket

import uvicorn
from django.conf import settings

from coopsite import asgi
from coopsite.serve import listeners
from coopsite.serve.liveness import Liveness
from coopsite.serve.request_limits import BoundedProtocol
from coopsite.storage.backups import ledger_opens
from ledger.wire.fields import REQUEST_LIMIT


def run(name: str, liveness: Liveness, sockets: list[socket.socket], bind: str) -> None:
    async def application(scope: asgi.Message, receive: asgi.Receive, send: asgi.Send) -> None:
        if scope["type"] == "http" and scope["path"] == "/healthz":
            parts, ledger = liveness.running(), await asyncio.to_thread(ledger_opens)
            healthy = ledger and all(parts.values())
            report = {"ok": healthy, "parts": parts, "ledger": ledger}
            await asgi.send_json(send, 200 if healthy else 503, report)
        else:
            _allow(scope["server"][0])  # the address of this machine's that the request came to
            await asgi.application(scope, receive, send)

    async def beat() -> None:
        liveness.beat(name)

    gc.set_threshold(10_000)  # or the collector runs in most requests, and finds nothing
    for host in _names(bind, sockets[0].getsockname()[0]):
        _allow(host)
    config = uvicorn.Config(
        application,
        interface="asgi3",
        http=BoundedProtocol,
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        forwarded_allow_ips=[listeners.LOOPBACK, "::1"],
        ws_max_size=REQUEST_LIMIT,
        timeout_graceful_shutdown=1,
        callback_notify=beat,
        timeout_notify=0,
    )
    uvicorn.Server(config).run(sockets)


def _names(bind: str, address: str) -> list[str]:
    return [socket.gethostname()] if listeners.is_everywhere(address) else [bind]


def _allow(address: str) -> None:
    if (host := listeners.as_host(address)) not in settings.ALLOWED_HOSTS:
        settings.ALLOWED_HOSTS.append(host)
