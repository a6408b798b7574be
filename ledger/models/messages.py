import uuid

from django.db import models

from ledger.models.assignments import Assignment
from ledger.models.dispatches import Dispatch
from ledger.models.sessions import Session
from ledger.models.todos import Entry, Todo

PENDING_STATES = ("queued", "sent")


class Message(models.Model):
    """Something that a chat has to be told. Its words are made when it is sent."""

    class Kind(models.TextChoices):
        SET_UP = "set_up"
        INVITATION = "invitation"
        REPLY = "reply"
        EDIT = "edit"
        PROMPT = "prompt", "Prompt to act"
        NEWCOMER = "newcomer"
        ENDED = "ended"

    class State(models.TextChoices):
        QUEUED = "queued"
        SENT = "sent"
        DELIVERED = "delivered"
        DROPPED = "dropped"

    uid = models.UUIDField(default=uuid.uuid4, unique=True)
    kind = models.CharField(max_length=10, choices=Kind)
    state = models.CharField(max_length=9, choices=State, default=State.QUEUED, db_index=True)
    session = models.ForeignKey(Session, models.PROTECT, related_name="messages")
    todo = models.ForeignKey(Todo, models.PROTECT, related_name="messages")
    assignment = models.ForeignKey(
        Assignment, models.PROTECT, null=True, blank=True, related_name="messages"
    )
    dispatch = models.ForeignKey(
        Dispatch, models.PROTECT, null=True, blank=True, related_name="messages"
    )
    entry = models.OneToOneField(Entry, models.PROTECT, null=True, blank=True)
    revision = models.IntegerField(default=0, help_text="The todo's revision that it conveys.")
    detail = models.TextField(blank=True)
    created_at = models.DateTimeField()
    due_at = models.DateTimeField(help_text="When to send it, or to look for its receipt.")
    attempts = models.IntegerField(default=0)
    sent_at = models.DateTimeField(null=True, blank=True)
    reported_late = models.BooleanField(default=False)
    problem = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"{self.kind} message {self.pk}"

    @property
    def wakes(self) -> bool:
        """Mere news is no reason to start a chat that has exited."""
        return self.kind not in (self.Kind.NEWCOMER, self.Kind.ENDED)
