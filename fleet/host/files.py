"""The helper's primitives for files."""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import os
import re
import stat
import threading
from collections.abc import Iterator
from glob import iglob
from itertools import islice
from typing import BinaryIO

from fleet.host.channel import pack, unpack
from fleet.host.durable import write_file

BLOCK = 1 << 18
PAGE_BYTES = 1 << 20
SCANNED_FOR_A_PAGE = 1 << 26
MOST_AWAITED = 200
LARGEST_HASHED = 1 << 20
EMPTY = "empty"
_trying_a_lock = threading.Lock()  # or two tries would see each other


def glob(patterns: list[str]) -> list[tuple[str, int, float]]:
    found = []
    for path in _matches(patterns):
        with contextlib.suppress(FileNotFoundError):
            info = os.stat(path)
            found.append((path, info.st_size, info.st_mtime))
    return found


def read(path: str, offset: int = 0, length: int | None = None) -> str:
    with open(path, "rb") as file:
        _seek(file, offset)
        return pack(file.read(-1 if length is None else length))


def read_all(patterns: list[str]) -> dict[str, str]:
    found = {}
    for path in filter(os.path.isfile, _matches(patterns)):
        with contextlib.suppress(FileNotFoundError):
            found[path] = read(path)
    return found


def lines_with(
    path: str, needles: list[str], offset: int, first: int | None, last: int | None
) -> list[str]:
    wanted = [unpack(needle) for needle in needles]
    with open(path, "rb") as file:
        _seek_line(file, offset)
        lines = _forwards(file) if last is None else _backwards(file)
        matches = (pack(line) for line in lines if all(needle in line for needle in wanted))
        return list(islice(matches, first)) if last is None else list(islice(matches, last))[::-1]


def page(
    path: str, needles: list[str], offset: int, pairing: list[str] | None, awaited: list[str]
) -> tuple[list[str], int | None, list[str]]:
    """Some lines for `Link.scan`, where the next page begins, and the ids that it looks out for."""
    wanted, found, size = [needle.encode() for needle in needles], [], 0
    asks, answers = (re.compile(each.encode()) for each in pairing or ["(?!)"] * 2)
    ids = [each.encode() for each in awaited]
    with open(path, "rb") as file:
        position = file.seek(offset)
        for line in _forwards(file):
            position += len(line) + 1
            matches = all(needle in line for needle in wanted)
            if matches or (ids and not set(answers.findall(line)).isdisjoint(ids)):
                found.append(pack(line))
                size += len(line)
            if matches:
                ids = (ids + asks.findall(line))[-MOST_AWAITED:]
            if size >= PAGE_BYTES or position - offset >= SCANNED_FOR_A_PAGE:
                return found, position, [each.decode(errors="replace") for each in ids]
    return found, None, []


def digests(paths: list[str]) -> list[str]:
    return [_digest(path) for path in paths]


def _digest(path: str) -> str:
    try:
        info = os.lstat(path)
        if stat.S_ISLNK(info.st_mode):
            content = os.fsencode(os.readlink(path))
        elif stat.S_ISDIR(info.st_mode):
            return "folder"
        elif not (info.st_size and stat.S_ISREG(info.st_mode)):
            return EMPTY
        elif info.st_size > LARGEST_HASHED or not os.access(path, os.R_OK):
            return f"{info.st_size} {info.st_mtime_ns}"
        else:
            with open(path, "rb") as file:
                content = file.read()
    except (FileNotFoundError, NotADirectoryError):
        return ""
    return hashlib.sha256(content).hexdigest()[:16]


def write(path: str, data: str, mode: int) -> None:
    write_file(path, unpack(data), mode)


def is_locked(path: str) -> bool:
    try:
        with _trying_a_lock, open(path, "rb") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            fcntl.flock(file, fcntl.LOCK_UN)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


def _matches(patterns: list[str]) -> list[str]:
    return sorted({path for pattern in patterns for path in iglob(pattern, recursive=True)})


def _seek(file: BinaryIO, offset: int) -> int:
    return file.seek(offset if offset >= 0 else max(0, os.fstat(file.fileno()).st_size + offset))


def _seek_line(file: BinaryIO, offset: int) -> None:
    """Go to the first line that begins at or after the offset."""
    if position := _seek(file, offset):
        file.seek(position - 1)
        file.readline()


def _forwards(file: BinaryIO) -> Iterator[bytes]:
    for line in file:
        if not line.endswith(b"\n"):
            return  # it is still being written
        yield line[:-1]


def _backwards(file: BinaryIO) -> Iterator[bytes]:
    return islice(_pieces_backwards(file), 1, None)  # what follows the last newline is unfinished


def _pieces_backwards(file: BinaryIO) -> Iterator[bytes]:
    start, position = file.tell(), file.seek(0, os.SEEK_END)
    rest = b""
    while position > start:
        size = min(max(BLOCK, len(rest)), position - start)
        position = file.seek(position - size)
        rest, *pieces = (file.read(size) + rest).split(b"\n")
        yield from reversed(pieces)
    yield rest
