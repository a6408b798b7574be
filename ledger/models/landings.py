from django.db import models
from django.db.models import Q

from ledger.models.dispatches import Dispatch
from ledger.models.todos import Entry

LANDING_STATES = ("fetching", "checking", "pushing")
# In these a shelf has the checkout, so that nothing else may start there.
UNSETTLED_STATES = ("due", "clearing", "returning", "held")


class Landing(models.Model):
    """Coop's publishing of a worker's commits, for one `done`."""

    class State(models.TextChoices):
        FETCHING = "fetching"
        CHECKING = "checking"
        PUSHING = "pushing"
        PUBLISHED = "published"
        CONFLICT = "conflict"
        FAILED = "failed"
        ABANDONED = "abandoned"

    dispatch = models.ForeignKey(Dispatch, models.PROTECT, related_name="landings")
    state = models.CharField(max_length=9, choices=State, default=State.FETCHING)
    report = models.ForeignKey(Entry, models.PROTECT, related_name="+", db_index=False)
    uncommitted_because = models.TextField(blank=True)
    revision = models.IntegerField(help_text="The todo's revision that the report answers.")
    remote = models.TextField()
    branch = models.TextField(help_text="On the remote.")
    reported = models.JSONField(
        default=list, help_text="Each commit's author and subject, which a rebase leaves alone."
    )
    commit = models.CharField(max_length=64, help_text="The one that is checked and pushed.")
    rounds = models.IntegerField(default=0, help_text="How often a push found the remote ahead.")
    failures = models.IntegerField(default=0, help_text="Of git, which Coop tries again.")
    due_at = models.DateTimeField(null=True, blank=True, help_text="Empty once it has ended.")
    created_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True, blank=True)
    ending = models.TextField(blank=True, help_text="How it ended, in a sentence.")

    class Meta:
        indexes = [
            models.Index(fields=["due_at"], condition=Q(due_at__isnull=False), name="to_land")
        ]
        constraints = [
            models.UniqueConstraint(
                "dispatch", condition=Q(state__in=LANDING_STATES), name="one_running_landing"
            ),
            models.CheckConstraint(
                condition=Q(state__in=LANDING_STATES, due_at__isnull=False, ended_at__isnull=True)
                | Q(~Q(state__in=LANDING_STATES), due_at__isnull=True, ended_at__isnull=False),
                name="a_landing_matches_its_state",
            ),
        ]

    def __str__(self) -> str:
        return f"landing {self.pk} of dispatch {self.dispatch_id}"

    @property
    def is_running(self) -> bool:
        return self.state in LANDING_STATES


class Shelf(models.Model):
    """A binding's unfinished work, on its way to a branch of its own, kept there, or returning."""

    class State(models.TextChoices):
        DUE = "due", "Waits for the chat to rest"
        CLEARING = "clearing", "On its branch, and still in the checkout"
        KEPT = "kept", "On its branch alone"
        RETURNING = "returning", "On its way back"
        HELD = "held", "Cannot be set aside"
        ENDED = "ended"

    dispatch = models.ForeignKey(Dispatch, models.PROTECT, related_name="shelves")
    state = models.CharField(max_length=9, choices=State, default=State.DUE, db_index=True)
    branch = models.TextField(blank=True)
    work = models.JSONField(default=dict, help_text="Its commits and its files.")
    returns_to = models.ForeignKey(
        Dispatch, models.PROTECT, null=True, blank=True, related_name="+", db_index=False
    )
    created_at = models.DateTimeField()
    problem = models.TextField(blank=True, help_text="Why it is held, or did not come back.")

    class Meta:
        verbose_name_plural = "shelves"

    def __str__(self) -> str:
        return f"shelf {self.pk} of dispatch {self.dispatch_id}"
