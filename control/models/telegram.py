from django.db import models


class TelegramOffset(models.Model):
    """How far a bot's updates have been handled. It moves only after their commands commit."""

    bot = models.CharField(max_length=20, unique=True, help_text="The bot's id, not its token.")
    next_update = models.BigIntegerField()
    moved_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"bot {self.bot} at update {self.next_update}"
