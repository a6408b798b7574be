from django.db import models

from ledger.models.places import Host


class Session(models.Model):
    """One native chat."""

    class Activity(models.TextChoices):
        WORKING = "working"
        IDLE = "idle"
        NEEDS_INPUT = "needs_input"
        ERROR = "error"
        STOPPED = "stopped"
        UNKNOWN = "unknown"

    vendor = models.CharField(max_length=20)
    host = models.ForeignKey(Host, models.PROTECT, related_name="sessions")
    native_id = models.TextField()
    folder = models.TextField(blank=True)
    link = models.TextField(blank=True)
    created_at = models.DateTimeField()
    launched = models.BooleanField(default=False, help_text="Coop started it.")
    gone = models.BooleanField(default=False, help_text="It has ended and cannot be woken.")
    stopped_by_owner = models.BooleanField(default=False)
    stop_due_at = models.DateTimeField(null=True, blank=True, db_index=True)

    activity = models.CharField(max_length=11, choices=Activity, default=Activity.UNKNOWN)
    activity_since = models.DateTimeField()
    activity_waiting = models.TextField(blank=True, help_text="Its question, or its error.")
    activity_escalated = models.DateTimeField(
        null=True, blank=True, help_text="The start of the wait that has been escalated."
    )
    answer_at = models.TextField(blank=True, help_text="Where a person answers it.")
    last_words = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint("native_id", "vendor", "host", name="one_session_for_a_chat")
        ]

    def __str__(self) -> str:
        return f"{self.vendor} {self.native_id[:13]} on {self.host}"

    @property
    def can_be_reached(self) -> bool:
        return not (self.gone or self.stopped_by_owner)
