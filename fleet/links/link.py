"""What Coop can do on a host."""

import socket
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Protocol

from fleet.host.channel import pack, unpack
from fleet.links.shapes import FileInfo, HostFacts, Process, Ran, Uncertain

CALL_SECONDS = 20


class Line(Protocol):
    """The way to a host's helper: direct in the hub's process, through the hub in any other."""

    @property
    def facts(self) -> HostFacts: ...

    def call(self, name: str, args: Mapping[str, Any], seconds: float) -> Any: ...

    def connect(self, opener: str, args: Mapping[str, Any]) -> socket.socket:
        """`opener` is the helper's primitive that gives a stream."""


class Link:
    """Paths are absolute paths on the host. Every call may raise HostAway or Uncertain, and an
    OS error on the host is raised as the matching OSError. Threads may share a link."""

    def __init__(self, host: str, line: Line) -> None:
        self.host = host
        self.facts = line.facts
        self._line = line

    def now(self) -> float:
        """The host's clock."""
        return float(self._call("now"))

    def which(self, program: str) -> str | None:
        """Where a program is on the user's real PATH."""
        found: str | None = self._call("which", program=program)
        return found

    def run(
        self,
        argv: Sequence[str],
        *,
        cwd: str | None = None,
        stdin: str = "",
        env: Mapping[str, str] | None = None,
        seconds: float = 30,
    ) -> Ran:
        """Run a program without a shell; `env` adds to the user's environment.

        Past `seconds` it is ended, and Uncertain is raised. What it started lives on.
        """
        args = {"argv": list(argv), "cwd": cwd, "stdin": stdin, "env": dict(env or {})}
        return self._run("run", args, seconds)

    def run_git(
        self,
        argv: Sequence[str],
        folder: str,
        stdin: str,
        env: Mapping[str, str],
        seconds: float,
        alone: bool,
        sandbox: str,
    ) -> Ran:
        """As `run`, for git or a script that calls it. For `sandbox`, see `fleet.host.checkout`.

        With `alone`, raises BlockingIOError while another such call still runs in the folder.
        """
        args = {"argv": list(argv), "cwd": folder, "stdin": stdin, "env": dict(env)}
        return self._run("run_git", {**args, "alone": alone, "sandbox": sandbox}, seconds)

    def _run(self, name: str, args: Mapping[str, Any], seconds: float) -> Ran:
        ran = self._line.call(name, {**args, "seconds": seconds}, seconds + CALL_SECONDS)
        if ran is None:
            raise Uncertain(
                f"{args['argv'][0]} did not finish within {seconds:g} s on {self.host}."
            )
        return Ran(*ran)

    def start(self, argv: Sequence[str], *, cwd: str | None = None) -> int:
        """Start a detached program, keep none of its output, and give its pid."""
        return int(self._call("start", argv=list(argv), cwd=cwd))

    def start_check(self, path: str) -> None:
        """Have `fleet.host.check` carry out the order at `<path>.order`, detached."""
        self._call("start_check", path=path)

    def glob(self, *patterns: str) -> list[FileInfo]:
        """Sorted by path. Escape the fixed part of a pattern with `glob.escape`."""
        return [FileInfo(*row) for row in self._call("glob", patterns=patterns)]

    def read(self, path: str, offset: int = 0, length: int | None = None) -> bytes:
        """A negative offset counts from the end."""
        return unpack(self._call("read", path=path, offset=offset, length=length))

    def read_all(self, *patterns: str) -> dict[str, bytes]:
        """Small files, in one round trip."""
        found = self._call("read_all", patterns=patterns)
        return {path: unpack(data) for path, data in found.items()}

    def lines_with(
        self,
        path: str,
        needles: Iterable[str | bytes],
        *,
        offset: int = 0,
        first: int | None = None,
        last: int | None = None,
    ) -> list[bytes]:
        """The finished lines that hold every needle, in file order and without their newlines.

        `first` or `last` keeps that many; `last` searches backwards.
        """
        packed = [pack(each.encode() if isinstance(each, str) else each) for each in needles]
        limits = {"offset": offset, "first": first, "last": last}
        return list(map(unpack, self._call("lines_with", path=path, needles=packed, **limits)))

    def scan(
        self, path: str, needles: Sequence[str], pairing: tuple[str, str] | None = None
    ) -> Iterator[bytes]:
        """As `lines_with`, but a page at a time, so that a file of any size takes little memory.

        `pairing` has two patterns that each capture an id. A line in which the second finds an id
        that the first found in a line just before it is given too.
        """
        offset: int | None = 0
        awaited: list[str] = []
        while offset is not None:
            wanted = {"needles": needles, "pairing": pairing, "awaited": awaited}
            lines, offset, awaited = self._call("page", path=path, offset=offset, **wanted)
            yield from map(unpack, lines)

    def rows_around(
        self, path: str, needles: Sequence[str], end: int | None, before: int, after: int
    ) -> tuple[int, list[tuple[int, object]]]:
        """So many JSON lines that hold any needle, before the offset `end` and from it on.

        Gives the `end` for going further back, and each row with its offset and long texts cut.
        """
        limits = {"end": end, "before": before, "after": after}
        start, rows = self._call("rows_around", path=path, needles=list(needles), **limits)
        return start, rows

    def digests(self, paths: Sequence[str]) -> list[str]:
        """For each path, a word that changes with its content: `EMPTY`, or none if missing."""
        return list(self._call("digests", paths=list(paths)))

    def write(self, path: str, data: bytes, mode: int = 0o600) -> None:
        """Atomic. Makes missing folders, and writes through a symbolic link."""
        self._call("write", path=path, data=pack(data), mode=mode)

    def remove(self, path: str) -> None:
        """A missing file is fine."""
        self._call("remove", path=path)

    def is_locked(self, path: str) -> bool:
        """Whether some process holds a flock on the file. Nobody does on a missing one."""
        return bool(self._call("is_locked", path=path))

    def processes(self, pids: Iterable[int] | None = None) -> list[Process]:
        return self._listing("processes", pids=None if pids is None else list(pids))

    def children(self, pid: int) -> list[Process]:
        """All descendants."""
        return self._listing("children", pid=pid)

    def living(self, pids: Iterable[int]) -> set[int]:
        """Cheap: it starts no program."""
        return set(self._call("living", pids=list(pids)))

    def end(self, processes: Iterable[Process]) -> list[Process]:
        """TERM and then KILL those whose pid and start still match. Gives the survivors."""
        return self._listing("end", targets=list(processes))

    def send(self, socket_path: str, data: bytes) -> None:
        """Connect to a Unix socket, write, and close."""
        self._call("send", path=socket_path, data=pack(data))

    def connect(self, socket_path: str) -> socket.socket:
        """A local socket whose far end is that Unix socket. It closes when the link is cut."""
        return self._line.connect("open_stream", {"path": socket_path})

    def terminal(self, argv: Sequence[str], cwd: str, columns: int, rows: int) -> socket.socket:
        """A local socket to a program in a pseudo-terminal, as `fleet.host.terminals` describes.
        Closing it hangs the program up, and so does a cut link."""
        args = {"argv": list(argv), "cwd": cwd, "size": [columns, rows]}
        return self._line.connect("open_terminal", args)

    def keep_awake(self, wanted: bool) -> None:
        """Keep a Mac from sleeping. It ends with the helper, so ask again after a reconnect."""
        self._call("keep_awake", wanted=wanted)

    def _call(self, name: str, **args: Any) -> Any:
        return self._line.call(name, args, CALL_SECONDS)

    def _listing(self, name: str, **args: Any) -> list[Process]:
        return [Process(*row) for row in self._call(name, **args)]
