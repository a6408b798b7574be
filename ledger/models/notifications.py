from django.db import models

from ledger.models.history import Event
from ledger.models.todos import Todo


class Notification(models.Model):
    """Something that the owner is told, stored with the event that caused it."""

    class Type(models.TextChoices):
        ACCEPTED = "accepted"
        RESULT = "result"
        QUESTION = "question"
        FAILURE = "failure"
        ESCALATION = "escalation"
        WAITING = "waiting"

    type = models.CharField(max_length=10, choices=Type)
    event = models.ForeignKey(Event, models.PROTECT, related_name="notifications")
    todo = models.ForeignKey(
        Todo, models.PROTECT, null=True, blank=True, related_name="notifications"
    )
    heading = models.TextField(help_text="The todo's number and title, and the host.")
    text = models.TextField()
    created_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.type}: {self.heading}"
