"""Requests that wait for something to happen."""

import threading
import time
from collections.abc import Callable
from contextlib import closing
from typing import TypeVar

from fleet.nudges import Listener

T = TypeVar("T")

# Each waiting request holds one of the web server's threads.
_places = threading.BoundedSemaphore(3)


def wait_for(probe: Callable[[], T], seconds: float) -> T:
    """The first true value of `probe`, or its last. With no place free, it waits only briefly."""
    if not seconds:
        return probe()
    placed = _places.acquire(blocking=False)
    deadline = time.monotonic() + (seconds if placed else 0.1)
    try:
        with closing(Listener("events")) as listener:
            while not (found := probe()) and (left := deadline - time.monotonic()) > 0:
                listener.wait(min(left, 1))
            return found
    finally:
        if placed:
            _places.release()
