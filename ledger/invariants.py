"""What must be true of the ledger between any two commands, beyond what its constraints hold."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from ledger.models import (
    ACTIVE_STATES,
    LIVE_STATES,
    PENDING_STATES,
    Assignment,
    Dependency,
    Dispatch,
    Message,
    Obligation,
    QueueEntry,
    Todo,
)
from ledger.queries.order import cycle_in

EXAMPLES = 20


def _rules() -> Iterator[tuple[str, QuerySet[Any]]]:
    """Each rule with the rows that break it."""
    bound = Exists(Dispatch.objects.filter(todo=OuterRef("pk"), state=Dispatch.State.ACCEPTED))
    live = Dispatch.objects.filter(state__in=LIVE_STATES)
    active = Assignment.objects.filter(state__in=ACTIVE_STATES)
    owed = Obligation.objects.filter(discharged_at=None)
    yield "is taken, but no chat holds it", Todo.objects.filter(~bound, status=Todo.Status.TAKEN)
    yield (
        "holds a todo that is not taken",
        live.filter(~Q(todo__status=Todo.Status.TAKEN), state=Dispatch.State.ACCEPTED),
    )
    yield "owes no result", live.filter(state=Dispatch.State.ACCEPTED).exclude(obligation__in=owed)
    yield "is pending without a binding", owed.exclude(dispatch__state=Dispatch.State.ACCEPTED)
    yield (
        "is live, but its assignment is not dispatched",
        live.filter(assignment__isnull=False).exclude(
            assignment__state=Assignment.State.DISPATCHED
        ),
    )
    yield "is active for a done todo", active.filter(todo__status=Todo.Status.DONE)
    yield (
        "has no live dispatch",
        active.filter(state=Assignment.State.DISPATCHED).exclude(dispatch__in=live),
    )
    yield (
        "is active beside another's dispatch",
        active.exclude(state=Assignment.State.DISPATCHED).filter(
            Exists(live.filter(todo=OuterRef("todo")))
        ),
    )
    yield (
        "disagrees with its dispatch about acceptance",
        active.filter(
            Q(accepted_at__isnull=True, dispatch__state=Dispatch.State.ACCEPTED)
            | Q(accepted_at__isnull=False, dispatch__state=Dispatch.State.INVITED)
        ),
    )
    yield (
        "has no chat",
        active.filter(
            state__in=[Assignment.State.ENROLLING, Assignment.State.DISPATCHED], session=None
        ),
    )
    yield (
        "can never expire",
        active.exclude(state=Assignment.State.PREPARED).filter(expires_at=None),
    )
    yield (
        "is for another chat than its assignment",
        live.filter(assignment__isnull=False).exclude(session=F("assignment__session")),
    )
    yield "has seen a revision that does not exist", live.filter(revision__gt=F("todo__revision"))
    yield (
        "would reach a chat that no longer has the todo",
        Message.objects.filter(state__in=PENDING_STATES, dispatch__ended_at__isnull=False).exclude(
            kind=Message.Kind.ENDED
        ),
    )
    waiting = QueueEntry.objects.filter(state=QueueEntry.State.WAITING)
    yield "waits for a todo that is not open", waiting.exclude(todo__status=Todo.Status.OPEN)
    yield "waits for a todo that has started", waiting.filter(todo__in=active.values("todo"))
    yield (
        "started another todo's assignment",
        QueueEntry.objects.filter(state=QueueEntry.State.STARTED).exclude(
            assignment__todo=F("todo")
        ),
    )
    cycle = cycle_in(Dependency.objects.values_list("todo", "predecessor"))
    yield "is part of a cycle", Todo.objects.filter(pk__in=cycle[:EXAMPLES])


def violations() -> list[str]:
    """Each rule is one statement, and so sees one moment of the ledger."""
    return [
        f"{rows.model._meta.verbose_name} {row_id} {complaint}"
        for complaint, rows in _rules()
        for row_id in rows.values_list("pk", flat=True)[:EXAMPLES]
    ]
