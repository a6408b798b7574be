"""Telling the owner, and putting away what he no longer needs to be told."""

from typing import Any

from django.db.models import QuerySet

from ledger import clock
from ledger.commands.core import Origin, command, record, update
from ledger.models import Event, Host, Notification, Todo
from ledger.queries.notifications import is_of_whole_queue
from ledger.wire.masking import excerpt


def notify(
    event: Event, kind: Notification.Type, todo: Todo, host: Host, text: str, **cause: Any
) -> None:
    """Tell the owner of an event, in the transaction that records it."""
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
