from django.db import models

from ledger.models import Notification


class TelegramOffset(models.Model):
    """How far a bot's updates have been handled. It moves only after their commands commit."""

    bot = models.CharField(max_length=20, unique=True, help_text="The bot's id, not its token.")
    next_update = models.BigIntegerField()
    moved_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"bot {self.bot} at update {self.next_update}"


class TelegramMessage(models.Model):
    """A message that Coop still edits: a todo's progress, or a result that lacks its evidence."""

    channel = models.TextField()
    message_id = models.BigIntegerField()
    notification = models.ForeignKey(Notification, models.CASCADE, related_name="+")
    shown = models.CharField(max_length=64, help_text="A digest of its text and buttons.")

    def __str__(self) -> str:
        return f"message {self.message_id} of {self.channel}"
