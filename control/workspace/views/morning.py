"""The night on one page."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from activity.morning import evening, headline, report
from control.workspace.needs import items_for
from control.workspace.views.pages import query_of, workspace
from ledger.wire.fields import number

PERIODS = (1, 3, 7)
SHOWN = {"nights": number("How many nights, up to the last.", 1, 31).optional(1)}


@workspace
def morning(request: HttpRequest) -> HttpResponse:
    nights = query_of(request, SHOWN)["nights"]
    night = report(since := evening(nights), items_for(request))
    context = {
        **night,
        "since": since,
        "headline": headline(night),
        "nights": nights,
        "periods": PERIODS,
    }
    return render(request, "workspace/results/morning.html", context)
