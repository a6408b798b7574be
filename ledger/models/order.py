from django.db import models
from django.db.models import F, Q

from ledger.models.todos import Todo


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
