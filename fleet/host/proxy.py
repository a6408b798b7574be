"""The HTTP proxy through which a sandboxed check reaches its project's allowed domains."""

from __future__ import annotations

import contextlib
import fnmatch
import socket
from collections.abc import Sequence
from urllib.parse import urlsplit

from fleet.host.channel import in_background

LONGEST_HEAD = 64 * 1024
CONNECT_SECONDS = 30


def serve(listener: socket.socket, domains: Sequence[str]) -> None:
    with contextlib.suppress(OSError):
        while True:
            in_background(_answer, listener.accept()[0], domains)


def _answer(client: socket.socket, domains: Sequence[str]) -> None:
    with client, contextlib.suppress(OSError, ValueError):
        head, early = _read_head(client)
        request, *headers = head.decode("latin-1").split("\r\n")
        method, target, version = request.split(" ")
        url = urlsplit(f"//{target}" if method == "CONNECT" else target)
        host = url.hostname or ""
        if not any(fnmatch.fnmatchcase(host, domain) for domain in domains):
            return _reply(client, f"403 {host} is not on the allowlist")
        try:
            server = socket.create_connection((host, url.port or 80), CONNECT_SECONDS)
        except OSError as error:
            return _reply(client, f"502 {error}")
        with server:
            server.settimeout(None)
            if method == "CONNECT":
                client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                path = url._replace(scheme="", netloc="").geturl() or "/"
                server.sendall(_forwarded(f"{method} {path} {version}", headers))
            server.sendall(early)
            in_background(_copy, client, server)
            return _copy(server, client)


def _read_head(client: socket.socket) -> list[bytes]:
    data = b""
    while b"\r\n\r\n" not in data and len(data) < LONGEST_HEAD and (more := client.recv(4096)):
        data += more
    return data.split(b"\r\n\r\n", 1)


def _forwarded(request: str, headers: list[str]) -> bytes:
    """It closes the connection, since the client's next request may be for another host."""
    kept = [line for line in headers if not line.lower().startswith(("connection:", "proxy-"))]
    return "\r\n".join([request, *kept, "Connection: close", "", ""]).encode("latin-1")


def _reply(client: socket.socket, status: str) -> None:
    client.sendall(f"HTTP/1.1 {status}\r\nConnection: close\r\n\r\n{status}\n".encode())


def _copy(source: socket.socket, target: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 16):
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)
