from django.db import models
from django.db.models import F, Q

from ledger.models.places import Project, Scope
from ledger.wire.fields import TITLE_LIMIT
from ledger.wire.terms import PRIORITIES

_UNFINISHED = Q(closed_at__isnull=True)
_FINISHED = Q(closed_at__isnull=False)
_IN_A_PROJECT = Q(project__isnull=False)


class Todo(models.Model):
    class Status(models.TextChoices):
        OPEN = "open"
        TAKEN = "taken"
        DONE = "done"

    class Outcome(models.TextChoices):
        COMPLETED = "completed"
        DROPPED = "dropped"

    scope = models.ForeignKey(Scope, models.PROTECT, related_name="todos", db_index=False)
    project = models.ForeignKey(
        Project, models.PROTECT, null=True, blank=True, related_name="todos", db_index=False
    )
    title = models.CharField(max_length=TITLE_LIMIT)
    priority = models.SmallIntegerField(choices=list(enumerate(PRIORITIES)))
    status = models.CharField(max_length=5, choices=Status, default=Status.OPEN)
    outcome = models.CharField(max_length=9, choices=Outcome, blank=True)
    revision = models.IntegerField(default=1)
    created_at = models.DateTimeField()
    closed_at = models.DateTimeField(null=True, blank=True)
    closed_by = models.ForeignKey(
        "Dispatch",
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        db_index=False,
        help_text="Set when its worker closed it, or left it open with a plan.",
    )
    source = models.JSONField(default=dict)
    body = models.TextField(blank=True)
    search_text = models.TextField(editable=False)

    class Meta:
        indexes = [
            models.Index(fields=["priority", "id"], condition=_UNFINISHED, name="todo_active"),
            models.Index(
                fields=["scope", "priority", "id"], condition=_UNFINISHED, name="todo_active_scope"
            ),
            models.Index(
                fields=["status", "priority", "id"], condition=_UNFINISHED, name="todo_status"
            ),
            models.Index(fields=["closed_at", "id"], condition=_FINISHED, name="todo_done"),
            models.Index(
                fields=["scope", "closed_at", "id"], condition=_FINISHED, name="todo_done_scope"
            ),
            models.Index(
                fields=["project", "priority", "id"],
                condition=_UNFINISHED & _IN_A_PROJECT,
                name="todo_active_project",
            ),
            models.Index(
                fields=["project", "closed_at", "id"],
                condition=_FINISHED & _IN_A_PROJECT,
                name="todo_done_project",
            ),
        ]
        constraints = [
            models.CheckConstraint(
                condition=Q(_UNFINISHED, status__in=["open", "taken"], outcome="")
                | Q(_FINISHED, status="done", outcome__in=["completed", "dropped"]),
                name="only_a_done_todo_has_an_outcome",
            )
        ]

    def __str__(self) -> str:
        return f"#{self.pk} {self.title}"

    @property
    def priority_name(self) -> str:
        return PRIORITIES[self.priority]

    @property
    def is_planned(self) -> bool:
        """It is open, and is done through the parts that a worker has proposed."""
        return self.status == self.Status.OPEN and self.closed_by_id is not None


class Entry(models.Model):
    class Type(models.TextChoices):
        REPLY = "reply"
        NOTE = "note"
        QUESTION = "question"
        REPORT = "report"

    todo = models.ForeignKey(Todo, models.PROTECT, related_name="thread")
    type = models.CharField(max_length=8, choices=Type)
    author = models.TextField()
    created_at = models.DateTimeField()
    dispatch = models.ForeignKey(
        "Dispatch",
        models.PROTECT,
        null=True,
        blank=True,
        related_name="entries",
        help_text="Set when the words are a chat's.",
    )
    answers = models.ForeignKey(
        "self",
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        db_index=False,
        help_text="The one question that a reply answers. Without it, a reply answers them all.",
    )
    options = models.JSONField(
        default=list, blank=True, help_text="The answers that a question offers to choose from."
    )
    revision = models.IntegerField(help_text="The todo's revision once this was written.")
    delivered_at = models.DateTimeField(null=True, blank=True)
    source = models.JSONField(default=dict)
    body = models.TextField()

    class Meta:
        verbose_name_plural = "entries"

    def __str__(self) -> str:
        return f"{self.type} on #{self.todo_id}"


class Dependency(models.Model):
    """One todo comes after another."""

    todo = models.ForeignKey(Todo, models.PROTECT, related_name="dependencies", db_index=False)
    predecessor = models.ForeignKey(Todo, models.PROTECT, related_name="dependents", db_index=False)

    class Meta:
        verbose_name_plural = "dependencies"
        indexes = [models.Index(fields=["predecessor", "todo"], name="followers")]
        constraints = [
            models.UniqueConstraint(fields=["todo", "predecessor"], name="one_dependency"),
            models.CheckConstraint(condition=~Q(todo=F("predecessor")), name="not_after_itself"),
        ]

    def __str__(self) -> str:
        return f"#{self.todo_id} after #{self.predecessor_id}"


class Child(models.Model):
    """A todo that came out of another."""

    class Kind(models.TextChoices):
        PART = "part"
        FOLLOW_UP = "follow_up", "Follow-up"
        SECOND_OPINION = "second_opinion", "Second opinion"
        REVERT = "revert"

    todo = models.OneToOneField(Todo, models.PROTECT, related_name="as_child")
    parent = models.ForeignKey(Todo, models.PROTECT, related_name="children")
    kind = models.CharField(max_length=14, choices=Kind)

    class Meta:
        verbose_name_plural = "children"

    def __str__(self) -> str:
        return f"#{self.todo_id}, {self.get_kind_display().lower()} of #{self.parent_id}"
