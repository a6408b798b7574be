"""Tokens and hours by day, in the browser's zone, split by project, vendor or model."""

from collections import Counter
from collections.abc import Callable
from datetime import date, timedelta

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from activity import spending
from control.client.evidence import sums_by
from control.workspace.bars import Series, bars
from control.workspace.templatetags.workspace import project_title, vendor_title
from control.workspace.views.pages import query_of, workspace
from ledger.wire.fields import Json, choice, number
from ledger.wire.wording import duration

PERIODS = (7, 14, 30, 90)
SPLITS: dict[str, Callable[[str], str]] = {
    "project": project_title,
    "vendor": vendor_title,
    "model": str,
}
SHOWN = {
    "days": number("How many days, up to today.", 1, 366).optional(14),
    "by": choice("What the bars are split by.", tuple(SPLITS)).optional("project"),
}
COLOURS = 6
OTHERS = "All others"


@workspace
def usage(request: HttpRequest) -> HttpResponse:
    shown = query_of(request, SHOWN)
    spent = spending.by_day(shown["days"], timezone.get_current_timezone())
    context = {**shown, "periods": PERIODS, "splits": SPLITS}
    if spent["items"]:
        first = date.fromisoformat(spent["from"])
        days = [first + timedelta(days=n) for n in range(shown["days"])]
        context |= _charts(days, spent["items"], shown["by"])
    return render(request, "workspace/results/usage.html", context)


def _charts(days: list[date], items: list[Json], by: str) -> Json:
    items = [{**item, by: SPLITS[by](item[by])} for item in items]
    groups = sorted(sums_by(items, by).items(), key=lambda group: -group[1]["tokens"])
    names = [name for name, _ in groups]
    seconds = _series(items, by, names, "working_seconds")
    longest = max(sums["working_seconds"] for sums in sums_by(items, "day").values())
    return {
        "tokens": bars(days, _series(items, by, names, "tokens"), _short),
        "hours": bars(days, seconds, _length, 3600 if longest > 2 * 3600 else 60),
        "groups": [(name, min(at, COLOURS - 1), sums) for at, (name, sums) in enumerate(groups)],
        "each_day": [(day, None, sums) for day, sums in sums_by(items, "day").items()][::-1],
    }


def _series(items: list[Json], by: str, names: list[str], measure: str) -> list[Series]:
    """The smallest share the last colour."""
    own = names if len(names) <= COLOURS else names[: COLOURS - 1]
    amounts: dict[str, Counter[date]] = {name: Counter() for name in [*own, OTHERS]}
    for item in items:
        name = item[by] if item[by] in own else OTHERS
        amounts[name][date.fromisoformat(item["day"])] += item[measure]
    return [Series(name, counts) for name, counts in amounts.items()]


def _short(tokens: float) -> str:
    for size, letter in ((10**9, "B"), (10**6, "M"), (10**3, "k")):
        if tokens >= size * 0.9995:
            return f"{tokens / size:.3g}{letter}"
    return f"{tokens:.0f}"


def _length(seconds: float) -> str:
    return duration(seconds) if seconds else "0"
