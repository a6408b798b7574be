"""Telegram as a channel of the outbox, and the messages that Coop keeps up to date there."""

import contextlib
import logging
import threading
import time
from dataclasses import dataclass

from django.conf import settings
from django.db import connection
from django.db.models import Max

from activity.notify.channels import Notice, NotSent, Unsendable
from activity.notify.outbox import notice_of
from control.models import TelegramMessage
from control.telegram.bot import Bot, BotError
from control.telegram.notices import Drawing, draw
from control.telegram.screens import editing, sending
from fleet.scheduler import Beat, woken_by
from ledger.commands.core import writing
from ledger.models import Event, Notification

logger = logging.getLogger(__name__)

# Telegram asks for no more than about one message a second in a chat.
ROUND_SECONDS, EDIT_SECONDS = 2, 1
SECONDS_AFTER_TROUBLE = 30


@dataclass(frozen=True)
class TelegramChannel:
    bot: Bot
    user_id: int  # which is also the id of the private chat with that user

    @property
    def name(self) -> str:
        return f"telegram:{self.bot.id}:{self.user_id}"

    def send(self, notice: Notice) -> None:
        if notice.type == Notification.Type.ACCEPTED and self._continues_progress(notice):
            return
        drawing = draw(notice)
        try:
            sent = self.bot.make(sending(self.user_id, drawing.screen, notice.silent))
        except BotError as error:
            raise (Unsendable if _is_hopeless(error) else NotSent)(
                str(error), error.retry_after
            ) from None
        if drawing.is_live:
            with writing():
                TelegramMessage.objects.create(
                    channel=self.name,
                    message_id=sent["message_id"],
                    notification_id=notice.notification_id,
                    shown=drawing.digest,
                )

    def _continues_progress(self, notice: Notice) -> bool:
        """After a handover, the todo's one message tells of its new worker."""
        of_todo = {"notification__todo": notice.todo_id, "notification__type": notice.type}
        with writing():
            rows = TelegramMessage.objects.filter(channel=self.name, **of_todo)
            return bool(rows.update(notification=notice.notification_id))

    def refresh(self) -> int:
        """Edit the messages that have changed, and give their number. Raises BotError."""
        edited = 0
        for message in TelegramMessage.objects.select_related("notification").order_by("id"):
            if message.channel != self.name:  # of an earlier bot or user
                self._keep(message, None)
                continue
            drawing = draw(notice_of(message.notification))
            if drawing.digest != message.shown:
                edited += 1
                self._keep(message, drawing if self._edit(message, drawing) else None)
            elif not drawing.is_live:
                self._keep(message, None)
        return edited

    def _edit(self, message: TelegramMessage, drawing: Drawing) -> bool:
        """False for a message that the owner has deleted."""
        try:
            self.bot.make(editing(self.user_id, message.message_id, drawing.screen))
        except BotError as error:
            if _is_hopeless(error):
                return False
            raise
        return True

    def _keep(self, message: TelegramMessage, drawing: Drawing | None) -> None:
        row = TelegramMessage.objects.filter(pk=message.pk, notification=message.notification)
        with writing():
            if drawing and drawing.is_live:
                row.update(shown=drawing.digest)
            else:
                row.delete()


def _is_hopeless(error: BotError) -> bool:
    """A chat that is not found is mended by pressing Start, and then the message can go."""
    return error.status == 400 and "chat not found" not in str(error)


def channels() -> list[TelegramChannel]:
    config = settings.COOP
    if not (config.telegram_token and config.telegram_user_id):
        return []
    bot = Bot(config.telegram_token, config.telegram_api_url)
    return [TelegramChannel(bot, config.telegram_user_id)]


@woken_by()
class Editing:
    """The heartbeat's duty: once the ledger has changed, have a thread refresh the messages."""

    def __init__(self) -> None:
        self._channels = channels()
        self._thread: threading.Thread | None = None
        self._drawn: object = None

    def __call__(self, beat: Beat) -> None:
        rows = TelegramMessage.objects.order_by("id").values_list("notification", flat=True)
        if not (self._channels and rows):
            return
        beat.again_in(ROUND_SECONDS)
        state = (list(rows), Event.objects.aggregate(Max("id")))
        if state != self._drawn and not (self._thread and self._thread.is_alive()):
            self._thread = threading.Thread(target=self._round, args=[state], daemon=True)
            self._thread.start()

    def _round(self, state: object) -> None:
        with contextlib.closing(connection):
            try:
                pause: float = ROUND_SECONDS + EDIT_SECONDS * self._channels[0].refresh()
                self._drawn = state
            except BotError as error:
                pause = error.retry_after or SECONDS_AFTER_TROUBLE
            except Exception:
                logger.exception("Telegram's messages could not be refreshed.")
                pause = SECONDS_AFTER_TROUBLE
        time.sleep(pause)
