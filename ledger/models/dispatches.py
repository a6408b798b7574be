from shlex import quote

from django.db import models
from django.db.models import Q

from ledger.models.assignments import Assignment
from ledger.models.places import Project
from ledger.models.pull_requests import PullRequest
from ledger.models.sessions import Session
from ledger.models.todos import Entry, Todo

LIVE_STATES = ("invited", "accepted")


class Dispatch(models.Model):
    """An invitation to one session; once accepted, the binding.

    It has no assignment when the chat took the todo itself, or is invited back by a reply.
    """

    class State(models.TextChoices):
        INVITED = "invited"
        ACCEPTED = "accepted"
        DECLINED = "declined"
        WITHDRAWN = "withdrawn"
        RESOLVED = "resolved"
        RELEASED = "released"
        STOLEN = "stolen"
        CLOSED = "closed"

    class Switch(models.TextChoices):
        DUE = "due", "The checkout is to be switched to the pull request's branch"
        MADE = "made", "The checkout is on that branch"

    todo = models.ForeignKey(Todo, models.PROTECT, related_name="dispatches")
    session = models.ForeignKey(Session, models.PROTECT, related_name="dispatches")
    assignment = models.OneToOneField(Assignment, models.PROTECT, null=True, blank=True)
    state = models.CharField(max_length=9, choices=State, default=State.INVITED, db_index=True)
    token = models.CharField(max_length=32, unique=True)
    project = models.ForeignKey(
        Project, models.PROTECT, null=True, blank=True, related_name="dispatches"
    )
    folder = models.TextField()
    changes = models.BooleanField()
    revision = models.IntegerField(help_text="The newest revision that the chat surely has seen.")
    shown_revision = models.IntegerField(
        default=0, help_text="The newest that it was shown in an answer, which may have been lost."
    )
    git_tips = models.JSONField(
        default=dict, help_text="Where HEAD and each branch stood at acceptance."
    )
    holdings = models.JSONField(default=dict, help_text="What else the checkout held then.")
    pull_request = models.ForeignKey(
        PullRequest, models.PROTECT, null=True, blank=True, related_name="+", db_index=False
    )
    switch = models.CharField(
        max_length=4, choices=Switch, blank=True, db_index=True, help_text="Empty on the base."
    )
    switch_problem = models.TextField(blank=True, help_text="Why the checkout cannot be switched.")
    question = models.ForeignKey(
        Entry,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        help_text="Its question to the owner, until that is answered.",
    )
    created_at = models.DateTimeField()
    accepted_at = models.DateTimeField(null=True, blank=True)
    ended_at = models.DateTimeField(null=True, blank=True, db_index=True)
    reason = models.TextField(blank=True)

    class Meta:
        verbose_name_plural = "dispatches"
        constraints = [
            models.UniqueConstraint(
                "todo", condition=Q(state__in=LIVE_STATES), name="one_live_dispatch"
            ),
            models.CheckConstraint(
                condition=Q(state="invited", accepted_at__isnull=True, ended_at__isnull=True)
                | Q(state="accepted", accepted_at__isnull=False, ended_at__isnull=True)
                | Q(
                    state__in=["declined", "withdrawn"],
                    accepted_at__isnull=True,
                    ended_at__isnull=False,
                )
                | Q(
                    state__in=["resolved", "released", "stolen", "closed"],
                    accepted_at__isnull=False,
                    ended_at__isnull=False,
                ),
                name="dispatch_times_match_its_state",
            ),
        ]

    def __str__(self) -> str:
        return f"dispatch {self.pk} of #{self.todo_id}"

    @property
    def is_live(self) -> bool:
        return self.state in LIVE_STATES

    @property
    def holds(self) -> bool:
        return self.state == self.State.ACCEPTED

    @property
    def sandboxed(self) -> bool:
        """Whether Coop launched its chat in the vendor's sandbox, for this todo or an earlier."""
        return self.session.assignments.filter(sandboxed=True).exists()

    @property
    def syncs(self) -> bool:
        """Whether its work starts from a pull and ends with a push."""
        syncs = self.project is not None and self.project.syncs_on(self.session.host)
        return syncs or bool(self.pull_request_id)

    @property
    def changes_a_checkout(self) -> bool:
        """Whether its work is expected as commits, which work in the scratch folder is not."""
        return self.changes and not (self.project and self.project.is_none)

    @property
    def coop_sets_aside(self) -> bool:
        """Whether Coop moves its work to a branch, should it give up its checkout unfinished."""
        return self.changes_a_checkout and self.sandboxed

    @property
    def coop_publishes(self) -> bool:
        """Whether Coop pushes its commits for it: to a pull request, or out of its sandbox."""
        return bool(self.pull_request_id) or (self.syncs and self.coop_sets_aside)

    @property
    def branch(self) -> str:
        """At acceptance. Empty on a detached HEAD, outside a repository, or if Coop saw none."""
        return str(self.holdings.get("branch", ""))

    @property
    def remote(self) -> str:
        return str(self.holdings.get("remote", "origin"))

    @property
    def push_command(self) -> str:
        """Empty where a push would publish the owner's own commits."""
        return "" if self.holdings.get("owners") else f"git push {quote(self.remote)} HEAD"


class Obligation(models.Model):
    """The result that a binding owes."""

    dispatch = models.OneToOneField(Dispatch, models.PROTECT)
    due_at = models.DateTimeField()
    parked = models.TextField(blank=True, help_text="Why it is parked until it is due.")
    discharged_at = models.DateTimeField(null=True, blank=True)
    reminders = models.IntegerField(default=0)
    woken = models.BooleanField(default=False, help_text="The chief has woken its stopped chat.")
    counted_revision = models.IntegerField(
        default=0, help_text="The todo's revision that those two count for. A reply starts afresh."
    )
    referred_at = models.DateTimeField(
        null=True, blank=True, help_text="When it was last put before an external chief."
    )
    referral = models.BigIntegerField(default=0, help_text="The event that recorded that.")

    class Meta:
        indexes = [
            models.Index(fields=["due_at"], condition=Q(discharged_at__isnull=True), name="owed")
        ]

    def __str__(self) -> str:
        return f"obligation {self.pk}"

    @property
    def reminders_sent(self) -> int:
        return self.reminders if self.counted_revision == self.dispatch.todo.revision else 0

    @property
    def was_woken(self) -> bool:
        return self.woken and self.counted_revision == self.dispatch.todo.revision

    @property
    def is_referred(self) -> bool:
        """A note or a reply moves `due_at`, and so takes it away from the external chief."""
        return self.referred_at is not None and self.referred_at >= self.due_at
