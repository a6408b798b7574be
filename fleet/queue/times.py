"""Times as people type them, in English or Korean or as cron, in the owner's zone."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

from cronsim import CronSim, CronSimError
from django.conf import settings

from ledger import clock
from ledger.wire.fields import fold, quoted
from ledger.wire.refusals import Refused

_NAMES = ("sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday")
_KOREAN = "일월화수목금토"
_UNITS = {"m": 60, "분": 60, "h": 3600, "시": 3600, "d": 86400, "일": 86400}
_DAYS_AHEAD = {"today": 0, "오늘": 0, "tomorrow": 1, "내일": 1, "모레": 2}
_SPANS = {"weekday": "1-5", "평일": "1-5", "weekend": "0,6", "주말": "0,6"}
_EXAMPLES = 'Write it like "mon 03:00", "every day 7am", "weekdays 19:30" or "0 3 * * 1".'

_UNIT = r"(minutes?|mins?|m|hours?|hrs?|h|days?|d|분|시간|일)"
_AMOUNT = rf"(\d{{1,4}}) ?{_UNIT} ?"
_DELAY = rf"in (?:{_AMOUNT})+|(?:{_AMOUNT})+(?:뒤|후)에?"
_INTERVAL = rf"(?:every |매 ?)(\d{{1,4}})? ?{_UNIT}|(\d{{1,4}}) ?{_UNIT} ?마다"
_CLOCK = (
    r"(?<![\d:])(?P<hour>\d{1,2})(?::(?P<minute>\d\d)(?::00)?|(?P<si> ?시)(?: ?(?P<bun>\d\d?) ?분"
    r"| ?(?P<half>반))?|(?= ?[ap]\.?m\b))(?: ?(?P<meridiem>[ap])\.?m\b\.?)?"
)
_PARTS_OF_DAY = {
    "a": r"\bmornings?\b|오전|새벽|아침",
    "p": r"\b(?:afternoon|evening)s?\b|오후|저녁",
    "night": r"\b(?:tonight|nightly|nights?)\b|밤",
}
_DAY = rf"\b(?:sun|mon|tues?|wed|thu(?:rs?)?|fri|sat|(?:{'|'.join(_NAMES)})s?)\b|[{_KOREAN}]"
_EVERY = r"\b(?:every ?day|each day|daily|every|each|weekly)\b|매일|매주|마다"
_FILLERS = r"\b(?:at|on|the|in|and|of|week)\b|에|[,&/.]"


class _Unclear(Exception):
    """Its message is the cause."""


class _Said(NamedTuple):
    at: time
    weekdays: str  # these two as cron's fields
    day_of_month: str
    day: date | None
    recurs: bool

    @property
    def cron(self) -> str:
        return f"{self.at.minute} {self.at.hour} {self.day_of_month} * {self.weekdays}"


def cron_of(typed: str) -> str:
    """The times of a repeat."""
    words = _tidied(typed)
    try:
        if cron := _as_cron(words) or _as_interval(words):
            return cron
        if (
            re.fullmatch(_DELAY, words)
            or (said := _read(words)).day
            or re.search("tonight|today|오늘", words)
        ):
            raise _Unclear("It happens only once. For that, use `coop run ID --at WHEN`.")
    except _Unclear as cause:
        raise Refused(f"Coop cannot repeat at {quoted(typed)}. {cause}") from None
    return said.cron


def moment_of(typed: str) -> datetime:
    """The next time that fits."""
    try:
        if (found := _moment(_tidied(typed))) <= clock.now():
            raise _Unclear(f"That has passed: it is now {shown(clock.now())}.")
    except _Unclear as cause:
        raise Refused(f"Coop cannot start at {quoted(typed)}. {cause}") from None
    return found


def times_after(cron: str, after: datetime) -> Iterator[datetime]:
    """As in Debian's cron, a time of day that daylight saving skips or doubles comes once."""
    for local in CronSim(cron, after.astimezone(settings.COOP.zone)):
        if (found := local.astimezone(UTC)) > after:
            yield found


def midnight(days_ahead: int = 0) -> datetime:
    return _local(_today() + timedelta(days_ahead), time())


