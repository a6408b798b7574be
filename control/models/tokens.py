from django.db import models


class Token(models.Model):
    """An API credential. Only the hash of its secret is kept."""

    class Role(models.TextChoices):
        CONTROL = "control"
        OPERATOR = "operator"
        CHIEF = "chief"
        WORKER = "worker"
        TELEGRAM = "telegram"

    name = models.CharField(max_length=100, unique=True)
    role = models.CharField(max_length=8, choices=Role)
    secret_hash = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name
