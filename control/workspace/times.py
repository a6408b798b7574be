"""Moments and spans in few words, in the active zone. A `<time>` has the exact value."""

from datetime import datetime

from django.utils import timezone
from django.utils.safestring import SafeString

from ledger import clock
from ledger.wire.wording import duration

MINUTE, HOUR, DAY = 60, 3600, 86_400


def local_now() -> datetime:
    return timezone.localtime(clock.now())


def lasted(at: datetime) -> SafeString:
    """Without seconds, since a page is not drawn anew for each."""
    seconds = (clock.now() - at).total_seconds()
    words = duration(seconds) if seconds >= MINUTE else "under a minute"
    return _tagged(timezone.localtime(at), words)


def when(at: datetime | None, pattern: str = "%H:%M") -> str:
    """With its day, unless that is today."""
    if not at:
        return ""
    local, now = timezone.localtime(at), local_now()
    if local.date() == now.date():
        return _tagged(local, local.strftime(pattern))
    return _tagged(local, f"{_day(local, now)}, {local:%H:%M}")


def age(at: datetime) -> SafeString:
    """As short as a column needs it."""
    now = local_now()
    local, seconds = at.astimezone(now.tzinfo), now.timestamp() - at.timestamp()
    if seconds >= 7 * DAY:
        return _tagged(local, _day(local, now))
    for unit, letter in ((DAY, "d"), (HOUR, "h"), (MINUTE, "m")):
        if seconds >= unit:
            return _tagged(local, f"{seconds // unit:.0f}{letter}")
    return _tagged(local, "now")


def _day(local: datetime, now: datetime) -> str:
    return f"{local:%b} {local.day}" + ("" if local.year == now.year else f", {local.year}")


def _tagged(local: datetime, words: str) -> SafeString:
    exact = local.isoformat(timespec="seconds")
    return SafeString(f'<time datetime="{exact}" title="{local:%a %d %b %Y, %X %Z}">{words}</time>')
