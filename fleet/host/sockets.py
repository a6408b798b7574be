"""Unix sockets under folders of any depth."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

LONGEST_ADDRESS = 100  # macOS allows 104 bytes and Linux 108


@contextmanager
def short_address(path: str) -> Iterator[str]:
    """An address for `path` that is short enough to bind or connect to, valid inside the block."""
    if len(os.fsencode(path)) <= LONGEST_ADDRESS:
        yield path
        return
    import tempfile

    folder, name = os.path.split(os.path.realpath(path))
    with tempfile.TemporaryDirectory(prefix="coop-", dir="/tmp") as nearby:
        os.symlink(folder, os.path.join(nearby, "d"))
        yield os.path.join(nearby, "d", name)
