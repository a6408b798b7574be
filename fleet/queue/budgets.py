"""What the queue may still spend with each vendor: tokens in a day, and a share of a window."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from django.db.models import F, Q, Sum

from fleet.queue import times
from fleet.queue.rules import Wait
from fleet.vendors.snapshot import Window
from ledger import clock
from ledger.commands.core import COOP, Origin, command, record, update
from ledger.models import Budget, Evidence, Meter
from ledger.queries.shapes import moment
from ledger.wire.fields import Json
from ledger.wire.vendors import REGISTRY
from ledger.wire.wording import duration

# A result's tokens are counted within a second or so. The queue waits no longer than this.
COUNTING = timedelta(seconds=30)
TOKENS = F("input_tokens") + F("cached_tokens") + F("output_tokens")
WEEK_MINUTES = 7 * 24 * 60


class Hold(NamedTuple):
    text: str
    until: datetime


def holds() -> dict[str, Hold]:
    """The vendors that the queue starts nothing with. Of two causes, the longer is named."""
    budgets = list(Budget.objects.exclude(tokens_per_day=None, stop_at=None))
    spent = spent_today() if any(each.tokens_per_day for each in budgets) else Counter()
    return _holds(budgets, spent)


def _holds(budgets: Iterable[Budget], spent: Counter[str]) -> dict[str, Hold]:
    causes = {each.vendor: _by_day(each, spent[each.vendor]) + _by_window(each) for each in budgets}
    return {
        vendor: max(found, key=lambda hold: hold.until) for vendor, found in causes.items() if found
    }


def waits() -> dict[str, Wait]:
    return {vendor: Wait("budget", hold.text) for vendor, hold in holds().items()}


def _by_day(budget: Budget, spent: int) -> list[Hold]:
    title, most = REGISTRY[budget.vendor].title, budget.tokens_per_day
    if not most:
        return []
    if spent >= most:
        until = times.midnight(days_ahead=1)
        used = f"{title} has used {spent:,} of its {most:,} tokens for today"
        return [Hold(f"Waits until {times.shown(until)}: {used}.", until)]
    uncounted = Evidence.objects.filter(
        dispatch__session__vendor=budget.vendor,
        result_at__gt=clock.now() - COUNTING,
        due_at__isnull=False,
        output_tokens=None,
    )
    return [
        Hold(f"Waits for the tokens of #{todo_id} to be counted.", result_at + COUNTING)
        for todo_id, result_at in uncounted.values_list("dispatch__todo", "result_at")
    ]


def _by_window(budget: Budget) -> list[Hold]:
    return [
        Hold(
            f"Waits until {times.shown(_reset(window))}: {REGISTRY[budget.vendor].title} has used "
            f"{window.percent}% of its {_name(window)} window, and the queue stops at "
            f"{budget.stop_at}%.",
            _reset(window),
        )
        for window in _running(budget)
        if budget.stop_at and window.percent >= budget.stop_at
    ]


def _running(budget: Budget) -> list[Window]:
    windows = (Window(**each) for each in budget.windows)
    return [window for window in windows if _reset(window) > clock.now()]


def _reset(window: Window) -> datetime:
    return datetime.fromtimestamp(window.resets_at, UTC)


def _name(window: Window) -> str:
    return "weekly" if window.minutes == WEEK_MINUTES else duration(window.minutes * 60)


def spent_today() -> Counter[str]:
    """By vendor: the results since midnight, and the metered work that has no count yet."""
    since = times.midnight()
    ended = Evidence.objects.filter(result_at__gte=since, output_tokens__isnull=False)
    metered = Meter.objects.filter(Q(dispatch__evidence__output_tokens=None), read_up_to__gte=since)
    vendor = "dispatch__session__vendor"
    final = ended.values_list(vendor).annotate(amount=Sum(TOKENS))
    so_far = metered.values_list(vendor).annotate(amount=Sum("tokens"))
    spent: Counter[str] = Counter()
    for name, amount in final.union(so_far, all=True):
        spent[name] += int(amount)
    return spent


def overview() -> list[Json]:
    known, spent = Budget.objects.in_bulk(field_name="vendor"), spent_today()
    held = _holds(known.values(), spent)
    return [
        _described(known.get(vendor) or Budget(vendor=vendor), spent[vendor], held.get(vendor))
        for vendor in REGISTRY
    ]


def _described(budget: Budget, spent: int, hold: Hold | None) -> Json:
    windows = [
        {
            "name": _name(window),
            "minutes": window.minutes,
            "used_percent": window.percent,
            "resets_at": moment(_reset(window)),
            "text": f"{window.percent}% of the {_name(window)} window is used. "
            f"It resets {times.shown(_reset(window))}.",
        }
        for window in _running(budget)
    ]
    return {
        "name": budget.vendor,
        "title": REGISTRY[budget.vendor].title,
        "tokens_today": spent,
        "tokens_per_day": budget.tokens_per_day,
        "stop_at": budget.stop_at,
        "windows": windows,
        "reported_at": moment(budget.reported_at),
        "note": None if windows else _why_no_window(budget),
        "hold": hold.text if hold else None,
    }


def _why_no_window(budget: Budget) -> str:
    if budget.windows:
        return "Its windows have reset since it last reported them."
    idle = f", so stopping at {budget.stop_at}% holds nothing back" if budget.stop_at else ""
    return f"It has reported no subscription window{idle}."


@command
def set_limits(origin: Origin, vendor: str, **numbers: int | None) -> None:
    """A number of None is no limit."""
    budget, _ = Budget.objects.update_or_create(numbers, vendor=vendor)
    record(origin, "set", budget, vendor=vendor, **numbers)


def note_windows(vendor: str, windows: Sequence[Window], said_at: float) -> None:
    """A chat that has been quiet still shows what it was last told, so the newest report wins."""
    at = min(datetime.fromtimestamp(said_at, UTC), clock.now())
    reported = [window._asdict() for window in windows]
    needless = Q(reported_at__gt=at) | Q(windows=reported)
    if not Budget.objects.filter(needless, vendor=vendor).exists():
        _keep_windows(vendor, reported, at)


@command
def _keep_windows(vendor: str, windows: list[Json], at: datetime) -> None:
    budget, _ = Budget.objects.get_or_create(vendor=vendor)
    if not (budget.reported_at and budget.reported_at > at):
        update(budget, windows=windows, reported_at=at)
        record(COOP, "reported", budget, vendor=vendor)
