from django.db import models

from ledger.models.dispatches import Dispatch


class Budget(models.Model):
    """What the queue may spend with one vendor, and what that vendor last said was left."""

    vendor = models.CharField(max_length=20, unique=True)
    tokens_per_day = models.PositiveBigIntegerField(null=True, blank=True)
    stop_at = models.PositiveSmallIntegerField(
        null=True, blank=True, help_text="The percentage of a window past which nothing starts."
    )
    windows = models.JSONField(default=list, help_text="Of the subscription, as last reported.")
    reported_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"the budget of {self.vendor}"


class Meter(models.Model):
    """What a worker has spent so far. Its evidence has the final count."""

    dispatch = models.OneToOneField(Dispatch, models.PROTECT)
    tokens = models.PositiveBigIntegerField(default=0)
    read_up_to = models.DateTimeField(
        null=True, blank=True, db_index=True, help_text="The chat's last move that is counted."
    )
    exceeded = models.BooleanField(default=False, help_text="It went past a limit of its run.")

    def __str__(self) -> str:
        return f"meter of dispatch {self.dispatch_id}"
