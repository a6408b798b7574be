from django.db import models

from ledger.models.todos import Todo


class Event(models.Model):
    """Who changed what, when, through which door and from which message. Append-only."""

    at = models.DateTimeField()
    kind = models.CharField(max_length=40)
    table = models.CharField(max_length=20)
    row = models.BigIntegerField()
    todo = models.ForeignKey(Todo, models.PROTECT, null=True, blank=True, related_name="events")
    actor = models.TextField()
    door = models.CharField(max_length=20)
    message = models.JSONField(default=dict)
    data = models.JSONField(default=dict)

    class Meta:
        indexes = [models.Index(fields=["table", "row"], name="event_subject")]

    def __str__(self) -> str:
        return f"{self.kind} by {self.actor}"


class Answer(models.Model):
    """What a command answered, kept under its idempotency key for as long as the ledger lives."""

    key = models.TextField(unique=True)
    request_digest = models.CharField(max_length=64, blank=True)
    created_at = models.DateTimeField()
    body = models.JSONField()

    def __str__(self) -> str:
        return self.key
