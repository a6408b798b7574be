"""A byte stream to a fresh `/bin/sh` on a host, and the way to get one on office."""

import contextlib
import socket
import subprocess
from collections.abc import Callable, Mapping, Sequence
from typing import IO, NamedTuple

from fleet.host.sockets import hang_up

SHELL = "/bin/sh"


class Pipe(NamedTuple):
    receive: Callable[[int], bytes]
    send: Callable[[bytes], object]
    close: Callable[[], None]  # wakes both of the others


class Child:
    """A local program whose standard input and output are one socket."""

    def __init__(
        self, argv: Sequence[str], env: Mapping[str, str], errors: IO[bytes] | None = None
    ) -> None:
        self.socket, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                argv,
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=errors or subprocess.STDOUT,
                env=env,
                start_new_session=True,  # no terminal to prompt on, and no Ctrl-C from ours
            )

    def close(self) -> None:
        hang_up(self.socket)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(0.2)
        self._process.kill()
        self._process.wait()


def local_pipe(env: Mapping[str, str]) -> Pipe:
    shell = Child([SHELL], {name: env[name] for name in env if not name.startswith("COOP_")})
    return Pipe(shell.socket.recv, shell.socket.sendall, shell.close)
