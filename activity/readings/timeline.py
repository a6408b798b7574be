"""What chats were doing over time, drawn from the events of their readings."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from django.db.models import Q, QuerySet

from ledger import clock
from ledger.models import Dispatch, Entry, Event
from ledger.queries.lookups import dispatches

Change = tuple[datetime, str]


class Step(NamedTuple):
    """A reading, a question or a reply; with neither, the chat's being stopped."""

    at: datetime
    activity: str = ""
    entry: Entry | None = None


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
    changes = _changes(during)
    return [span for each in during for span in _spans(each, changes[each.pk], start, end)]


def seconds_by_activity(dispatch: Dispatch) -> dict[str, float]:
    """How long its chat has read each activity while it had the todo."""
    changes = _changes([dispatch])[dispatch.pk]
    seconds: defaultdict[str, float] = defaultdict(float)
    for span in _spans(dispatch, changes, dispatch.created_at, clock.now()):
        seconds[span.activity] += (span.end - span.start).total_seconds()
    return dict(seconds)


def _changes(rows: list[Dispatch]) -> dict[int, list[Change]]:
    """For each dispatch, in two queries."""
    of_session: defaultdict[int, list[Step]] = defaultdict(list)
    of_todo: defaultdict[int, list[Step]] = defaultdict(list)
    events = Event.objects.filter(
        table="session",
        row__in={dispatch.session_id for dispatch in rows},
        kind__in=("session.read", "session.stopping"),
    )
    for session_id, at, data in events.order_by("row", "id").values_list("row", "at", "data"):
        of_session[session_id].append(Step(at, data.get("activity", "")))
    entries = Entry.objects.filter(
        todo__in={dispatch.todo_id for dispatch in rows},
        type__in=(Entry.Type.QUESTION, Entry.Type.REPLY),
    )
    for entry in entries.only("todo", "type", "created_at", "answers").order_by("todo", "id"):
        of_todo[entry.todo_id].append(Step(entry.created_at, entry=entry))
    changes = {}
    for dispatch in rows:
        talk = [step for step in of_todo[dispatch.todo_id] if step.at >= dispatch.created_at]
        steps = sorted(of_session[dispatch.session_id] + talk, key=lambda step: step.at)
        changes[dispatch.pk] = list(_with_waits(steps))
    return changes


def _with_waits(steps: Iterable[Step]) -> Iterator[Change]:
    """A chat that rests while its question is open waits for the owner."""
    reading = ""
    unanswered: set[int] = set()
    for at, activity, entry in steps:
        if activity:
            reading = activity
        elif entry and entry.type == Entry.Type.QUESTION:
            unanswered.add(entry.pk)
        elif entry and entry.answers_id:
            unanswered.discard(entry.answers_id)
        else:
            unanswered.clear()
        if reading:
            yield at, "needs_input" if unanswered and reading in ("idle", "stopped") else reading


def _spans(
    dispatch: Dispatch, changes: list[Change], start: datetime, end: datetime
) -> Iterator[Span]:
    start, end = max(start, dispatch.created_at), min(end, dispatch.ended_at or clock.now())
    turns = [next(alike) for _, alike in groupby(changes, key=lambda change: change[1])]
    for (since, activity), (until, _) in zip(turns, [*turns[1:], (end, "")], strict=False):
        if max(since, start) < min(until, end):
            yield Span(dispatch, activity, max(since, start), min(until, end))
