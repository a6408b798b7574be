"""Long polling inside `coop serve`, so that no public address is needed."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from datetime import timedelta

from django.conf import settings
from django.db import connection

from control.client.assistant import Client
from control.models import TelegramOffset
from control.telegram import trouble
from control.telegram.bot import Bot, BotError
from control.telegram.handler import Reply, handle_update, owners_message
from control.telegram.screens import Call, Screen, sending
from fleet.scheduler import Beat, woken_by
from ledger import clock
from ledger.commands.core import writing
from ledger.wire.fields import Json

logger = logging.getLogger(__name__)

WAIT_SECONDS = 30
LONGEST_PAUSE = 30
# About a minute in all. After that the owner is told, so that one update cannot block the rest.
PAUSES_FOR_COOP = (1, 2, 4, 8, 15, 30)
# Telegram keeps an update for a day, and after a quiet week numbers them anew. By then an old
# offset has nothing left to confirm, and could discard new updates.
OFFSET_LIFE = timedelta(days=2)
BROKEN = "Coop failed on that message, and its log says why. Look with /coop list before repeating."


class Poller:
    def __init__(
        self, bot: Bot, user_id: int, client: Client, pause: Callable[[float], None] = time.sleep
    ) -> None:
        self._bot, self._user_id, self._client, self._pause = bot, user_id, client, pause
        self._failures = 0
        self._trouble = ""

    def run(self) -> None:
        while True:
            try:
                self.poll(WAIT_SECONDS)
            except Exception:
                logger.exception("Polling Telegram failed.")
                connection.close()
                self._pause(LONGEST_PAUSE)

    def poll(self, wait: int = 0) -> None:
        try:
            updates = self._bot.updates(self._offset(), wait)
        except BotError as error:
            trouble.note(str(error))
            self._back_off(error)
            return
        trouble.forget()
        self._failures, self._trouble = 0, ""
        for update in updates:
            for call in self._calls_for(update):
                self._make(call)
            self._move_past(update)

    def _calls_for(self, update: Json) -> Sequence[Call]:
        try:
            reply = self._settle(update)
        except Exception:
            logger.exception("Telegram update %s could not be handled.", update["update_id"])
            is_owners = owners_message(update, self._user_id)
            return [sending(self._user_id, Screen(BROKEN))] if is_owners else []
        return reply.calls if reply else []

    def _settle(self, update: Json) -> Reply | None:
        pauses = iter(PAUSES_FOR_COOP)
        while True:
            reply = handle_update(update, self._user_id, self._client, alone=True)
            if not reply or reply.settled or not (seconds := next(pauses, 0)):
                return reply
            self._pause(seconds)

    def _make(self, call: Call) -> None:
        while True:
            try:
                self._bot.make(call)
                return
            except BotError as error:
                self._back_off(error)
                if not error.is_passing:
                    return

    def _back_off(self, error: BotError) -> None:
        if str(error) != self._trouble:
            logger.warning("%s", error)
        self._trouble = str(error)
        self._pause(error.retry_after or min(2**self._failures, LONGEST_PAUSE))
        self._failures += 1

    def _offset(self) -> int | None:
        fresh = TelegramOffset.objects.filter(moved_at__gt=clock.now() - OFFSET_LIFE)
        return fresh.filter(bot=self._bot.id).values_list("next_update", flat=True).first()

    def _move_past(self, update: Json) -> None:
        values = {"next_update": update["update_id"] + 1, "moved_at": clock.now()}
        with writing():
            TelegramOffset.objects.update_or_create(bot=self._bot.id, defaults=values)


@woken_by()
class Polling:
    """The heartbeat's duty: keep one poller's thread alive, if the settings ask for it."""

    def __init__(self) -> None:
        self._thread: threading.Thread | None = None
        trouble.forget()  # an earlier run's, whose settings may have been mended since

    def __call__(self, beat: Beat) -> None:
        config = settings.COOP
        if not (config.telegram_poll and config.telegram_token and config.telegram_user_id):
            return
        if not (self._thread and self._thread.is_alive()):
            bot = Bot(config.telegram_token, config.telegram_api_url)
            poller = Poller(bot, config.telegram_user_id, Client(home=settings.COOP_HOME))
            self._thread = threading.Thread(target=poller.run, name="telegram", daemon=True)
            self._thread.start()
