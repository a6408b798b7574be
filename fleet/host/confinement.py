"""The system's own sandbox, for a check: bubblewrap on Linux, Seatbelt on a Mac."""

from __future__ import annotations

import contextlib
import errno
import json
import os
import platform
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from fleet.host import proxy
from fleet.host.channel import in_background

BUBBLEWRAP = (
    *("bwrap", "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"),
    *("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"),
)
LOOPBACK = ("localhost", "127.0.0.1", "::1")
PROXY_PORT = 3128  # on the sandbox's own loopback
# Only a process inside can listen there. It hands its socket out, and becomes the command.
HAND_OUT = (
    "import os, signal, socket, sys; way_out = socket.socket(fileno=int(sys.argv[1])); "
    f"listener = socket.create_server(('127.0.0.1', {PROXY_PORT})); "
    "socket.send_fds(way_out, [b'.'], [listener.fileno()]); way_out.close(); "
    "signal.signal(signal.SIGPIPE, signal.SIG_DFL); os.execv(sys.argv[2], sys.argv[2:])"
)
# For each processor, its number in seccomp's records and that of the call `socket`.
PROCESSORS = {"x86_64": (0xC000003E, 41), "aarch64": (0xC00000B7, 198)}
IO_URING_SETUP = 425

# Takes a command, more variables, and the descriptors that it inherits.
Start = Callable[[Sequence[str], "dict[str, str]", Sequence[int]], "subprocess.Popen[bytes]"]


class Limits(NamedTuple):
    writable: list[str]
    protected: list[str]  # read-only, although inside a writable folder
    hidden: list[str]
    domains: list[str]
    cleanup: str  # a script for afterwards, which takes away what no sandbox could prevent


def unproxied(domains: Sequence[str]) -> str:
    """NO_PROXY. On Linux a sandbox has its own loopback, and only the proxy reaches the host's."""
    return ",".join(name for name in LOOPBACK if name not in domains)


@contextlib.contextmanager
def confined(
    argv: Sequence[str], limits: Limits, start: Start
) -> Iterator[subprocess.Popen[bytes]]:
    """The caller ends the process, and all that it started, before he leaves the block."""
    scratch = os.path.realpath(tempfile.mkdtemp(prefix="coop."))
    limits = limits._replace(writable=[*limits.writable, scratch])
    confine = _in_seatbelt if sys.platform == "darwin" else _in_bubblewrap
    try:
        process, listener = confine(argv, limits, {"TMPDIR": scratch}, start)
        in_background(proxy.serve, listener, limits.domains)
        yield process
    finally:
        subprocess.run(["/bin/sh", "-c", limits.cleanup], capture_output=True, check=False)
        shutil.rmtree(scratch, ignore_errors=True)


def _proxy_variables(port: int, limits: Limits) -> dict[str, str]:
    variables = dict.fromkeys(
        ("http_proxy", "https_proxy", "all_proxy"), f"http://127.0.0.1:{port}"
    )
    variables["no_proxy"] = unproxied(limits.domains)
    return {**variables, **{name.upper(): value for name, value in variables.items()}}


def _in_bubblewrap(
    argv: Sequence[str], limits: Limits, variables: dict[str, str], start: Start
) -> tuple[subprocess.Popen[bytes], socket.socket]:
    outside, inside = socket.socketpair()
    with outside:
        with inside, tempfile.TemporaryFile(buffering=0) as rules:
            rules.write(_no_unix_sockets())
            rules.seek(0)
            sandbox = [*BUBBLEWRAP, *_mounts(limits), "--seccomp", str(rules.fileno()), "--"]
            process = start(
                [*sandbox, sys.executable, "-ISc", HAND_OUT, str(inside.fileno()), *argv],
                {**variables, **_proxy_variables(PROXY_PORT, limits)},
                [rules.fileno(), inside.fileno()],
            )
        if not (handed := socket.recv_fds(outside, 1, 1)[1]):
            raise OSError(process.communicate()[0].decode(errors="replace").strip())
    return process, socket.socket(fileno=handed[0])


def _mounts(limits: Limits) -> list[str]:
    mounts = {path: ["--bind-try", path, path] for path in limits.writable}
    mounts.update({path: ["--ro-bind-try", path, path] for path in limits.protected})
    for path in filter(os.path.exists, map(os.path.realpath, limits.hidden)):
        empty_folder = ["--tmpfs", path, "--remount-ro", path]
        mounts[path] = empty_folder if os.path.isdir(path) else ["--ro-bind", os.devnull, path]
    return [word for path in sorted(mounts) for word in mounts[path]]  # a folder before its parts


def _no_unix_sockets() -> bytes:
    """A seccomp filter. Through such a socket, Docker or a vendor's daemon would run anything."""
    if platform.machine() not in PROCESSORS:
        raise OSError(f"Coop has no sandbox for the processor {platform.machine()}")
    processor, socket_call = PROCESSORS[platform.machine()]
    load, if_equal, if_at_least, answer = 0x20, 0x15, 0x35, 0x06
    program = [  # each: the operation, the steps to skip if true and if false, and its operand
        (load, 0, 0, 4),
        (if_equal, 0, 7, processor),
        (load, 0, 0, 0),  # the call's number
        (if_at_least, 5, 0, 0x40000000),  # x32's calls have other numbers
        (if_equal, 4, 0, IO_URING_SETUP),
        (if_equal, 0, 2, socket_call),
        (load, 0, 0, 16),  # its first argument
        (if_equal, 1, 0, socket.AF_UNIX),
        (answer, 0, 0, 0x7FFF0000),  # allow
        (answer, 0, 0, 0x00050000 | errno.EPERM),
    ]
    return b"".join(struct.pack("HBBI", *step) for step in program)


def _in_seatbelt(
    argv: Sequence[str], limits: Limits, variables: dict[str, str], start: Start
) -> tuple[subprocess.Popen[bytes], socket.socket]:
    listener = socket.create_server(("127.0.0.1", 0))
    variables = {**variables, **_proxy_variables(listener.getsockname()[1], limits)}
    command = ["/usr/bin/sandbox-exec", "-p", _seatbelt_profile(limits), *argv]
    return start(command, variables, []), listener


def _seatbelt_profile(limits: Limits) -> str:
    """The last rule that matches decides."""

    def each(rule: str, paths: list[str]) -> list[str]:
        quoted = (json.dumps(os.path.realpath(path), ensure_ascii=False) for path in paths)
        return [f"({rule} (subpath {path}))" for path in quoted]

    return "\n".join(
        [
            "(version 1) (allow default)",
            "(deny file-write* network* signal appleevent-send lsopen job-creation)",
            "(allow signal (target same-sandbox))",
            '(allow network-bind network-inbound (local ip "localhost:*"))',
            '(allow network-outbound (remote ip "localhost:*"))',
            *each("allow file-write*", ["/dev", *limits.writable]),
            *each("deny file-write*", limits.protected),
            *each("deny file-read* file-write*", limits.hidden),
        ]
    )
