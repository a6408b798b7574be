"""What chats were doing over time, drawn from the events of their readings."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from django.db.models import Q, QuerySet

from ledger import clock
from ledger.models import Dispatch, Event
from ledger.queries.lookups import dispatches

Change = tuple[datetime, str]


class Span(NamedTuple):
    dispatch: Dispatch
    activity: str
    start: datetime
    end: datetime


def spans_between(start: datetime, end: datetime) -> list[Span]:
    """Each dispatch's spans in order, cut to the period, with its todo, session and host."""
    return spans_of(dispatches().defer("todo__body", "todo__search_text"), start, end)


def spans_of(rows: QuerySet[Dispatch], start: datetime, end: datetime) -> list[Span]:
    """The same, for a caller that needs less of each dispatch loaded."""
    reaching = Q(ended_at=None) | Q(ended_at__gt=start)
    during = sorted(rows.filter(reaching, created_at__lt=end), key=lambda dispatch: dispatch.pk)
    changes = _changes({dispatch.session_id for dispatch in during})
    return [span for each in during for span in _spans(each, changes[each.session_id], start, end)]


def seconds_by_activity(dispatch: Dispatch) -> dict[str, float]:
    """How long its chat has read each activity while it had the todo."""
    changes = _changes([dispatch.session_id])[dispatch.session_id]
    seconds: defaultdict[str, float] = defaultdict(float)
    for span in _spans(dispatch, changes, dispatch.created_at, clock.now()):
        seconds[span.activity] += (span.end - span.start).total_seconds()
    return dict(seconds)


def _changes(session_ids: Iterable[int]) -> dict[int, list[Change]]:
    events = Event.objects.filter(table="session", row__in=session_ids, kind="session.read")
    changes = defaultdict(list)
    for session_id, at, data in events.order_by("row", "id").values_list("row", "at", "data"):
        changes[session_id].append((at, data["activity"]))
    return changes


def _spans(
    dispatch: Dispatch, changes: list[Change], start: datetime, end: datetime
) -> Iterator[Span]:
    start, end = max(start, dispatch.created_at), min(end, dispatch.ended_at or clock.now())
    turns = [next(alike) for _, alike in groupby(changes, key=lambda change: change[1])]
    for (since, activity), (until, _) in zip(turns, [*turns[1:], (end, "")], strict=False):
        if max(since, start) < min(until, end):
            yield Span(dispatch, activity, max(since, start), min(until, end))
