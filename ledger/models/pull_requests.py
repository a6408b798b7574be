from django.db import models
from django.db.models import Q

from ledger.models.places import Host, Project
from ledger.models.todos import Todo


class PullRequest(models.Model):
    """A todo's own branch, and the pull request that Coop opens for it."""

    class State(models.TextChoices):
        UNOPENED = "unopened"
        OPEN = "open"
        MERGED = "merged"
        CLOSED = "closed"

    todo = models.ForeignKey(Todo, models.PROTECT, related_name="pull_requests")
    project = models.ForeignKey(Project, models.PROTECT, related_name="+", db_index=False)
    host = models.ForeignKey(
        Host, models.PROTECT, related_name="+", db_index=False, help_text="Whose gh opened it."
    )
    state = models.CharField(max_length=8, choices=State, default=State.UNOPENED, db_index=True)
    branch = models.TextField(db_index=True)
    base = models.TextField()
    commit = models.CharField(max_length=64, blank=True, help_text="The last that Coop delivered.")
    repository = models.TextField(blank=True, help_text="As HOST/OWNER/NAME.")
    number = models.IntegerField(null=True, blank=True)
    url = models.TextField(blank=True)
    merge_commit = models.CharField(max_length=64, blank=True)
    changed_at = models.DateTimeField(help_text="When its state last changed.")
    due_at = models.DateTimeField(null=True, blank=True, help_text="When Coop next asks GitHub.")
    problem = models.TextField(blank=True, help_text="Why the last asking failed.")

    class Meta:
        indexes = [
            models.Index(fields=["due_at"], condition=Q(due_at__isnull=False), name="to_watch")
        ]
        constraints = [
            models.CheckConstraint(
                condition=Q(state="unopened", number__isnull=True, due_at__isnull=True)
                | Q(~Q(state="unopened"), number__isnull=False),
                name="an_opened_pull_request_has_a_number",
            )
        ]

    def __str__(self) -> str:
        return self.url or self.branch
