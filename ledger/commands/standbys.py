"""A worker that waits for an answer gives up its place, and gets one back."""

from django.db.models import QuerySet

from ledger import clock
from ledger.commands import messages, pull_requests, shelves
from ledger.commands.bindings import restart_obligation
from ledger.commands.core import COOP, command, record, update
from ledger.models import Dispatch, Message, Standby
from ledger.queries.lookups import neighbours
from ledger.queries.questions import open_questions


@command
def stand_by(still_resting: QuerySet[Dispatch]) -> None:
    for dispatch in still_resting:
        Standby.objects.create(dispatch=dispatch)
        record(COOP, "stood_by", dispatch)


@command
def come_back(dispatch: Dispatch) -> None:
    """Its messages now leave. Until now its question stayed open, so that nothing woke it."""
    if not dispatch.holds:
        update(dispatch, created_at=clock.now())  # the invitation begins now, and so does its day
    elif pull_requests.call_back(dispatch) or shelves.call_back(dispatch):
        return  # until its work is back in the checkout
    dispatch.messages.filter(state=Message.State.QUEUED).update(created_at=clock.now())  # not late
    Standby.objects.filter(dispatch=dispatch).delete()
    if dispatch.question_id and not open_questions(dispatch).exists():
        update(dispatch, question=None)
        restart_obligation(dispatch)
    if not neighbours(dispatch):
        messages.drop(dispatch.messages.filter(kind=Message.Kind.NEWCOMER), "That chat has left.")
    record(COOP, "came_back", dispatch)
