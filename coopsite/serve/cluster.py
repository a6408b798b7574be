"""The part that runs tasks: a django-q2 cluster whose members end with it."""

import faulthandler
import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
import uuid
from multiprocessing.connection import wait
from typing import Any

from django_q.cluster import Sentinel
from django_q.conf import Conf
from django_q.monitor import monitor
from django_q.pusher import pusher
from django_q.signals import post_execute_in_worker, pre_execute
from django_q.worker import worker

from coopsite.serve import children
from coopsite.serve.broker import NudgedBroker
from coopsite.serve.liveness import Liveness

logger = logging.getLogger(__name__)

GUARD_SECONDS = 2
FINISH_SECONDS = 2


def run(name: str, liveness: Liveness) -> None:
    cluster = Cluster(None, None, uuid.uuid4(), start=False)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        cluster.spawn_cluster()
        while cluster.is_whole():
            liveness.beat(name)
            wait([member.sentinel for member in cluster.members()], GUARD_SECONDS)
    except SystemExit:
        cluster.finish_tasks()
    finally:
        cluster.end()


def watched_worker(*arguments: Any) -> None:
    """A task that is deaf to its time-out ends its worker, and the log shows where it hung."""

    def watch(**_: object) -> None:
        faulthandler.dump_traceback_later(Conf.RETRY, exit=True)

    def rest(**_: object) -> None:
        faulthandler.cancel_dump_traceback_later()

    pre_execute.connect(watch)
    post_execute_in_worker.connect(rest)
    worker(*arguments)


def clerk(tasks: Any, results: Any, stopping: Any) -> None:
    """django-q2's pusher and monitor, in one process. Each makes its own broker."""

    def push() -> None:
        try:
            pusher(tasks, stopping)
        except Exception:
            logger.exception("The pusher failed")
        if not stopping.is_set():
            os._exit(1)

    threading.Thread(target=push, daemon=True).start()
    monitor(results)


class Cluster(Sentinel):  # type: ignore[misc]
    """A member that is killed may take a lock of the shared queues with it. So, unlike django-q2's
    own guard, this one never replaces such a member: the whole cluster starts afresh."""

    broker: NudgedBroker
    clerk: Any = None

    def spawn_cluster(self) -> None:
        self.broker.free_claimed()
        for _ in range(self.pool_size):
            self.spawn_worker()
        queues = self.task_queue, self.result_queue
        self.clerk = self._start("clerk", f"{__name__}.clerk", *queues, self.event_out)

    def spawn_worker(self) -> None:
        """django-q2's own would fork on macOS too."""
        timer = multiprocessing.Value("f", -1)
        queues = self.task_queue, self.result_queue
        process = self._start("worker", f"{__name__}.watched_worker", *queues, timer, self.timeout)
        process.timer = timer
        self.pool.append(process)

    def _start(self, role: str, function: str, *arguments: Any) -> Any:
        return children.start(f"{self.name} {role}", function, *arguments)

    def members(self) -> list[Any]:
        return [member for member in (*self.pool, self.clerk) if member]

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
