"""Keeping what Coop saw of a binding's work."""

from datetime import datetime
from typing import Any

from ledger import clock
from ledger.commands.core import COOP, command, record, update
from ledger.models import Dispatch, Evidence
from ledger.wire.fields import Json

Verdict = Evidence.Verdict


def expect(dispatch: Dispatch) -> None:
    """The binding has ended, so its evidence is due, and an older result needs no review."""
    older = Evidence.objects.filter(dispatch__todo=dispatch.todo_id, verdict=Verdict.AWAITED)
    older.update(verdict="")
    now, is_result = clock.now(), dispatch.state == Dispatch.State.RESOLVED
    Evidence.objects.create(
        dispatch=dispatch,
        result_at=now,
        due_at=now,
        verdict=Verdict.AWAITED if is_result else "",
    )


@command
def witness(dispatch_id: int, result_at: datetime, sighting: Json | None) -> None:
    """When the worker really ended, which a spooled call puts earlier, and what Coop saw."""
    seen = {} if sighting is None else {"sighting": sighting, "sighted_at": clock.now()}
    unseen = Evidence.objects.filter(dispatch_id=dispatch_id, sighted_at=None)
    unseen.update(result_at=result_at, **seen)


@command
def keep(evidence: Evidence, due_at: datetime | None, **found: Any) -> None:
    news = {name: value for name, value in found.items() if getattr(evidence, name) != value}
    update(evidence, due_at=due_at, **news)
    if "model" in news and evidence.dispatch.assignment:
        update(evidence.dispatch.assignment, applied_model=evidence.model)
    if news:
        record(COOP, "gathered", evidence, todo_id=evidence.dispatch.todo_id, state=evidence.state)
