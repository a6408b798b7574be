"""Writing a file so that a crash leaves the old one or the new one."""

from __future__ import annotations

import contextlib
import errno
import os
from collections.abc import Iterator


def write_file(path: str | os.PathLike[str], data: bytes, mode: int = 0o600) -> None:
    path = os.path.realpath(path)  # a linked dotfile stays a link
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    with replacing(path) as draft, open(draft, "wb") as file:
        file.write(data)
        os.fchmod(file.fileno(), mode)


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[str]:
    """An empty private file that becomes `path` when the block ends well, and else vanishes."""
    folder, name = os.path.split(os.path.abspath(path))
    draft = os.path.join(folder, f".{name[:40]}.{os.urandom(6).hex()}")
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        yield draft
        os.fsync(descriptor)
        os.replace(draft, path)
    finally:
        os.close(descriptor)
        remove_file(draft)
    _sync_folder(folder)


def remove_file(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(path)


def _sync_folder(folder: str) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some network disks cannot
            raise
    finally:
        os.close(descriptor)
