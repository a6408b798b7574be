from django.db import models
from django.db.models import Q

from ledger.models.history import Event
from ledger.models.places import Host
from ledger.models.sessions import Session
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

    class Cause(models.TextChoices):
        """What a wait's notice or an escalation lasts as long as."""

        EPISODE = "episode", "The chat's wait, error, rest or stop"
        SILENCE = "silence", "A working chat's silence"
        BINDING = "binding", "The binding, until a reply"
        HOST_UNKNOWN = "host_unknown", "Chats on the host that cannot be read"
        HOST_ERROR = "host_error", "Errors of one vendor on the host"

    type = models.CharField(max_length=10, choices=Type)
    event = models.ForeignKey(Event, models.PROTECT, related_name="notifications")
    todo = models.ForeignKey(Todo, models.PROTECT, related_name="notifications")
    host = models.ForeignKey(Host, models.PROTECT, related_name="+", db_index=False)
    heading = models.TextField(help_text="The todo's number and title, and the host.")
    text = models.TextField()
    created_at = models.DateTimeField()
    cause = models.CharField(max_length=12, choices=Cause, blank=True)
    session = models.ForeignKey(
        Session, models.PROTECT, null=True, blank=True, related_name="+", db_index=False
    )
    episode = models.IntegerField(default=0)
    seen_at = models.DateTimeField(null=True, blank=True)
    passed_at = models.DateTimeField(
        null=True, blank=True, help_text="When Coop found that its cause had passed."
    )

    class Meta:
        indexes = [
            models.Index(fields=["type", "id"], condition=Q(passed_at=None), name="not_passed")
        ]

    def __str__(self) -> str:
        return f"{self.type}: {self.heading}"


class Outbox(models.Model):
    """How far one channel has got through the notifications."""

    channel = models.TextField(unique=True)
    handled_to = models.BigIntegerField(help_text="The last notification sent or dropped.")
    hushed_from = models.BigIntegerField(
        null=True, blank=True, help_text="The first notification that awaits a digest."
    )
    attempts = models.IntegerField(default=0)
    due_at = models.DateTimeField()
    problem = models.TextField(blank=True, help_text="Why the last attempt failed.")

    class Meta:
        verbose_name_plural = "outboxes"

    def __str__(self) -> str:
        return self.channel
