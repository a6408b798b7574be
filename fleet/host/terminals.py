"""The helper's primitive for a program in a pseudo-terminal.

Its stream carries what the program draws one way. The other way it carries lines of JSON, made by
`typed` and `resized`. Nothing of either is kept.
"""

from __future__ import annotations

import contextlib
import errno
import fcntl
import json
import os
import select
import signal
import socket
import struct
import subprocess
import sys
import termios

from fleet.host.channel import in_background, pack, unpack
from fleet.host.environment import Environment
from fleet.host.streams import Streams

PIECE = 1 << 14  # so little is on the link at once that a flood delays no other call
MOST_UNREAD_KEYS = 1 << 22
HANG_UP_SECONDS = 3
VARIABLES = {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
# As its controlling terminal, the system hangs the program up however the helper ends.
TAKE_TERMINAL = """import fcntl, os, signal, sys, termios
fcntl.ioctl(0, termios.TIOCSCTTY, 0)
for each in (signal.SIGHUP, signal.SIGINT, signal.SIGPIPE): signal.signal(each, signal.SIG_DFL)
os.execv(sys.argv[1], sys.argv[1:])"""


def typed(keys: bytes) -> bytes:
    return json.dumps({"keys": pack(keys)}).encode() + b"\n"


def resized(columns: int, rows: int) -> bytes:
    return json.dumps({"size": [columns, rows]}).encode() + b"\n"


class Terminals:
    def __init__(self, environment: Environment, streams: Streams) -> None:
        self._environment = environment
        self._streams = streams

    def open(self, argv: list[str], cwd: str, size: list[int]) -> int:
        if not (program := self._environment.which(argv[0])):
            raise FileNotFoundError(errno.ENOENT, "It is not on the PATH", argv[0])
        terminal, far_end = os.openpty()
        try:
            _resize(terminal, *size)
            process = subprocess.Popen(
                [sys.executable, "-ISc", TAKE_TERMINAL, program, *argv[1:]],
                cwd=cwd,
                env={**self._environment.variables, **VARIABLES},
                stdin=far_end,
                stdout=far_end,
                stderr=far_end,
                start_new_session=True,
            )
        except OSError:
            os.close(terminal)
            raise
        finally:
            os.close(far_end)
        ours, theirs = socket.socketpair()
        ours.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, PIECE)
        in_background(_attend, process, terminal, ours)
        return self._streams.add(theirs)


def _attend(process: subprocess.Popen[bytes], terminal: int, viewer: socket.socket) -> None:
    with viewer, contextlib.suppress(OSError):  # Linux tells of the program's end by EIO
        _carry(terminal, viewer)
    os.close(terminal)
    try:
        process.wait(HANG_UP_SECONDS)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _carry(terminal: int, viewer: socket.socket) -> None:
    """Until either ends. It never blocks on one of them, so it sees the other leave."""
    os.set_blocking(terminal, False)
    viewer.setblocking(False)
    stream, drawn, keys, unfinished = viewer.fileno(), b"", b"", b""
    while len(keys) < MOST_UNREAD_KEYS:
        readable, writable, _ = select.select(
            [stream] if drawn else [stream, terminal],
            [end for end, waiting in ((stream, drawn), (terminal, keys)) if waiting],
            [],
        )
        with contextlib.suppress(BlockingIOError):
            if stream in readable:
                if not (received := viewer.recv(PIECE)):
                    return
                *lines, unfinished = (unfinished + received).split(b"\n")
                for message in map(json.loads, lines):
                    keys += unpack(message.get("keys", ""))
                    if "size" in message:
                        _resize(terminal, *message["size"])
            if stream in writable:
                drawn = drawn[viewer.send(drawn) :]
            if terminal in readable and not (drawn := os.read(terminal, PIECE)):
                return
            if terminal in writable:
                keys = keys[os.write(terminal, keys) :]


def _resize(terminal: int, columns: int, rows: int) -> None:
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
