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
    bound = Exists(Dispatch.objects.filter(todo=OuterRef("pk"), state="accepted"))
    live = Dispatch.objects.filter(state__in=LIVE_STATES)
    active = Assignment.objects.filter(state__in=ACTIVE_STATES)
    owed = Obligation.objects.filter(discharged_at=None)
    yield "is taken, but no chat holds it", Todo.objects.filter(~bound, status="taken")
    yield "holds a todo that is not taken", live.filter(~Q(todo__status="taken"), state="accepted")
    yield "owes no result", live.filter(state="accepted").exclude(obligation__in=owed)
    yield "is pending without a binding", owed.exclude(dispatch__state="accepted")
    yield (
        "is live, but its assignment is not dispatched",
        live.filter(assignment__isnull=False).exclude(assignment__state="dispatched"),
    )
    yield "is active for a done todo", active.filter(todo__status="done")
    yield "has no live dispatch", active.filter(state="dispatched").exclude(dispatch__in=live)
    yield (
        "is active beside another's dispatch",
        active.exclude(state="dispatched").filter(Exists(live.filter(todo=OuterRef("todo")))),
    )
    yield (
        "disagrees with its dispatch about acceptance",
        active.filter(
            Q(accepted_at__isnull=True, dispatch__state="accepted")
            | Q(accepted_at__isnull=False, dispatch__state="invited")
        ),
    )
    yield "has no chat", active.filter(state__in=["enrolling", "dispatched"], session=None)
    yield "can never expire", active.exclude(state="prepared").filter(expires_at=None)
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
    waiting = QueueEntry.objects.filter(state="waiting")
    yield "waits for a todo that is not open", waiting.exclude(todo__status="open")
    yield "waits for a todo that has started", waiting.filter(todo__in=active.values("todo"))
    yield (
        "started another todo's assignment",
        QueueEntry.objects.filter(state="started").exclude(assignment__todo=F("todo")),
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
