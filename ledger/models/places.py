from django.db import models

from ledger.wire.fields import NAME_LIMIT
from ledger.wire.terms import NO_PROJECT, OFFICE, SANDBOX, VENDORS


class Named(models.Model):
    """Something that people call by a name, in any letter case."""

    name = models.CharField(max_length=NAME_LIMIT)
    folded_name = models.TextField(unique=True, editable=False)
    archived = models.BooleanField(default=False)

    class Meta:
        abstract = True
        ordering = ["folded_name"]

    def __str__(self) -> str:
        return self.name


class Scope(Named):
    pass


class Host(Named):
    ssh_target = models.TextField(blank=True)
    reachable = models.BooleanField(default=False)
    problem = models.TextField(blank=True, help_text="Why it cannot be reached.")
    facts = models.JSONField(default=dict, help_text="What its helper last said of it.")
    vendors = models.JSONField(default=dict, help_text="Each program's version and problem.")

    @property
    def is_office(self) -> bool:
        return self.name == OFFICE


class Project(Named):
    permissions = models.JSONField(
        default=dict, help_text="For each vendor, what workers may do unasked."
    )
    syncs_on_office = models.BooleanField(
        default=False, help_text="Pull at the start and push at the end on office too."
    )
    delivers_by_pull_request = models.BooleanField(
        default=False, help_text="Each todo gets a branch of its own, and a pull request."
    )
    check_command = models.TextField(blank=True, help_text="What must pass before a todo closes.")
    check_seconds = models.IntegerField(default=900, help_text="The check's deadline.")
    allowed_domains = models.JSONField(
        default=list, blank=True, help_text="What sandboxed commands may reach on the network."
    )
    writable_folders = models.JSONField(
        default=list, blank=True, help_text="Where they may write, besides the checkout."
    )
    instructions = models.TextField(blank=True, help_text="What each of its workers is told.")
    run_defaults = models.JSONField(
        default=dict, blank=True, help_text="The vendor, model, effort and host, unless a run says."
    )

    @property
    def unattended(self) -> bool:
        return all(self.permissions.get(vendor) == SANDBOX for vendor in VENDORS)

    @property
    def is_none(self) -> bool:
        return self.name == NO_PROJECT

    def syncs_on(self, host: Host) -> bool:
        everywhere = self.syncs_on_office or self.delivers_by_pull_request
        return not self.is_none and (everywhere or not host.is_office)


class Checkout(models.Model):
    project = models.ForeignKey(Project, models.PROTECT, related_name="checkouts")
    host = models.ForeignKey(Host, models.PROTECT, related_name="checkouts")
    path = models.TextField()

    class Meta:
        ordering = ["id"]  # the oldest on a host is the project's main one there
        constraints = [models.UniqueConstraint("project", "host", "path", name="one_checkout")]

    def __str__(self) -> str:
        return self.path
