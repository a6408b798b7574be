"""The part that runs tasks: a django-q2 cluster whose members end with it."""

import logging
import signal
import sys
import time
import uuid
from collections.abc import Callable
from multiprocessing.connection import wait
from typing import Any

from django_q.cluster import Sentinel
from django_q.worker import worker

from coopsite.serve import children
from coopsite.serve.broker import NudgedBroker
from coopsite.serve.pulses import Pulses

logger = logging.getLogger(__name__)

GUARD_SECONDS = 2
FINISH_SECONDS = 2


def run(name: str, pulses: Pulses) -> None:
    cluster = Cluster(None, None, uuid.uuid4(), start=False)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        cluster.spawn_cluster()
        while cluster.is_whole():
            pulses.beat(name)
            wait([member.sentinel for member in cluster.members()], GUARD_SECONDS)
    except SystemExit:
        cluster.finish_tasks()
    finally:
        cluster.end()


class Cluster(Sentinel):  # type: ignore[misc]
    """A member that is killed may take a lock of the shared queues with it. So, unlike django-q2's
    own guard, this one never replaces such a member: the whole cluster starts afresh."""

    broker: NudgedBroker

    def spawn_cluster(self) -> None:
        self.broker.free_claimed()
        for _ in range(self.pool_size):
            self.spawn_worker()
        # Each makes its own broker, which a spawned process could not unpickle before set-up.
        self.monitor = self._start("django_q.monitor.monitor", self.result_queue)
        self.pusher = self._start("django_q.pusher.pusher", self.task_queue, self.event_out)

    def spawn_process(self, target: Callable[..., None], *arguments: Any) -> None:
        """django-q2's own would fork on macOS too."""
        process = self._start(f"{target.__module__}.{target.__name__}", *arguments)
        if target is worker:
            process.timer = arguments[2]
            self.pool.append(process)

    def _start(self, function: str, *arguments: Any) -> Any:
        return children.start(f"{self.name} {function.rpartition('.')[2]}", function, *arguments)

    def members(self) -> list[Any]:
        return [member for member in (*self.pool, self.monitor, self.pusher) if member]

    def is_whole(self) -> bool:
        """Replaces the workers that retired in good order, after many tasks or a time-out."""
        for retired in [member for member in self.pool if member.exitcode == 0]:
            self.pool.remove(retired)
            self.spawn_worker()
        for member in self.members():
            if member.exitcode is not None and (member.exitcode or member not in self.pool):
                logger.error("%s ended with status %s", member.name, member.exitcode)
                return False
        return True

    def finish_tasks(self) -> None:
        """A moment for a launch that is under way."""
        self.event_out.set()
        deadline = time.monotonic() + FINISH_SECONDS
        while time.monotonic() < deadline and any(w.timer.get_obj().value > 0 for w in self.pool):
            time.sleep(0.02)

    def end(self) -> None:
        for member in self.members():
            member.kill()
        for member in self.members():
            member.join()