def shown(moment: datetime) -> str:
    local = moment.astimezone(settings.COOP.zone)
    year = "" if local.year == _today().year else f" {local.year}"
    return f"{local:%a} {local.day} {local:%b}{year} {local:%H:%M %Z}"


def _today() -> date:
    return clock.now().astimezone(settings.COOP.zone).date()


def _local(day: date, at: time) -> datetime:
    return datetime.combine(day, at, settings.COOP.zone).astimezone(UTC)


def _tidied(typed: str) -> str:
    return " ".join(fold(typed).split())


def _moment(words: str) -> datetime:
    if re.fullmatch(_DELAY, words):
        amounts = re.findall(_AMOUNT, words)
        return clock.after(sum(int(count) * _UNITS[unit[0]] for count, unit in amounts))
    if re.fullmatch(r"2\d{3}-\d\d-\d\d[t ]\d\d:[\d:.]+(z|[+-][\d:]+)?", words):
        try:
            exact = datetime.fromisoformat(words.upper())
            return exact.replace(tzinfo=exact.tzinfo or settings.COOP.zone).astimezone(UTC)
        except (ValueError, OverflowError):
            raise _Unclear("There is no such date and time.") from None
    if not (cron := _as_cron(words)):
        if _as_interval(words) or (said := _read(words)).recurs:
            raise _Unclear("It is more than one time. For that, use `coop repeat add ID WHEN`.")
        if said.day:
            return _local(said.day, said.at)
        cron = said.cron
    return next(times_after(cron, clock.now()))


def _as_cron(words: str) -> str:
    if not re.fullmatch(r"[\d*][\d*,/-]* [\d*][\d*,/-]*( [\w*,/#-]+)+", words, re.ASCII):
        return ""
    if (count := len(words.split())) != 5:
        raise _Unclear(f"Cron has five fields, from the minute to the weekday, and not {count}.")
    try:
        next(times_after(words, clock.now()))
    except CronSimError as error:
        raise _Unclear(f"As cron it has a {str(error).lower()}.") from None
    except StopIteration:
        raise _Unclear("That day never comes.") from None
    return words


def _as_interval(words: str) -> str:
    found = re.fullmatch(_INTERVAL, "every hour" if words in ("hourly", "매시") else words)
    if not found or (unit := _UNITS[(found[2] or found[4])[0]]) == _UNITS["d"]:
        return ""
    minutes = int(found[1] or found[3] or 1) * unit // 60
    if 0 < minutes < 60 and 60 % minutes == 0:
        return f"*/{minutes} * * * *"
    if 0 < minutes < 1440 and minutes % 60 == 0 and 1440 % minutes == 0:
        return f"0 */{minutes // 60} * * *"
    raise _Unclear("An interval must divide an hour or a day evenly. Or name a time of day.")


class _Words:
    """What is still unread of a phrase."""

    def __init__(self, words: str) -> None:
        self.left = words

    def take(self, pattern: str) -> list[re.Match[str]]:
        found = list(re.finditer(pattern, self.left))
        self.left = re.sub(pattern, " ", self.left)
        return found


def _read(phrase: str) -> _Said:
    words = _Words(phrase)
    if words.take(r"\bnext\b|다음"):
        raise _Unclear('"Next" can mean this week or the one after. Name the weekday or the date.')
    if words.take(r"\d+/\d+"):
        raise _Unclear("The day and the month could be either way round. Write 2027-03-04.")
    if words.take(r"\bevery (?:other|\d+) |격주|\d+ ?[일주] ?마다"):
        raise _Unclear(f"A repeat goes by the calendar, so name its days. {_EXAMPLES}")
    recurs = bool(re.search(r"nightly|(?:day|end)s\b", phrase)) | bool(words.take(_EVERY))
    day, day_of_month = _date(words), _day_of_month(words)
    at, is_small_hours = _time_of_day(words)
    weekdays = _weekdays(words)
    words.take(_FILLERS)
    if unread := words.left.split():
        raise _Unclear(f"It does not understand {quoted(unread[0])}. {_EXAMPLES}")
    if sum([bool(day), weekdays != "*", day_of_month != "*"]) > 1 or (day and recurs):
        raise _Unclear("It names the day in two ways. Leave one out.")
    if is_small_hours and day == _today():
        day = None  # tonight
    elif is_small_hours and (day or weekdays != "*"):
        raise _Unclear(f"That night spans two days. Name the one that {at:%H:%M} is on.")
    if weekdays == "*" and re.search("week|매주", phrase):
        raise _Unclear(f"It names no weekday. {_EXAMPLES}")
    return _Said(at, weekdays, day_of_month, day, recurs or day_of_month != "*")


