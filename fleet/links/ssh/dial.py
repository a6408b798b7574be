"""From an ssh target to a shell on it, within a deadline."""

import contextlib
import errno
import logging
import os
import socket
import sys
import tempfile
import threading

import paramiko

from fleet.host.sockets import hang_up
from fleet.links.pipes import SHELL, Child, Pipe
from fleet.links.shapes import HostAway
from fleet.links.ssh.destination import Destination
from fleet.links.ssh.hostkeys import KnownHost
from fleet.links.ssh.signin import sign_in

CONNECT_SECONDS = 10
WAKE_IT = "Check that it is awake, on the network, and takes ssh (Remote Login on a Mac)."
ALLOW_IT = (
    "If ssh reaches it from Terminal, macOS is keeping Coop off the local network: allow Python "
    "or your terminal under Privacy & Security, Local Network, or use the host's tailnet address."
)

# It logs a traceback for every failed attempt, whose reason is the link's `problem` anyway.
logging.getLogger("paramiko").setLevel(logging.CRITICAL)


def ssh_pipe(target: str, ssh_config: str) -> Pipe:
    """Raises HostAway, with the reason and its remedy."""
    destination = Destination(target, ssh_config)
    known = KnownHost(destination)
    return _Session(destination, known).open_shell()


class _Transport(paramiko.Transport):
    _active_check_timeout = 60  # not ten wake-ups a second: hanging up the socket wakes it
    preferred_keys: tuple[str, ...] = ()  # settable, so that certificates can come first


class _Session:
    def __init__(self, destination: Destination, known: KnownHost) -> None:
        self._destination = destination
        self._known = known
        self._overdue = False
        self._proxy = _Proxy(argv) if (argv := destination.proxy()) else None
        self._socket = self._proxy.socket if self._proxy else _connect(destination)
        self._transport = _Transport(self._socket)
        supported = self._transport.get_security_options().key_types
        self._transport.preferred_keys = known.algorithms(supported)

    def open_shell(self) -> Pipe:
        deadline = threading.Timer(CONNECT_SECONDS, self._give_up)
        deadline.daemon = True
        deadline.start()
        try:
            return self._open_shell()
        except Exception as error:  # paramiko passes on whatever its own thread met
            problem = self._explain(error)
            self.close()
            raise HostAway(problem) from None
        finally:
            deadline.cancel()

    def close(self) -> None:
        hang_up(self._socket)
        self._transport.close()
        if self._proxy:
            self._proxy.close()

    def _open_shell(self) -> Pipe:
        self._transport.start_client()
        self._known.check(self._transport.get_remote_server_key())
        sign_in(self._transport, self._destination)
        channel = self._transport.open_session(timeout=CONNECT_SECONDS)
        channel.set_combine_stderr(True)
        channel.exec_command(SHELL)  # one word, which every login shell reads alike

        def send(data: bytes) -> None:
            try:
                channel.sendall(data)
            except paramiko.SSHException as error:
                raise ConnectionError(error) from error

        return Pipe(channel.recv, send, self.close)

    def _give_up(self) -> None:
        self._overdue = True
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def _explain(self, error: Exception) -> str:
        if isinstance(error, HostAway) and not self._overdue:
            return str(error)
        what = f"did not let Coop in within {CONNECT_SECONDS} s" if self._overdue else "hung up"
        # Tailscale's check mode puts the address to visit in the banner.
        said = self._proxy.complaints() if self._proxy else ""
        said = said or (self._transport.get_banner() or b"").decode(errors="replace")
        said = " ".join(said.split())[-300:] or ("" if self._overdue else str(error))
        try_it = f"{WAKE_IT} `{self._destination.command()}` on office shows more."
        return f"The host {what}{f' ({said})' if said else ''}. {try_it}"


class _Proxy(Child):
    def __init__(self, argv: list[str]) -> None:
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the proxy)
        super().__init__(argv, {**os.environ, "SSH_ASKPASS_REQUIRE": "never"}, self._errors)

    def complaints(self) -> str:
        return os.pread(self._errors.fileno(), 1 << 16, 0).decode(errors="replace")

    def close(self) -> None:
        super().close()
        self._errors.close()


def _connect(destination: Destination) -> socket.socket:
    address = destination.hostname, destination.port
    try:
        connection = socket.create_connection(address, CONNECT_SECONDS)
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", None) or error
        where = f"{destination.hostname} port {destination.port}"
        raise HostAway(
            f"The host cannot be reached at {where} ({reason}). {_remedy(error)}"
        ) from None
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return connection


def _remedy(error: Exception) -> str:
    """Since macOS 15, a program without leave to use the local network finds no route to it."""
    no_route = isinstance(error, OSError) and error.errno == errno.EHOSTUNREACH
    return f"{WAKE_IT} {ALLOW_IT}" if no_route and sys.platform == "darwin" else WAKE_IT
