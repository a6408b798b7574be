"""The owner's verdict on a result."""

from ledger import clock
from ledger.commands import sessions
from ledger.commands.core import Origin, command, record, update
from ledger.commands.notifications import mark_seen
from ledger.models import Evidence, Notification
from ledger.queries.evidence import newest_result
from ledger.queries.notifications import QUEUE_TABLES, not_passed
from ledger.wire.refusals import Conflict


@command
def judge(origin: Origin, todo_id: int, verdict: Evidence.Verdict, seen: int | None) -> Evidence:
    """`seen` is the result that he was looking at, if he says."""
    result = newest_result(todo_id)
    if seen not in (None, result.pk):
        raise Conflict(f"#{todo_id} has a newer result than the one that you saw. Look again.")
    if result.verdict != verdict:
        update(result, verdict=verdict.value, reviewed_at=clock.now())
        record(origin, "reviewed", result, todo_id=todo_id, verdict=verdict.value)
        if result.dispatch.session.retire_at:
            sessions.retire_in(result.dispatch.session, 0)
    told = not_passed(Notification.Type.RESULT).filter(todo_id=todo_id)
    mark_seen(origin, told.exclude(event__table__in=QUEUE_TABLES))
    return result
