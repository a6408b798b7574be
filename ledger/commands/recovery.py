"""Making a ledger from the past safe to run."""

from collections.abc import Collection, Mapping
from datetime import datetime

from ledger import numbering
from ledger.commands import assignments, checks, invitations, landings, messages, queue, standbys
from ledger.commands.core import COOP, command, record
from ledger.commands.queue_entries import move
from ledger.models import (
    PENDING_STATES,
    Assignment,
    Check,
    Dispatch,
    Event,
    Evidence,
    Host,
    Landing,
    Message,
    Notification,
    Obligation,
    Outbox,
    QueueEntry,
    RateLimit,
    Session,
    Shelf,
    Todo,
)
from ledger.queries.lookups import named, starting_assignments
from ledger.queries.pull_requests import leaving
from ledger.queries.queue import on_standby, rate_limited, unsettled_shelves, waiting
from ledger.wire.terms import OFFICE

RESTORED = "The ledger was restored from a backup."
# Someone may still hold such a number, in a command to come or as a cursor.
NUMBERED = [model._meta.db_table for model in (Todo, Assignment, Obligation, Evidence, Event)]


@command
def after_restore(highest: Mapping[str, int]) -> None:
    """Whatever the backup was about to do may have been done since, so none of it is done again."""
    for assignment in starting_assignments():
        assignments.cancel(COOP, assignment.pk, f"{RESTORED} Run the todo again if it is not done.")
    for dispatch in Dispatch.objects.filter(state=Dispatch.State.INVITED):
        invitations.withdraw(COOP, dispatch, RESTORED)
    for check in Check.objects.filter(state=Check.State.RUNNING):
        checks.end(check, Check.State.ABANDONED, RESTORED)
    for landing in Landing.objects.filter(due_at__isnull=False):
        landings.end(landing, Landing.State.ABANDONED, RESTORED)
    unsettled_shelves().update(state=Shelf.State.ENDED, problem=RESTORED)
    leaving().update(switch="")
    for dispatch in on_standby().filter(messages__state__in=PENDING_STATES).distinct():
        standbys.come_back(dispatch)
    messages.drop(Message.objects.all(), RESTORED)
    if newest := Notification.objects.order_by("id").last():
        Outbox.objects.update(handled_to=newest.pk, attempts=0)
    # A chat that was only starting then may be deep in its work by now.
    Assignment.objects.filter(searching=True).update(searching=False)
    Session.objects.exclude(stop_due_at=None).update(stop_due_at=None)
    Session.objects.exclude(retire_at=None).update(retire_at=None)
    _halt_queue()
    for table, number in highest.items():
        numbering.skip_past(table, number)
    record(COOP, "recovered", named(Host, OFFICE))


def has_been_restored() -> bool:
    """If so, a chat may hold work of which the ledger knows nothing."""
    office = named(Host, OFFICE)
    return Event.objects.filter(table="host", row=office.pk, kind="host.recovered").exists()


def _halt_queue() -> None:
    RateLimit.objects.all().delete()
    # Until they are read again, when a limit that still stands is met anew.
    rate_limited().update(watched=False, activity=Session.Activity.UNKNOWN, activity_waiting="")
    queue.follow_up()
    QueueEntry.objects.filter(summarised=False).exclude(ended_at=None).update(summarised=True)
    queue.pause(COOP, f"{RESTORED} Cancel any entry that has run since.", tell_owner=True)


def entries_run() -> set[tuple[int, datetime]]:
    """The queue entries that a worker has accepted, as an older copy of the ledger knows them."""
    run = QueueEntry.objects.filter(assignment__accepted_at__isnull=False)
    return set(run.values_list("id", "created_at"))


@command
def cancel_entries(run: Collection[tuple[int, datetime]]) -> list[int]:
    """Gives their todos."""
    entries = [entry for entry in waiting() if (entry.pk, entry.created_at) in run]
    for entry in entries:
        move(COOP, entry, QueueEntry.State.CANCELLED, reason=f"{RESTORED} It has run since.")
    return sorted(entry.todo_id for entry in entries)


def todos_in(*statuses: str) -> set[tuple[int, datetime]]:
    """With the time, since another ledger may have given the same numbers."""
    return set(Todo.objects.filter(status__in=statuses).values_list("id", "created_at"))
