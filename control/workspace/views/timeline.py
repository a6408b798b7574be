"""The timeline of one day, which begins and ends in the browser's zone."""

from datetime import UTC, date, datetime, time, timedelta

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from activity.readings.timeline import Span, spans_between
from control.workspace.lanes import Scale, lanes_of, totals
from control.workspace.views.pages import query_of, workspace
from ledger import clock
from ledger.wire.fields import Json, number, quoted
from ledger.wire.refusals import Refused

DAY = timedelta(days=1)
LANES = 40
PAGE = {"page": number("Which forty workers, the newest first.").optional(1)}


@workspace
def timeline(request: HttpRequest) -> HttpResponse:
    today = timezone.localdate(clock.now())
    day = _day(request.GET.get("day") or today.isoformat())
    spans = spans_between(_midnight(day), _midnight(day + DAY))
    context = {"day": day, "earlier": day - DAY, "later": day + DAY if day < today else None}
    chart = _chart(spans, query_of(request, PAGE)["page"]) if spans else {}
    return render(
        request, "workspace/timeline.html", {**context, **chart, "is_today": day == today}
    )


def _day(written: str) -> date:
    try:
        if 2000 <= (day := date.fromisoformat(written)).year < 3000:
            return day
    except ValueError:
        pass
    raise Refused(f"day must be a date such as 2027-01-31, not {quoted(written)}.")


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time(), timezone.get_current_timezone()).astimezone(UTC)


def _chart(spans: list[Span], page: int) -> Json:
    scale, now = Scale.around(spans), clock.now()
    workers = sorted({span.dispatch.pk for span in spans}, reverse=True)
    shown = set(workers[(page - 1) * LANES : page * LANES])
    return {
        "lanes": lanes_of([span for span in spans if span.dispatch.pk in shown], scale),
        "next_page": page + 1 if len(workers) > page * LANES else None,
        "ticks": scale.ticks(),
        "now": f"{scale.percent(now):.2f}%" if now < scale.end else None,
        "totals": totals(spans),
    }
