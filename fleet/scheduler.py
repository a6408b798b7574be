"""What the heartbeat's duties share: one beat, the tasks that they start, and what wakes them."""

import math
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from fnmatch import fnmatchcase
from typing import Any, NamedTuple, TypeVar

from django.conf import settings
from django.dispatch import receiver
from django_q.brokers import get_broker
from django_q.conf import Conf
from django_q.models import OrmQ
from django_q.tasks import async_task

from fleet.host import calls
from fleet.links.hub import Hub
from fleet.nudges import nudge
from ledger.commands.core import committed
from ledger.models import Host

LAUNCH_LANE = "launch"
TASKS_FOR_A_HOST = 2
# As long as `todo enroll` and `todo accept` wait out an outage of Coop.
CATCH_UP_SECONDS = calls.PATIENCE_SECONDS
BINDING_ENDS = ("dispatch.resolved", "dispatch.released", "dispatch.stolen", "dispatch.closed")

Declared = TypeVar("Declared", bound=Callable[..., object])
WAKING_EVENTS: dict[object, tuple[str, ...]] = {}


def woken_by(*patterns: str) -> Callable[[Declared], Declared]:
    """Declare a duty, with the kinds of event that can make its work due at once.

    No other event wakes the heartbeat, since a beat would only take time from the request.
    """

    def declare(duty: Declared) -> Declared:
        WAKING_EVENTS[duty] = patterns
        return duty

    return declare


@receiver(committed)
def _wake_heartbeat(kinds: set[str], **_: Any) -> None:
    patterns = [pattern for each in WAKING_EVENTS.values() for pattern in each]
    if any(fnmatchcase(kind, pattern) for kind in kinds for pattern in patterns):
        nudge("heartbeat")


class Job(NamedTuple):
    task: str
    args: tuple[Any, ...]
    host_id: int | None
    lane: str


class Dispatcher:
    """Turns jobs into django-q2 tasks, so that no host can occupy every task worker."""

    def __init__(self) -> None:
        self._in_flight: dict[int, Job] = {}
        self._pauses: dict[Job, float] = {}
        self._not_before: dict[Job, float] = {}

    def forget_finished(self) -> None:
        """A pause counts from a job's end, or a slow one that fails would keep its lane."""
        now = time.monotonic()
        self._not_before = {job: at for job, at in self._not_before.items() if at > now}
        if self._in_flight:
            waiting = OrmQ.objects.filter(pk__in=self._in_flight).values_list("pk", flat=True)
            for row_id in self._in_flight.keys() - set(waiting):
                job = self._in_flight.pop(row_id)
                self._not_before[job] = now + self._pauses.pop(job)

    def start(self, job: Job, pause: float) -> bool:
        if job in self._not_before or not self._has_room(job):
            return False
        broker = _Remembering()
        async_task(job.task, *job.args, broker=broker)
        self._in_flight[broker.row_id] = job
        self._pauses[job] = pause
        nudge("tasks")
        return True

    def _has_room(self, job: Job) -> bool:
        lanes = Counter(other.lane for other in self._in_flight.values())
        beside = [other.lane for other in self._in_flight.values() if other.host_id == job.host_id]
        if job.lane in beside or len(beside) >= TASKS_FOR_A_HOST + (job.lane == LAUNCH_LANE):
            return False
        # One worker is kept for launches, and one from them.
        alike = (
            lanes[LAUNCH_LANE] if job.lane == LAUNCH_LANE else lanes.total() - lanes[LAUNCH_LANE]
        )
        return bool(alike < Conf.WORKERS - 1)


class _Remembering:
    """`async_task` does not say which row it queued."""

    def __init__(self) -> None:
        self._broker = get_broker()
        self.list_key = self._broker.list_key
        self.row_id = 0

    def enqueue(self, package: str) -> int:
        self.row_id = self._broker.enqueue(package)
        return self.row_id


@dataclass
class Beat:
    """Duties run on the heartbeat's thread: they query and command, and never call a host."""

    now: datetime
    # Since the heartbeat started or office woke from sleep. Deadlines wait for the world to
    # catch up before they are acted on.
    awake_seconds: float
    hosts: dict[int, Host]
    hub: Hub
    dispatcher: Dispatcher
    next_in: float = math.inf

    def again_in(self, seconds: float = 0) -> None:
        """Without this or a nudge, the heartbeat rests. It beats no faster than its setting."""
        self.next_in = min(self.next_in, seconds)

    @property
    def has_caught_up(self) -> bool:
        patience = min(CATCH_UP_SECONDS, settings.COOP.launch_expiry_seconds)
        return bool(self.awake_seconds >= patience)

    def is_up(self, host_id: int) -> bool:
        return host_id in self.hosts and self.hosts[host_id].reachable

    def start(
        self,
        task: Callable[..., None],
        *args: Any,
        lane: str,
        host_id: int | None = None,
        pause: float = 0.25,
    ) -> bool:
        """Queue a task if its host is up, its lane there is free, and its `pause` has passed.

        When this gives False, the duty offers the job again on a later beat.
        """
        if host_id is not None and not self.is_up(host_id):
            return False  # its link nudges the heartbeat when it returns
        self.again_in()
        job = Job(f"{task.__module__}.{task.__name__}", args, host_id, lane)
        return self.dispatcher.start(job, pause)
