"""Writing a file so that a crash leaves the old one or the new one."""

import contextlib
import os


def write_file(path: str, data: bytes, mode: int = 0o600) -> None:
    folder, name = os.path.split(os.path.realpath(path))  # a linked dotfile stays a link
    os.makedirs(folder, 0o700, exist_ok=True)
    draft = os.path.join(folder, f".coop-{os.urandom(6).hex()}")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(data)
            file.flush()
            os.fchmod(file.fileno(), mode)
            os.fsync(file.fileno())
        os.replace(draft, os.path.join(folder, name))
    finally:
        remove_file(draft)
    _sync_folder(folder)


def remove_file(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(path)


def _sync_folder(folder: str) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
