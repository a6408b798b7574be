from django.db import models
from django.db.models import Q

from ledger.models.places import Host, Project
from ledger.models.sessions import Session
from ledger.models.todos import Todo
from ledger.wire.run_options import RunOptions
from ledger.wire.terms import ACTIVE_STATES, Mode


class State(models.TextChoices):
    PREPARED = "prepared"
    AWAITING_SESSION = "awaiting_session"
    ENROLLING = "enrolling"
    DISPATCHED = "dispatched"
    RESOLVED = "resolved"
    DECLINED = "declined"
    FAILED = "failed"
    EXPIRED = "expired"
    CANCELLED = "cancelled"


class RunRequest(models.Model):
    """A row that stores `RunOptions`. An option without its column here fails every run."""

    vendor = models.CharField(max_length=20)
    changes = models.BooleanField()
    effort = models.CharField(max_length=6)
    model = models.TextField(blank=True, default="")
    plan = models.BooleanField(default=False, help_text="The worker only proposes parts.")
    max_minutes = models.PositiveIntegerField(default=0, help_text="Of work; 0 is no limit.")
    max_tokens = models.PositiveIntegerField(default=0, help_text="0 is no limit.")
    any_host = models.BooleanField(default=False, help_text="Coop chooses the host.")
    any_vendor = models.BooleanField(default=False, help_text="Coop chooses the vendor.")

    class Meta:
        abstract = True

    @property
    def options(self) -> RunOptions:
        return RunOptions._make(getattr(self, name) for name in RunOptions._fields)

    @options.setter
    def options(self, options: RunOptions) -> None:
        for name, value in options._asdict().items():
            setattr(self, self._meta.get_field(name).name, value)


class Assignment(RunRequest):
    """One request to get a todo to a chat."""

    State = State

    todo = models.ForeignKey(Todo, models.PROTECT, related_name="assignments")
    revision = models.IntegerField()
    state = models.CharField(max_length=16, choices=State, default=State.PREPARED, db_index=True)
    mode = models.CharField(max_length=8)
    project = models.ForeignKey(Project, models.PROTECT, related_name="assignments")
    host = models.ForeignKey(Host, models.PROTECT, related_name="assignments", db_index=False)
    folder = models.TextField()
    chosen_because = models.TextField(blank=True, help_text="Where Coop had a choice.")
    passed_over = models.BooleanField(
        default=False, help_text="It failed, and its entry tries another host or vendor."
    )
    candidate_id = models.TextField(blank=True, help_text="The open chat that was chosen.")
    launches = models.BooleanField(help_text="Coop itself starts the chat.")
    sandboxed = models.BooleanField(default=False, help_text="It does so in the vendor's sandbox.")
    applied_effort = models.CharField(
        max_length=6, blank=True, help_text="What was really applied."
    )
    applied_model = models.TextField(blank=True, default="", help_text="As its evidence shows.")
    marker = models.CharField(max_length=32, unique=True)
    prompt = models.TextField()
    branch = models.TextField(blank=True, help_text="Of the checkout, once Coop has looked.")
    not_pulled = models.TextField(blank=True, help_text="Why Coop did not pull the checkout.")
    session = models.ForeignKey(
        Session, models.PROTECT, null=True, blank=True, related_name="assignments"
    )
    created_at = models.DateTimeField()
    expires_at = models.DateTimeField(null=True, blank=True)
    searching = models.BooleanField(
        default=False, help_text="A launch may have made a chat that Coop has not found."
    )
    accepted_at = models.DateTimeField(null=True, blank=True)
    ended_at = models.DateTimeField(null=True, blank=True)
    reason = models.TextField(blank=True)
    source = models.JSONField(default=dict)

    class Meta:
        indexes = [
            models.Index(fields=["id"], condition=Q(searching=True), name="searching"),
            models.Index(fields=["host", "state"], name="assignment_on_host"),
        ]
        constraints = [
            models.UniqueConstraint(
                "todo", condition=Q(state__in=ACTIVE_STATES), name="one_active_assignment"
            ),
            models.CheckConstraint(
                condition=Q(state__in=ACTIVE_STATES, ended_at__isnull=True)
                | Q(
                    state__in=[state for state in State.values if state not in ACTIVE_STATES],
                    ended_at__isnull=False,
                ),
                name="an_assignment_is_active_or_ended",
            ),
            models.CheckConstraint(
                condition=Q(accepted_at__isnull=True)
                | Q(state__in=["dispatched", "resolved", "declined"]),
                name="acceptance_is_final",
            ),
        ]

    def __str__(self) -> str:
        return f"assignment {self.pk} of #{self.todo_id}"

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE_STATES

    @property
    def answering_model(self) -> str:
        """Its chat's, until the evidence is in. The chat may go on to other work."""
        return self.applied_model or (self.session.model if self.session else "")

    @property
    def waits_for_owner(self) -> bool:
        """Whether he has to paste a brief or press Enter."""
        return not self.launches and self.mode != Mode.EXISTING
