"""When each part last showed life, in memory that all the parts share."""

import math
import multiprocessing
import time

from django.conf import settings

LATE_SECONDS = 20


class Liveness:
    def __init__(self, parts: list[str]) -> None:
        self._parts = parts
        self._times = multiprocessing.RawArray("d", [-math.inf] * len(parts))

    def beat(self, part: str) -> None:
        self._times[self._parts.index(part)] = time.monotonic()

    def stop(self, part: str) -> None:
        self._times[self._parts.index(part)] = -math.inf

    def overdue_seconds(self, part: str) -> float:
        due: float = self._times[self._parts.index(part)] + settings.COOP.heartbeat_seconds
        return time.monotonic() - due

    def running(self) -> dict[str, bool]:
        return {part: self.overdue_seconds(part) < LATE_SECONDS for part in self._parts}
