"""django-q2's ORM broker, woken by nudges in place of polling."""

import logging
import time
from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

from django.core.cache.backends.dummy import DummyCache
from django.db import DatabaseError, InterfaceError, connection
from django.utils import timezone
from django_q.brokers.orm import ORM

from fleet.nudges import Listener, nudge

logger = logging.getLogger(__name__)
Result = TypeVar("Result")

LOOK_ANYWAY_SECONDS = 5
RETRY_SECONDS = 1


class NudgedBroker(ORM):  # type: ignore[misc]
    @staticmethod
    def get_cache() -> DummyCache:
        return DummyCache("", {})

    @cached_property
    def _listener(self) -> Listener:
        return Listener("tasks")

    def dequeue(self) -> list[tuple[int, str]]:
        listener = self._listener  # made before the look, so that no nudge falls between the two
        tasks: list[tuple[int, str]] | None = _patiently(super().dequeue)
        if tasks is None:
            listener.wait(LOOK_ANYWAY_SECONDS)
        return tasks or []

    def acknowledge(self, task_id: int) -> None:
        _patiently(lambda: self.delete(task_id))
        nudge("heartbeat")

    def free_claimed(self) -> None:
        """Offer again what a dead cluster had taken. A task that runs twice does no harm."""
        now = timezone.now()
        _patiently(lambda: self.get_connection().filter(lock__gt=now).update(lock=now))


def _patiently(query: Callable[[], Result]) -> Result:
    """Wait out a full disk or a restart of the database, which would else end the cluster."""
    while True:
        try:
            return query()
        except (DatabaseError, InterfaceError) as error:
            logger.warning("The task queue waits for the database: %s", error)
            connection.close()
            time.sleep(RETRY_SECONDS)
