"""Sending each notification to each channel: once, in order, and only while its cause lasts."""

import logging
import threading
from collections.abc import Iterable
from datetime import timedelta

from django.conf import settings
from django.db import connection
from django.db.models import Max, Q

from activity.notify import inbox, quiet
from activity.notify.channels import Channel, Notice, NotSent, Unsendable
from fleet.queue import holdups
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
        for outbox in Outbox.objects.filter(Q(handled_to__lt=newest) | ~Q(hushed_from=None)):
            if outbox.handled_to >= newest and quiet.is_quiet(beat.now):
                beat.again_in(60 - beat.now.second)  # quiet hours end on a full minute
                continue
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
    if outbox.hushed_from and outbox.due_at <= clock.now() and not quiet.is_quiet(clock.now()):
        _send_digest(channel, outbox)
    while outbox.due_at <= clock.now() and (notification := _next_after(outbox.handled_to)):
        if not _is_wanted(notification):
            notifications.move_past(outbox, notification.pk)
        elif _awaits_link(notification):
            return
        else:
            notice = notice_of(notification)
            if notice.hushed and not outbox.hushed_from:
                notifications.hush_from(outbox, notification.pk)
            _attempt(channel, outbox, notice, notification.pk)


def _send_digest(channel: Channel, outbox: Outbox) -> None:
    hushed = Notification.objects.filter(id__range=(outbox.hushed_from, outbox.handled_to))
    news = [each for each in hushed.exclude(type=Type.ACCEPTED).order_by("id") if _is_wanted(each)]
    if not news or _attempt(channel, outbox, quiet.digest(news), outbox.handled_to):
        notifications.hush_from(outbox, None)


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


def _holdup(notification: Notification) -> holdups.Holdup | None:
    todos = [notification.todo] if notification.type in inbox.BLOCKING else []
    return holdups.of_todos(todos).get(notification.todo_id)


def _terminal_page(notification: Notification) -> str:
    """For a chat that no reply can help, if a phone can reach Coop."""
    if not settings.COOP.public_url or notification.type not in (Type.WAITING, Type.ESCALATION):
        return ""
    chat = facts_of([notification.todo])[notification.todo_id].session
    if not (chat and chat.is_stuck and chat.can_be_reached):
        return ""
    return f"{settings.COOP.public_url}/todos/{notification.todo_id}/terminal"


def notice_of(notification: Notification) -> Notice:
    text, session = notification.text, _accepting_chat(notification)
    if holdup := _holdup(notification):
        text = f"{holdup['text']}\n\n{text}"
    if session and session.answer_at not in text:
        text += f"\n\nOpen it: {session.answer_at}"
    if page := _terminal_page(notification):
        text += f"\n\nIts terminal: {page}"
    if _is_being_retried(notification) and _tells_of_limit(notification):
        text = f"{RETRIED}\n\n{text}"
    is_quiet = quiet.is_quiet(clock.now())
    return Notice(
        notification.type,
        notification.todo_id,
        notification.heading,
        text,
        silent=bool(session) or is_quiet,
        notification_id=notification.pk,
        hushed=is_quiet,
        about_queue=is_of_whole_queue(notification.event),
    )


def _attempt(channel: Channel, outbox: Outbox, notice: Notice, up_to: int) -> bool:
    """Whether that is the end of it: it was sent, or is given up."""
    notifications.begin_attempt(outbox, _pause(outbox.attempts + 1))
    try:
        channel.send(notice)
    except NotSent as failure:
        return _fail(outbox, up_to, failure)
    except Exception as error:
        # Its words may hold the service's address, and with that a secret.
        return _fail(outbox, up_to, NotSent(f"Sending raised {type(error).__name__}."))
    notifications.mark_sent(outbox, up_to)
    return True


def _pause(attempts: int) -> int:
    return min(int(2 ** (attempts - 1)), LONGEST_PAUSE_SECONDS)


def _fail(outbox: Outbox, up_to: int, failure: NotSent) -> bool:
    problem = excerpt(storable(str(failure)), 300)
    if problem != outbox.problem:
        logger.warning("%s did not take notification %s: %s", outbox, up_to, problem)
    notifications.mark_failed(outbox, max(_pause(outbox.attempts), failure.retry_after), problem)
    if is_given_up := isinstance(failure, Unsendable) or outbox.attempts >= MOST_ATTEMPTS:
        notifications.move_past(outbox, up_to)
    return is_given_up
