"""HTTP to the Coop on this machine. It follows no redirect and knows no proxy.

It writes HTTP/1.0 on a socket, because importing `http.client` would double a command's time.
"""

import json
import os
import socket
from typing import Any

from control.client.home import SERVER_FILE
from ledger.wire.fields import Json as Json


class NotSent(Exception):
    """Coop never saw the request, so nothing has changed."""


class NotConfirmed(Exception):
    """The request left and no answer came: it may or may not have taken effect."""


def server_url(home: str) -> str:
    try:
        with open(os.path.join(home, SERVER_FILE), encoding="utf-8") as file:
            return str(json.loads(file.read())["url"])
    except (OSError, ValueError, KeyError):
        raise NotSent(f"Coop is not running on {home}. Start it with `coop serve`.") from None


def read_token(path: str) -> str:
    try:
        with open(path, "rb") as file:
            status = os.fstat(file.fileno())
            token = file.read().decode("ascii").strip()
    except (OSError, ValueError) as error:
        raise NotSent(f"Coop's credential cannot be read from {path}: {error}") from None
    if status.st_mode & 0o077 or status.st_uid != os.geteuid():
        raise NotSent(f"{path} must be yours and readable by you alone: `chmod 600` it.")
    if len(token.split()) != 1:
        raise NotSent(f"{path} must hold a token and nothing else.")
    return token


def exchange(
    url: str, token: str, path: str, body: Any = None, seconds: float = 120, **headers: str
) -> tuple[int, Json]:
    """The status and answer of a POST, or of a GET if there is no body."""
    authority = url.removeprefix("http://").rstrip("/")
    host, _, port = authority.rpartition(":")
    content = b"" if body is None else _encoded(body)
    lines = [
        f"{'GET' if body is None else 'POST'} {path} HTTP/1.0",
        f"Host: {authority}",
        f"Authorization: Bearer {token}",
        "Content-Type: application/json",
        f"Content-Length: {len(content)}",
        *(
            f"{name.replace('_', '-')}: {' '.join(value.split())}"
            for name, value in headers.items()
        ),
    ]
    connection = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    try:
        connection.settimeout(seconds)
        connection.connect((host.strip("[]").encode(), int(port)))
    except OSError as error:
        raise NotSent(f"Coop does not answer at {url} ({error}). Is `coop serve` up?") from None
    else:
        return _converse(connection, "\r\n".join([*lines, "", ""]).encode() + content)
    finally:
        connection.close()


def _encoded(body: Any) -> bytes:
    """Escaped, the longest body of emoji would be over a request's limit. A lone surrogate does
    go as JSON's escape, for the server to refuse by name."""
    return json.dumps(body, ensure_ascii=False).encode(errors="backslashreplace")


def _converse(connection: socket.socket, request: bytes) -> tuple[int, Json]:
    try:
        connection.sendall(request)
        response = b"".join(iter(lambda: connection.recv(2**16), b""))
        head, _, content = response.partition(b"\r\n\r\n")
        status = int(head.split()[1])
        if 300 <= status < 400:
            raise NotSent("That address answered with a redirect, which Coop never does.")
        answer = json.loads(content)
    except (OSError, ValueError, IndexError) as error:
        raise NotConfirmed(f"Coop gave no whole answer ({type(error).__name__}).") from None
    if not isinstance(answer, dict) or (status != 200 and "error" not in answer):
        raise NotConfirmed(f"The answer (HTTP {status}) is not one of Coop's.")
    return status, answer
