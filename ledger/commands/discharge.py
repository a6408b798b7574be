"""Waiving the result that a binding owes."""

from ledger import clock
from ledger.commands import overrides
from ledger.commands.core import Origin, command, record, update
from ledger.models import Obligation, Todo
from ledger.wire.refusals import Conflict, NotFound


@command
def discharge(origin: Origin, obligation_id: int, reason: str, outcome: str = "") -> int:
    """A binding always owes a result, so it ends too: the todo is done with the outcome, or open
    without one. Gives the todo's number."""
    if not (obligation := Obligation.objects.filter(pk=obligation_id).first()):
        raise NotFound(f"There is no obligation {obligation_id}.")
    todo_id = obligation.dispatch.todo_id
    if obligation.discharged_at:
        raise Conflict(f"That obligation of #{todo_id} is already discharged.")
    record(origin, "discharged", obligation, todo_id=todo_id, reason=reason)
    if not obligation.dispatch.holds:  # only in a damaged ledger
        update(obligation, discharged_at=clock.now(), parked="")
    elif outcome:
        overrides.close(origin, todo_id, reason, dropped=outcome == Todo.Outcome.DROPPED)
    else:
        overrides.steal(origin, todo_id, reason)
    return todo_id
