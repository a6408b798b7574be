"""Moments and spans in few words, in the active zone."""

from datetime import datetime

from django.utils import timezone

from ledger import clock

MINUTE, HOUR, DAY = 60, 3600, 86_400


def length(seconds: float) -> str:
    if seconds < MINUTE:
        return "under a minute"
    if seconds < HOUR:
        return f"{seconds // MINUTE:.0f} min"
    if seconds < 2 * DAY:
        return f"{seconds // HOUR:.0f} h {seconds % HOUR // MINUTE:.0f} min".removesuffix(" 0 min")
    return f"{seconds // DAY:.0f} days"


def since(at: datetime) -> float:
    return (clock.now() - at).total_seconds()


def age(at: datetime) -> str:
    """As short as a column needs it."""
    seconds = since(at)
    if seconds >= 7 * DAY:
        return day(at)
    for unit, letter in ((DAY, "d"), (HOUR, "h"), (MINUTE, "m")):
        if seconds >= unit:
            return f"{seconds // unit:.0f}{letter}"
    return "now"


def day(at: datetime) -> str:
    local = timezone.localtime(at)
    this_year = local.year == timezone.localtime(clock.now()).year
    return f"{local:%b} {local.day}" + ("" if this_year else f", {local.year}")


def moment(at: datetime, pattern: str = "%H:%M") -> str:
    """With its day, unless that is today."""
    local = timezone.localtime(at)
    today = local.date() == timezone.localdate(clock.now())
    return local.strftime(pattern) if today else f"{day(at)}, {local:%H:%M}"
