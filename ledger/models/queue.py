from typing import NamedTuple

from django.db import models
from django.db.models import Q

from ledger import clock
from ledger.models.assignments import Assignment, RunRequest
from ledger.models.dispatches import Dispatch
from ledger.models.places import Host, Project
from ledger.models.todos import Todo

QUEUED_STATES = ("waiting", "started")


class Queue(models.Model):
    """The queue as a whole. There is one row at most."""

    paused = models.TextField(blank=True, help_text="Why it starts nothing.")
    resumed_at = models.DateTimeField(
        null=True, blank=True, help_text="Failures before this no longer count."
    )

    def __str__(self) -> str:
        return "the queue"


class Look(NamedTuple):
    """What was found in an entry's way in one checkout."""

    text: str
    needs_owner: bool
    until: float  # the time of the next look, in seconds since the epoch


class QueueEntry(RunRequest):
    """A request to run a todo when it is ready."""

    class State(models.TextChoices):
        WAITING = "waiting"
        STARTED = "started"
        COMPLETED = "completed"
        FAILED = "failed"
        CANCELLED = "cancelled"

    todo = models.ForeignKey(Todo, models.PROTECT, related_name="queue_entries")
    state = models.CharField(max_length=9, choices=State, default=State.WAITING, db_index=True)
    paused = models.BooleanField(default=False)
    not_before = models.DateTimeField(null=True, blank=True)
    position = models.IntegerField(default=0, help_text="Below 0 once it is moved forward.")
    project = models.ForeignKey(Project, models.PROTECT, related_name="+", db_index=False)
    host = models.ForeignKey(Host, models.PROTECT, related_name="+", db_index=False)
    obstacles = models.JSONField(default=dict, help_text="What the last look at a checkout found.")
    told = models.TextField(blank=True, help_text="The hold that the owner has been told of.")
    assignment = models.OneToOneField(
        Assignment, models.PROTECT, null=True, blank=True, related_name="queue_entry"
    )
    created_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True, blank=True)
    reason = models.TextField(blank=True)
    summarised = models.BooleanField(default=False)
    source = models.JSONField(default=dict)

    class Meta:
        verbose_name_plural = "queue entries"
        indexes = [models.Index(fields=["id"], condition=Q(summarised=False), name="unsummarised")]
        constraints = [
            models.UniqueConstraint(
                "todo", condition=Q(state__in=QUEUED_STATES), name="one_queue_entry"
            ),
            models.CheckConstraint(
                condition=Q(state="waiting", assignment__isnull=True, ended_at__isnull=True)
                | Q(state="started", assignment__isnull=False, ended_at__isnull=True)
                | Q(~Q(state__in=QUEUED_STATES), ended_at__isnull=False),
                name="a_queue_entry_matches_its_state",
            ),
        ]

    def __str__(self) -> str:
        return f"queue entry {self.pk} of #{self.todo_id}"

    @property
    def placed(self) -> "Assignment | QueueEntry":
        """What has its real host and vendor, once the queue has chosen them."""
        return self.assignment or self

    @property
    def is_early(self) -> bool:
        return bool(self.not_before and self.not_before > clock.now())

    def obstacle_in(self, host: str, folder: str) -> Look | None:
        return Look(**found) if (found := self.obstacles.get(f"{host}:{folder}")) else None

    def text_in(self, host: str, folder: str) -> str:
        return look.text if (look := self.obstacle_in(host, folder)) else ""

    def note(self, host: str, folder: str, look: Look | None) -> None:
        self.obstacles.pop(key := f"{host}:{folder}", None)
        if look:
            self.obstacles[key] = look._asdict()


class Limit(models.Model):
    """How many workers the queue lets run on one host, or in one project."""

    host = models.OneToOneField(Host, models.PROTECT, null=True, blank=True)
    project = models.OneToOneField(Project, models.PROTECT, null=True, blank=True)
    workers = models.PositiveIntegerField(null=True, blank=True)
    per_checkout = models.PositiveIntegerField(
        null=True, blank=True, help_text="Workers that may change one of the project's checkouts."
    )

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(host__isnull=False, project__isnull=True, per_checkout__isnull=True)
                | Q(host__isnull=True, project__isnull=False),
                name="a_limit_is_for_a_host_or_a_project",
            )
        ]

    def __str__(self) -> str:
        return f"the limit of {self.host or self.project}"


class Standby(models.Model):
    """A worker that asked a question has given up its place. Its messages wait until it is back."""

    dispatch = models.OneToOneField(Dispatch, models.PROTECT)

    class Meta:
        verbose_name_plural = "standbys"

    def __str__(self) -> str:
        return f"standby of dispatch {self.dispatch_id}"


class RateLimit(models.Model):
    """A vendor's rate limit. It is kept for a while afterwards, so that a relapse waits longer."""

    vendor = models.CharField(max_length=20, unique=True)
    retry_at = models.DateTimeField()
    nudged_at = models.DateTimeField(
        null=True, blank=True, help_text="Empty while Coop waits for the time to try again."
    )
    tries = models.IntegerField(default=0)
    stalled = models.JSONField(default=list, help_text="The sessions that it has stopped.")

    def __str__(self) -> str:
        return f"the rate limit of {self.vendor}"
