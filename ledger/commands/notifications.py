"""Telling the owner, putting away what he no longer needs, and each channel's way through it."""

from collections.abc import Collection
from typing import Any

from django.db.models import Max, QuerySet

from ledger import clock
from ledger.commands.core import Origin, announce, command, record, update
from ledger.models import Event, Host, Notification, Outbox, Todo
from ledger.queries.notifications import is_of_whole_queue
from ledger.wire.masking import excerpt


def notify(
    event: Event, kind: Notification.Type, todo: Todo, host: Host, text: str, **cause: Any
) -> None:
    """Tell the owner of an event, in the transaction that records it."""
    announce("notification.made")
    of_todo = f"#{todo.pk} {short_title(todo)} ({host})"
    Notification.objects.create(
        type=kind,
        event=event,
        todo=todo,
        host=host,
        heading="The queue" if is_of_whole_queue(event) else of_todo,
        text=excerpt(text, 2500),
        created_at=clock.now(),
        **cause,
    )


def short_title(todo: Todo) -> str:
    return excerpt(" ".join(todo.title.split()), 120)


@command
def mark_seen(origin: Origin, notifications: QuerySet[Notification]) -> int:
    """A seen escalation has not passed: it still keeps its evidence from escalating again."""
    unseen = list(notifications.filter(seen_at=None))
    for notification in unseen:
        now = clock.now()
        update(notification, seen_at=now, passed_at=None if notification.cause else now)
        record(origin, "seen", notification)
    return len(unseen)


@command
def mark_passed(notifications: QuerySet[Notification]) -> None:
    notifications.update(passed_at=clock.now())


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


@command
def hush_from(outbox: Outbox, notification_id: int | None) -> None:
    update(outbox, hushed_from=notification_id)
