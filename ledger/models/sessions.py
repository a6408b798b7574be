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
    continued = models.BooleanField(default=False, help_text="Its id is no longer its first.")
    gone = models.BooleanField(default=False, help_text="It has ended and cannot be woken.")
    stopped_by_owner = models.BooleanField(default=False)
    stopped_because = models.TextField(
        blank=True, default="", help_text="The owner's limit that it was stopped at."
    )
    stop_due_at = models.DateTimeField(null=True, blank=True)
    retire_at = models.DateTimeField(
        null=True, blank=True, help_text="When Coop stops it, if nobody needs it by then."
    )

    activity = models.CharField(max_length=11, choices=Activity, default=Activity.UNKNOWN)
    activity_since = models.DateTimeField()
    activity_waiting = models.TextField(blank=True, help_text="Its question, or its error.")
    activity_escalated = models.DateTimeField(
        null=True, blank=True, help_text="The start of the wait that has been escalated."
    )
    answer_at = models.TextField(blank=True, help_text="Where a person answers it.")
    model = models.TextField(blank=True, default="", help_text="The one that last answered.")
    last_words = models.TextField(blank=True)
    recent = models.JSONField(default=list, help_text="Its newest words and tool calls, masked.")
    watched = models.BooleanField(default=False, help_text="Coop keeps its reading up to date.")
    moved_at = models.DateTimeField(
        null=True, blank=True, help_text="When Coop last saw its transcript move."
    )
    moved_mark = models.FloatField(
        null=True, blank=True, help_text="The time of that move, by its host's clock."
    )

    # An episode is one stretch of work, one rest, one wait or one error. `unknown` is none of
    # them, so it neither ends nor restarts one.
    episode = models.IntegerField(default=0)
    episode_activity = models.CharField(max_length=11, choices=Activity, blank=True)
    episode_evidence = models.CharField(max_length=64, blank=True)
    episode_since = models.DateTimeField(null=True, blank=True)
    asks_in_words = models.BooleanField(
        default=False, help_text="No dialog is open, so a reply can answer its question."
    )
    rate_limited = models.BooleanField(default=False, help_text="Its error is a rate limit.")
    limit_ends_at = models.DateTimeField(
        null=True, blank=True, help_text="When that limit ends, if the vendor says."
    )

    class Meta:
        indexes = [
            models.Index(fields=["id"], condition=models.Q(watched=True), name="watched"),
            models.Index(
                fields=["id"], condition=models.Q(stop_due_at__isnull=False), name="stopping"
            ),
            models.Index(
                fields=["host", "retire_at"],
                condition=models.Q(retire_at__isnull=False),
                name="retiring",
            ),
        ]
        constraints = [
            models.UniqueConstraint("native_id", "vendor", "host", name="one_session_for_a_chat")
        ]

    def __str__(self) -> str:
        return f"{self.vendor} {self.native_id[:13]} on {self.host}"

    @property
    def can_be_reached(self) -> bool:
        return not (self.gone or self.stopped_by_owner or self.host.archived)

    @property
    def can_be_stopped(self) -> bool:
        """Coop started it, and it is neither known to be over nor being stopped."""
        survived = self.stopped_by_owner and self.activity == self.Activity.WORKING
        return self.launched and not self.stop_due_at and (self.can_be_reached or survived)

    @property
    def is_at_prompt(self) -> bool:
        """No message reaches it until a person has answered its dialog."""
        return self.activity == self.Activity.NEEDS_INPUT and not self.asks_in_words

    @property
    def is_stuck(self) -> bool:
        return self.is_at_prompt or self.activity == self.Activity.ERROR
