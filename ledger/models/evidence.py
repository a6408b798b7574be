from datetime import timedelta

from django.db import models
from django.db.models import Q

from ledger.models.dispatches import Dispatch
from ledger.models.todos import Entry

AT_ONCE = timedelta(seconds=10)


class Evidence(models.Model):
    """What Coop itself saw of a binding's work. The row is made when the binding ends."""

    class State(models.TextChoices):
        PENDING = "pending"
        RECORDED = "recorded"
        MISSING = "missing"

    class Verdict(models.TextChoices):
        AWAITED = "awaited"
        GOOD = "good", "Looks good"
        SENT_BACK = "sent_back"
        REVERTED = "reverted"

    dispatch = models.OneToOneField(Dispatch, models.PROTECT)
    state = models.CharField(
        max_length=8, choices=State, default=State.PENDING, help_text="Of its commits."
    )
    problem = models.TextField(blank=True, help_text="Why a part of it is missing.")
    result_at = models.DateTimeField(db_index=True, help_text="When the work ended.")
    due_at = models.DateTimeField(null=True, blank=True, help_text="When to gather, or again.")
    failures = models.IntegerField(default=0)

    sighted_at = models.DateTimeField(null=True, blank=True)
    sighting = models.JSONField(default=dict, help_text="The checkout, as it stood then.")
    commits = models.JSONField(
        default=list, help_text="Its own and the unattributed ones, oldest first."
    )
    other_commits = models.IntegerField(default=0, help_text="Pulled, or another worker's.")
    shared = models.BooleanField(default=False, help_text="Another worker had the checkout too.")

    model = models.TextField(blank=True, default="", help_text="The one that gave the result.")
    input_tokens = models.BigIntegerField(null=True, blank=True)
    cached_tokens = models.BigIntegerField(null=True, blank=True)
    output_tokens = models.BigIntegerField(null=True, blank=True)

    verdict = models.CharField(max_length=9, choices=Verdict, blank=True)
    reviewed_at = models.DateTimeField(null=True, blank=True)

    # The bulky columns come last, so that SQLite need not read past them.
    counted = models.JSONField(default=list, help_text="The model's responses that were counted.")
    diff = models.JSONField(default=list, help_text="Each commit's patch to each file, masked.")

    class Meta:
        verbose_name_plural = "evidence"
        indexes = [
            models.Index(fields=["due_at"], condition=Q(due_at__isnull=False), name="to_gather"),
            models.Index(fields=["id"], condition=Q(verdict="awaited"), name="to_review"),
        ]

    def __str__(self) -> str:
        return f"evidence of dispatch {self.dispatch_id}"

    @property
    def came_back_unchanged(self) -> bool:
        """It was sent back, no worker took it up, and so it waits for a verdict again."""
        return self.verdict == self.Verdict.AWAITED and self.reviewed_at is not None

    @property
    def was_sighted_late(self) -> bool:
        """Then what was pushed and what lay uncommitted may be later work."""
        return self.sighted_at is not None and self.sighted_at - self.result_at > AT_ONCE


class Check(models.Model):
    """One run of a project's check command, for one `done`."""

    class State(models.TextChoices):
        RUNNING = "running"
        PASSED = "passed"
        FAILED = "failed"
        ABANDONED = "abandoned"

    dispatch = models.ForeignKey(Dispatch, models.PROTECT, related_name="checks")
    state = models.CharField(max_length=9, choices=State, default=State.RUNNING)
    name = models.CharField(max_length=32, unique=True, help_text="Of its files on the host.")
    on_host = models.BooleanField(default=True, help_text="It has yet to be cleared away there.")
    command = models.TextField()
    seconds = models.IntegerField(help_text="Its deadline.")
    report = models.ForeignKey(Entry, models.PROTECT, related_name="+", db_index=False)
    unpushed_because = models.TextField(blank=True)
    uncommitted_because = models.TextField(blank=True)
    revision = models.IntegerField(help_text="The todo's revision that the report answers.")
    git_tips = models.JSONField(default=dict, help_text="Where HEAD and each branch stood.")
    created_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True, blank=True)
    ending = models.TextField(blank=True, help_text="How it ended, in a sentence.")
    output = models.TextField(blank=True, help_text="The end of it, masked.")

    class Meta:
        indexes = [models.Index(fields=["id"], condition=Q(on_host=True), name="check_on_host")]
        constraints = [
            models.UniqueConstraint(
                "dispatch", condition=Q(state="running"), name="one_running_check"
            )
        ]

    def __str__(self) -> str:
        return f"check {self.pk} of dispatch {self.dispatch_id}"

    @property
    def is_running(self) -> bool:
        return self.state == self.State.RUNNING
