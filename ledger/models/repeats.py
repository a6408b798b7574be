from django.db import models

from ledger.models.assignments import RunRequest
from ledger.models.places import Host, Project
from ledger.models.todos import Todo


class Repeat(RunRequest):
    """At each of its times, a copy of its todo goes into the queue."""

    todo = models.OneToOneField(Todo, models.PROTECT, related_name="repeat")
    when = models.TextField(help_text="As the owner typed it.")
    cron = models.TextField()
    project = models.ForeignKey(Project, models.PROTECT, related_name="+", db_index=False)
    host = models.ForeignKey(Host, models.PROTECT, related_name="+", db_index=False)
    due_after = models.DateTimeField(help_text="Its times up to this one are dealt with.")
    newest = models.ForeignKey(
        Todo, models.PROTECT, null=True, blank=True, related_name="+", help_text="Its last copy."
    )
    skipped = models.TextField(blank=True, help_text="Why its last time made no todo.")
    source = models.JSONField(default=dict)

    def __str__(self) -> str:
        return f"the repeat of #{self.todo_id}"
