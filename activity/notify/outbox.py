"""Sending each notification to each channel: once, in order, and only while its cause lasts."""

import logging
import threading
from collections.abc import Iterable
from datetime import timedelta

from django.conf import settings
from django.db import connection
from django.db.models import Max

from activity.notify.channels import Channel, Notice, NotSent, Unsendable
from fleet.scheduler import Beat, woken_by
from ledger import clock
from ledger.commands import notifications
from ledger.models import Dispatch, Notification, Outbox, RateLimit, Session
from ledger.queries.notifications import is_of_whole_queue, standing, told_of
from ledger.queries.standing import facts_of
from ledger.wire.fields import storable
from ledger.wire.masking import excerpt

logger = logging.getLogger(__name__)
Type = Notification.Type

LONGEST_PAUSE_SECONDS = 60
# About a day. A message that its service keeps refusing must not hold up the rest for ever.
MOST_ATTEMPTS = 1440
LINK_PATIENCE = timedelta(seconds=5)
RETRIED = "This may have passed, since Coop has had the worker try again."


@woken_by("notification.*")
class Post:
    """The heartbeat's duty. A channel with work gets a thread, where a task could wait its turn
    behind a service that hangs."""

    def __init__(self, channels: Iterable[Channel]) -> None:
        self._channels = {channel.name: channel for channel in channels}
        self._senders: dict[str, threading.Thread] = {}
        self._opened = False

    def __call__(self, beat: Beat) -> None:
        if not self._opened:
            notifications.keep_channels(self._channels)
            self._opened = True
        if not self._channels:
            return
        newest = Notification.objects.aggregate(id=Max("id"))["id"] or 0
        for outbox in Outbox.objects.filter(handled_to__lt=newest):
            beat.again_in((outbox.due_at - beat.now).total_seconds())
            if outbox.due_at <= beat.now:
                self._start(self._channels[outbox.channel])

    def _start(self, channel: Channel) -> None:
        if not ((sender := self._senders.get(channel.name)) and sender.is_alive()):
            sender = threading.Thread(target=_drain_and_close, args=[channel], daemon=True)
            self._senders[channel.name] = sender
            sender.start()


def _drain_and_close(channel: Channel) -> None:
    try:
        drain(channel)
    finally:
        connection.close()


def drain(channel: Channel) -> None:
    """Send until nothing is left, or something has to wait."""
    outbox = Outbox.objects.get(channel=channel.name)
    while outbox.due_at <= clock.now() and (notification := _next_after(outbox.handled_to)):
        if not _is_wanted(notification):
            notifications.move_past(outbox, notification.pk)
        elif _awaits_link(notification):
            return
        else:
            _attempt(channel, outbox, notification)


def _next_after(notification_id: int) -> Notification | None:
    return Notification.objects.filter(id__gt=notification_id).order_by("id").first()


def _is_wanted(notification: Notification) -> bool:
    if notification.seen_at:
        return False
    # A reply may have crossed a result, so only seeing a result makes it needless.
    return (
        notification.type == Type.RESULT or _stands(notification) or _tells_of_limit(notification)
    )


def _stands(notification: Notification) -> bool:
    return standing(Type(notification.type)).filter(pk=notification.pk).exists()


def _tells_of_limit(notification: Notification) -> bool:
    """No other notice follows while Coop waits a rate limit out, so this one outlasts a retry."""
    own = {"pk": notification.pk, "session__watched": True}
    return any(told_of(limit).filter(**own).exists() for limit in RateLimit.objects.all())


def _is_being_retried(notification: Notification) -> bool:
    session = notification.session
    return session is not None and not session.rate_limited and not _stands(notification)


def _accepting_chat(notification: Notification) -> Session | None:
    if notification.type != Type.ACCEPTED:
        return None
    return Dispatch.objects.get(pk=notification.event.row).session


def _awaits_link(notification: Notification) -> bool:
    """A launched chat gets its link a moment after it starts. Nothing urgent waits for that."""
    session = _accepting_chat(notification)
    if not session or session.link or not session.launched:
        return False
    urgent = Notification.objects.filter(id__gt=notification.pk).exclude(type=Type.ACCEPTED)
    return clock.now() < notification.created_at + LINK_PATIENCE and not urgent.exists()


def _terminal_page(notification: Notification) -> str:
    """For a chat that no reply can help, if a phone can reach Coop."""
    if not settings.COOP.public_url or notification.type not in (Type.WAITING, Type.ESCALATION):
        return ""
    chat = facts_of([notification.todo])[notification.todo_id].session
    if not (chat and chat.is_stuck and chat.can_be_reached):
        return ""
    return f"{settings.COOP.public_url}/todos/{notification.todo_id}/terminal"


def _notice(notification: Notification) -> Notice:
    text, session = notification.text, _accepting_chat(notification)
    if session and session.answer_at not in text:
        text += f"\n\nOpen it: {session.answer_at}"
    if page := _terminal_page(notification):
        text += f"\n\nIts terminal: {page}"
    if _is_being_retried(notification) and _tells_of_limit(notification):
        text = f"{RETRIED}\n\n{text}"
    return Notice(
        notification.type,
        notification.todo_id,
        notification.heading,
        text,
        silent=bool(session),
        about_queue=is_of_whole_queue(notification.event),
    )


def _attempt(channel: Channel, outbox: Outbox, notification: Notification) -> None:
    notice = _notice(notification)
    notifications.begin_attempt(outbox, _pause(outbox.attempts + 1))
    try:
        channel.send(notice)
    except NotSent as failure:
        _fail(outbox, notification, failure)
    except Exception as error:
        # Its words may hold the service's address, and with that a secret.
        _fail(outbox, notification, NotSent(f"Sending raised {type(error).__name__}."))
    else:
        notifications.mark_sent(outbox, notification.pk)


def _pause(attempts: int) -> int:
    return min(int(2 ** (attempts - 1)), LONGEST_PAUSE_SECONDS)


def _fail(outbox: Outbox, notification: Notification, failure: NotSent) -> None:
    problem = excerpt(storable(str(failure)), 300)
    if problem != outbox.problem:
        logger.warning("%s did not take notification %s: %s", outbox, notification.pk, problem)
    notifications.mark_failed(outbox, max(_pause(outbox.attempts), failure.retry_after), problem)
    if isinstance(failure, Unsendable) or outbox.attempts >= MOST_ATTEMPTS:
        notifications.move_past(outbox, notification.pk)
