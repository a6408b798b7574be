"""Telegram as a channel of the outbox."""

from dataclasses import dataclass

from django.conf import settings

from activity.notify.channels import Notice, NotSent, Unsendable
from control.telegram.bot import Bot, BotError
from control.telegram.text import MESSAGE, cut, inviting_reply, units


@dataclass(frozen=True)
class TelegramChannel:
    bot: Bot
    user_id: int  # which is also the id of the private chat with that user

    @property
    def name(self) -> str:
        return f"telegram:{self.bot.id}:{self.user_id}"

    def send(self, notice: Notice) -> None:
        text = _fitted(f"{notice.heading}\n\n{notice.text}")
        if not notice.about_queue:
            text = inviting_reply(notice.todo_id, text)
        try:
            self.bot.send(self.user_id, text, notice.silent)
        except BotError as error:
            # A chat that is not found is mended by pressing Start, and then the message can go.
            is_hopeless = error.status == 400 and "chat not found" not in str(error)
            raise (Unsendable if is_hopeless else NotSent)(str(error), error.retry_after) from None


def _fitted(text: str) -> str:
    """The last line says where to answer, so a cut leaves it."""
    if units(text) <= MESSAGE:
        return text
    quotation, _, last_line = text.rpartition("\n")
    quotation = cut(quotation, max(MESSAGE - units(last_line), MESSAGE // 2))
    return cut(f"{quotation}\n{last_line}", MESSAGE + 1)


def channels() -> list[TelegramChannel]:
    config = settings.COOP
    if not (config.telegram_token and config.telegram_user_id):
        return []
    bot = Bot(config.telegram_token, config.telegram_api_url)
    return [TelegramChannel(bot, config.telegram_user_id)]
