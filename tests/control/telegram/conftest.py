import copy
from contextlib import closing
from datetime import timedelta

import pytest

from activity.notify.outbox import drain
from control.telegram.bot import Bot
from control.telegram.channel import TelegramChannel
from control.telegram.poller import Poller
from ledger.commands.notifications import keep_channels
from tests.support.assistant import Door
from tests.support.telegram import OWNER, TOKEN, Telegram


class Phone:
    def __init__(self, telegram, door, bot):
        self.telegram, self.door, self.bot, self.pauses = telegram, door, bot, []
        self.channel = TelegramChannel(bot, OWNER)
        keep_channels([self.channel.name])

    def poll(self):
        """Each poll is a new poller's, as after a restart."""
        Poller(self.bot, OWNER, self.door.client, self.pauses.append).poll()

    def ask(self, text, **more):
        before = len(self.telegram.sent)
        self.telegram.say(text, **more)
        self.poll()
        [reply] = self.telegram.texts[before:]
        return reply

    def get(self, text, **more):
        """The reply as a message, with its buttons."""
        self.ask(text, **more)
        return self.telegram.sent[-1]

    def notified(self):
        drain(self.channel)
        return self.telegram.sent[-1]

    def tap(self, shown, label, times=1):
        """Gives the newest message. Several taps are all made before the first is handled."""
        for _ in range(times):
            self.telegram.press(copy.deepcopy(shown), label)
        self.poll()
        assert not self.telegram.unanswered
        return self.telegram.sent[-1]


@pytest.fixture
def phone(api, tmp_path, monkeypatch):
    monkeypatch.setattr("activity.notify.outbox.LINK_PATIENCE", timedelta(0))
    with (
        Telegram() as telegram,
        Door(api, tmp_path) as door,
        closing(Bot(TOKEN, telegram.url)) as bot,
    ):
        yield Phone(telegram, door, bot)