def _date(words: _Words) -> date | None:
    days = {_today() + timedelta(_DAYS_AHEAD[x[0]]) for x in words.take("|".join(_DAYS_AHEAD))}
    try:
        days |= {date.fromisoformat(found[0]) for found in words.take(r"2\d{3}-\d\d-\d\d")}
    except ValueError:
        raise _Unclear("There is no such date.") from None
    if len(days) > 1:
        raise _Unclear("It names more than one date.")
    return next(iter(days), None)


def _day_of_month(words: _Words) -> str:
    if not words.take(r"\bmonth(?:ly)?\b|매월|매달"):
        return "*"
    days = [found[1] for found in words.take(r"\b(\d\d?)(?:st|nd|rd|th|일)")]
    if not all(1 <= int(day) <= 28 for day in days):
        raise _Unclear('Not every month has that day. Say "last day", or write it as cron.')
    if not (days := days + ["L" for _ in words.take(r"\blast day\b|말일")]):
        raise _Unclear('It names no day of the month, as in "monthly on the 1st at 9am".')
    return ",".join(days)


def _time_of_day(words: _Words) -> tuple[time, bool]:
    """Also whether it is said as the end of the day before, as midnight is."""
    named = words.take(r"\b(?:noon|midnight)\b|정오|자정")
    parts = {part for part, pattern in _PARTS_OF_DAY.items() if words.take(pattern)}
    clocks = words.take(_CLOCK)
    if len(named + clocks) > 1:
        raise _Unclear("It has more than one time of day. Write that as cron.")
    if named:
        return (time(12), False) if named[0][0] in ("noon", "정오") else (time(), True)
    if not clocks:
        if bare := re.search(r"\b(?:1[0-2]|[1-9])\b(?![:.])", words.left):
            raise _either_half(int(bare[0]))
        raise _Unclear(f"It has no time of day. {_EXAMPLES}")
    [found] = clocks
    hour, minute = int(found["hour"]), int(found["minute"] or found["bun"] or 0)
    if is_night := "night" in parts:
        parts = parts - {"night"} | {"a" if hour == 12 or hour < 6 else "p"}
    if len(halves := parts | {found["meridiem"]} - {None}) > 1:
        raise _Unclear("It says both morning and evening.")
    if found["si"] and not halves and 1 <= hour <= 12 and found["hour"][0] != "0":
        raise _either_half(hour)
    if hour > 23 or minute > 59 or (hour > 12 and "a" in halves) or (not hour and "p" in halves):
        raise _Unclear(f"{found[0].strip()} is no time of day.")
    if halves:
        hour = hour % 12 + (12 if "p" in halves else 0)
    return time(hour, 30 if found["half"] else minute), is_night and hour < 6


def _either_half(hour: int) -> _Unclear:
    return _Unclear(f"{hour} could be morning or evening. Write {hour}am or {hour}pm.")


def _weekdays(words: _Words) -> str:
    spans = [_SPANS[found[1]] for found in words.take(rf"({'|'.join(_SPANS)})s?")]
    words.left, days = words.left.replace("요일", ""), set()
    for found in words.take(rf"({_DAY})(?: ?(?:-|–|~|to|through) ?({_DAY}))?"):
        first, last = _weekday(found[1]), _weekday(found[2] or found[1])
        days |= {(first + step) % 7 for step in range((last - first) % 7 + 1)}
    return ",".join([*spans, *map(str, sorted(days))]) or "*"


def _weekday(word: str) -> int:
    return _KOREAN.index(word) if word in _KOREAN else [n[:3] for n in _NAMES].index(word[:3])
