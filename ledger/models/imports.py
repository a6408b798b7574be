from django.db import models

from ledger.models.todos import Todo


class Import(models.Model):
    """One file or folder that brought todos in."""

    format = models.CharField(max_length=20)
    name = models.TextField(blank=True)
    created_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"import of {self.name or self.format}"


class Provenance(models.Model):
    """How a later import knows a todo again. Identical rows have the same marks."""

    todo = models.OneToOneField(Todo, models.PROTECT, related_name="provenance")
    mark = models.CharField(max_length=20, db_index=True, help_text="Outlives a move of the file.")
    alias = models.CharField(max_length=20, db_index=True, help_text="Outlives a new title.")
    digest = models.CharField(max_length=20, help_text="Of what its source said at the time.")

    def __str__(self) -> str:
        return f"provenance of #{self.todo_id}"
