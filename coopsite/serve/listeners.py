"""The sockets that the web server answers on. They stay open while it restarts."""

import errno
import ipaddress
import os
import socket

from ledger.wire.refusals import Conflict, Refused

LOOPBACK = "127.0.0.1"


def listen(bind: str, port: int) -> list[socket.socket]:
    """Listen on `bind`, and always on loopback, the only place where clients send a token."""
    try:
        address = str(socket.getaddrinfo(bind, None, type=socket.SOCK_STREAM)[0][4][0])
    except (socket.gaierror, UnicodeError):
        raise Refused(f"--bind {bind} is not an address or a known name.") from None
    first = _listen_on(address, port)
    local = "0.0.0.0" if is_everywhere(address) else LOOPBACK
    return [first] if address == local else [first, _listen_on(local, first.getsockname()[1])]


def _listen_on(address: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        return socket.create_server((address, port), family=family, backlog=1024)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Conflict(
                f"Port {port} on {address} is in use. Choose another with --port, or stop the "
                "program that has it."
            ) from None
        raise Refused(
            f"Cannot listen on {address}, port {port}: {os.strerror(error.errno or 0)}. "
            "Choose another --bind or --port."
        ) from None


def is_everywhere(address: str) -> bool:
    return ipaddress.ip_address(address).is_unspecified


def as_host(address: str) -> str:
    return f"[{address}]" if ":" in address else address.lower()
