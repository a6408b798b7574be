"""What work has cost, in time and in tokens."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta, tzinfo

from activity.readings.timeline import Span, seconds_by_activity, spans_of
from ledger import clock
from ledger.models import Dispatch, Evidence
from ledger.queries.evidence import TOKEN_KINDS
from ledger.wire.fields import Json
from ledger.wire.terms import NO_PROJECT

TIME_KINDS = ("working", "waiting", "unknown")
TOKENS = tuple(f"{kind}_tokens" for kind in TOKEN_KINDS)
MEASURES = (*TOKENS, *(f"{k}_seconds" for k in TIME_KINDS))
DAY = timedelta(days=1)
UNKNOWN_MODEL = "unknown"

Cell = tuple[date, str, str, str]  # day, project, vendor, model


def _kind(activity: str) -> str:
    """A chat that is idle, stopped or failing waits too, for a reply, a check or a reset."""
    return activity if activity in TIME_KINDS else "waiting"


def time_of(dispatch: Dispatch) -> dict[str, int]:
    """Seconds. Those that no reading covers are unknown."""
    seconds: defaultdict[str, float] = defaultdict(float)
    for activity, lasted in seconds_by_activity(dispatch).items():
        seconds[_kind(activity)] += lasted
    whole = ((dispatch.ended_at or clock.now()) - dispatch.created_at).total_seconds()
    seconds["unknown"] = whole - seconds["working"] - seconds["waiting"]
    return {kind: round(seconds[kind]) for kind in TIME_KINDS}


def by_day(days: int, zone: tzinfo) -> Json:
    """Time counts on the day that it passed, and tokens on the day that the work ended."""
    now = clock.now()
    last = now.astimezone(zone).date()
    first = last - DAY * (days - 1)
    start = _midnight(first, zone)
    cells: defaultdict[Cell, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
    placed = Dispatch.objects.select_related("project", "session", "evidence").only(
        "todo",
        "created_at",
        "ended_at",
        "project__name",
        "session__vendor",
        "session__model",
        "evidence__model",
    )
    for span in spans_of(placed, start, now):
        for day, seconds in _split_at_midnights(span, zone):
            cells[_cell(day, span.dispatch)][f"{_kind(span.activity)}_seconds"] += seconds
    counted = Evidence.objects.filter(result_at__gte=start, output_tokens__isnull=False)
    where = ("result_at", "dispatch__project__name", "dispatch__session__vendor", "model")
    for at, project, vendor, model, *tokens in counted.values_list(*where, *TOKENS):
        cell = cells[
            at.astimezone(zone).date(), project or NO_PROJECT, vendor, model or UNKNOWN_MODEL
        ]
        for measure, amount in zip(TOKENS, tokens, strict=True):
            cell[measure] += amount
    items = [_item(cell, amounts) for cell, amounts in sorted(cells.items())]
    return {"from": first.isoformat(), "to": last.isoformat(), "items": items}


def _cell(day: date, dispatch: Dispatch) -> Cell:
    project = dispatch.project.name if dispatch.project else NO_PROJECT
    model = dispatch.evidence.model if hasattr(dispatch, "evidence") else dispatch.session.model
    return day, project, dispatch.session.vendor, model or UNKNOWN_MODEL


def _item(cell: Cell, amounts: defaultdict[str, float]) -> Json:
    day, project, vendor, model = cell
    measures = {measure: round(amounts[measure]) for measure in MEASURES}
    tokens = sum(measures[measure] for measure in TOKENS)
    return {
        "day": day.isoformat(),
        "project": project,
        "vendor": vendor,
        "model": model,
        "tokens": tokens,
        **measures,
    }


def _midnight(day: date, zone: tzinfo) -> datetime:
    return datetime.combine(day, time(), zone)


def _split_at_midnights(span: Span, zone: tzinfo) -> Iterator[tuple[date, float]]:
    start = span.start
    while start < span.end:
        day = start.astimezone(zone).date()
        end = min(span.end, _midnight(day + DAY, zone))
        yield day, end.timestamp() - start.timestamp()
        start = end
