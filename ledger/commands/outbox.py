"""Each channel's way through the notifications."""

from collections.abc import Collection

from django.db.models import Max

from ledger import clock
from ledger.commands.core import command, update
from ledger.models import Notification, Outbox


@command
def keep_channels(channels: Collection[str]) -> None:
    """A new channel starts with the next notification. So does one that comes back."""
    Outbox.objects.exclude(channel__in=channels).delete()
    newest = Notification.objects.aggregate(id=Max("id"))["id"] or 0
    for channel in channels:
        Outbox.objects.get_or_create(
            channel=channel, defaults={"handled_to": newest, "due_at": clock.now()}
        )


@command
def begin_attempt(outbox: Outbox, retry_in: float) -> None:
    """Committed before sending, so that a ledger that cannot be written causes no flood."""
    update(outbox, attempts=outbox.attempts + 1, due_at=clock.after(retry_in))


@command
def mark_failed(outbox: Outbox, retry_in: float, problem: str) -> None:
    update(outbox, due_at=clock.after(retry_in), problem=problem)


@command
def mark_sent(outbox: Outbox, notification_id: int) -> None:
    update(outbox, handled_to=notification_id, attempts=0, due_at=clock.now(), problem="")


@command
def move_past(outbox: Outbox, notification_id: int) -> None:
    update(outbox, handled_to=notification_id, attempts=0)
