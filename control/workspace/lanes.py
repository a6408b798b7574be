"""The timeline: a lane for each worker, with its spans as bars in per cent of the hours shown."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import groupby
from typing import NamedTuple

from django.utils import timezone

from activity.readings.timeline import Span
from ledger.models import Dispatch
from ledger.queries.shapes import title_of
from ledger.wire.wording import duration

ACTIVITIES = {
    "working": "Working",
    "needs_input": "Waiting for you",
    "idle": "Idle",
    "error": "Error",
    "stopped": "Stopped",
    "unknown": "No reading",
}
HOUR = timedelta(hours=1)
MOST_TICKS = 7
THINNEST = 0.3


class Bar(NamedTuple):
    activity: str
    x: str
    width: str
    words: str


class Lane(NamedTuple):
    dispatch: Dispatch
    title: str
    bars: list[Bar]
    summary: str


@dataclass(frozen=True)
class Scale:
    """Both ends are in UTC, where a day with a clock change has its true length."""

    start: datetime
    end: datetime

    @classmethod
    def around(cls, spans: list[Span]) -> "Scale":
        last = max(span.end for span in spans) - timedelta(microseconds=1)
        return cls(_whole_hour(min(span.start for span in spans)), _whole_hour(last) + HOUR)

    def percent(self, at: datetime) -> float:
        return 100 * ((at - self.start) / (self.end - self.start))

    def ticks(self) -> list[tuple[str, str]]:
        hours = round((self.end - self.start) / HOUR)
        marks = [self.start + n * HOUR for n in range(0, hours + 1, hours // MOST_TICKS + 1)]
        return [(f"{self.percent(at):.2f}%", _clock(at)) for at in marks]


def _whole_hour(at: datetime) -> datetime:
    return timezone.localtime(at).replace(minute=0, second=0, microsecond=0).astimezone(UTC)


def _clock(at: datetime) -> str:
    return f"{timezone.localtime(at):%H:%M}"


def lanes_of(spans: list[Span], scale: Scale) -> list[Lane]:
    by_dispatch = [list(own) for _, own in groupby(spans, key=lambda span: span.dispatch.pk)]
    return [_lane(own, scale) for own in by_dispatch]


def _lane(spans: list[Span], scale: Scale) -> Lane:
    todo = (dispatch := spans[0].dispatch).todo
    summary = ", ".join(f"{label.lower()} {length}" for _, label, length in totals(spans))
    return Lane(dispatch, title_of(todo), [_bar(s, scale) for s in spans], summary)


def _bar(span: Span, scale: Scale) -> Bar:
    x = scale.percent(span.start)
    width = max(scale.percent(span.end) - x, THINNEST)
    words = f"{ACTIVITIES[span.activity]}, {_clock(span.start)} to {_clock(span.end)}"
    return Bar(span.activity, f"{x:.2f}%", f"{width:.2f}%", words)


def totals(spans: list[Span]) -> list[tuple[str, str, str]]:
    """Each activity that occurs, with its label and how long it took in all."""
    seconds = dict.fromkeys(ACTIVITIES, 0.0)
    for span in spans:
        seconds[span.activity] += (span.end - span.start).total_seconds()
    return [(name, ACTIVITIES[name], duration(total)) for name, total in seconds.items() if total]
