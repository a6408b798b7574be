"""Waiting for a vendor's program, which announces nothing."""

import time
from collections.abc import Callable
from typing import TypeVar

Found = TypeVar("Found")

FLUSH_SECONDS = 2  # a chat can call a tool a moment before its prompt is on the disk


def awaited(probe: Callable[[], Found], seconds: float) -> Found:
    """The first true value of `probe`, or its last when the time is up."""
    deadline = time.monotonic() + seconds
    while not (found := probe()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return found
