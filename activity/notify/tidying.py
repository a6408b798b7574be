"""Marking the notifications whose cause has passed, so that they are never looked at again."""

from datetime import datetime, timedelta

from fleet.scheduler import Beat, woken_by
from ledger.commands.notifications import mark_passed
from ledger.models import Notification
from ledger.queries.notifications import ALARMS, not_passed, standing

Type = Notification.Type

ROUND = timedelta(minutes=10)
BATCH = 10_000


def sweep(*types: Type) -> None:
    if not not_passed(*types).exists():
        return
    passed = not_passed(*types).exclude(pk__in=standing(*types).values("pk"))
    if ids := list(passed.values_list("pk", flat=True)[:BATCH]):
        mark_passed(Notification.objects.filter(pk__in=ids))


def sweep_alarms() -> None:
    """Before every look: an alarm that has passed must not stand for the next trouble."""
    sweep(*ALARMS)


@woken_by()
class Tidying:
    """Only keeps the inbox's queries short, so it can wait."""

    def __init__(self) -> None:
        self._swept_at: datetime | None = None

    def __call__(self, beat: Beat) -> None:
        if not self._swept_at or beat.now - self._swept_at > ROUND:
            self._swept_at = beat.now
            sweep(*(kind for kind in Type if kind not in ALARMS))
