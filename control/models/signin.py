from django.db import models


class Device(models.Model):
    """A browser that is signed in. Only the hash of its cookie is kept."""

    name = models.CharField(max_length=40)
    secret_hash = models.CharField(max_length=64, unique=True, editable=False)
    https = models.BooleanField(help_text="Its cookie travels over HTTPS only.")
    created_at = models.DateTimeField()
    last_used_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name


class Ticket(models.Model):
    """A sign-in link and its short code. Using either spends both."""

    link_hash = models.CharField(max_length=64, unique=True, editable=False)
    code_hash = models.CharField(max_length=64, editable=False)
    expires_at = models.DateTimeField()


class Password(models.Model):
    """The owner's, if there is one."""

    secret_hash = models.TextField(editable=False)
    created_at = models.DateTimeField()


class Guess(models.Model):
    """A recent try at a short code or the password that has not proved right."""

    method = models.CharField(max_length=8)
    at = models.DateTimeField()
