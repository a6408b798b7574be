"""Stacked bars, one for each day, in per cent of a drawing that stretches with the page."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from ledger.wire.fields import Json

GRID_LINES = 4
DAY_LABELS = 5
BAR_WIDTH = 0.7  # of a day's room


class Series(NamedTuple):
    name: str
    amounts: Mapping[date, float]


def bars(
    days: Sequence[date], series: Sequence[Series], words: Callable[[float], str], unit: float = 1
) -> Json:
    """`unit` is what the axis counts in, such as the seconds of an hour."""
    totals = Counter({day: sum(each.amounts.get(day, 0) for each in series) for day in days})
    [(highest_day, highest)] = totals.most_common(1)
    step = _round_step(highest / unit / GRID_LINES) * unit
    steps = max(math.ceil(highest / step), 1)
    room = 100 / len(days)
    return {
        "total": words(totals.total()),
        "peak": f"{words(highest)} on {highest_day:%B} {highest_day.day}" if highest else "",
        "grid": [(_percent(100 - 100 * n / steps), words(n * step)) for n in range(steps + 1)],
        "labels": [
            (_percent((at + 0.5) * room), f"{days[at]:%b} {days[at].day}")
            for at in range(len(days) - 1, -1, -math.ceil(len(days) / DAY_LABELS))
        ],
        "width": _percent(room * BAR_WIDTH),
        "blocks": [
            {"x": _percent((at + (1 - BAR_WIDTH) / 2) * room), **block}
            for at, day in enumerate(days)
            for block in _stack(day, series, steps * step, words)
        ],
    }


def _stack(
    day: date, series: Sequence[Series], top: float, words: Callable[[float], str]
) -> list[Json]:
    blocks, reached = [], 0.0
    for colour, each in enumerate(series):
        if amount := each.amounts.get(day):
            reached += amount
            place = {
                "y": _percent(100 - 100 * reached / top),
                "height": _percent(100 * amount / top),
            }
            title = f"{day:%b} {day.day}, {each.name}: {words(amount)}"
            blocks.append({**place, "colour": colour, "title": title})
    return blocks


def _round_step(least: float) -> float:
    """The smallest of 1, 2, 5, 10, 20 and so on that is enough."""
    power = 10 ** math.floor(math.log10(max(least, 1)))
    return float(next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least))


def _percent(share: float) -> str:
    return f"{share:.2f}%"
