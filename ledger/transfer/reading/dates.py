"""Dates as people and spreadsheets write them. One that could be two days is never guessed."""

import functools
import re
from datetime import date, datetime

from ledger.transfer.shape import YEARS

ORDERS = ("dmy", "mdy", "ymd")
LONGEST = 80

_NUMERIC = re.compile(
    r"(\d{1,4}) ?[-/.년年] ?(\d{1,2}) ?[-/.월月] ?(\d{1,4})(?![\d:])[.일日,]?(.*)"
)
_KOREAN_HOUR = re.compile(r"(오전|오후) ?([\d:]+)")
# dateutil reads GMT+9 as POSIX does, nine hours behind. People mean ahead.
_NAMED_OFFSET = re.compile(r"\(?(?:GMT|UTC) ?([-+][\d:]+)\)?(?: \([A-Za-z ]+\))?")
_SPELL_IT_OUT = "Write it as 2024-12-31 or 2024-12-31T15:30+09:00."


class BadDate(ValueError):
    """Its message follows the value in a sentence."""


@functools.lru_cache(maxsize=4096)
def parsed(written: str, order: str | None = None) -> datetime | None:
    """Naive if it names no zone. None for the year 1, which Go programs write for "never"."""
    try:
        moment = datetime.fromisoformat(written)
    except ValueError:
        moment = _spelled(" ".join(written.split()), order)
    if moment.year == 1:
        return None
    if moment.year not in YEARS:
        raise BadDate(f"is in the year {moment.year}. {_SPELL_IT_OUT}")
    return moment


def _spelled(written: str, order: str | None) -> datetime:
    if len(written) <= LONGEST:
        if found := _NUMERIC.fullmatch(written):
            return _with_time(_day(found.groups()[:3], order), found[4])
        if re.search(r"(?i)jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec", written):
            return _by_library(written)
    if re.fullmatch(r"\d{5}([.,]\d+)?", written):
        raise BadDate(
            "is a spreadsheet's count of days. Format the column as dates, and save again."
        )
    raise BadDate(f"is not a date. {_SPELL_IT_OUT}")


def _day(parts: tuple[str, ...], order: str | None) -> date:
    orders = ["ymd"] if len(parts[0]) > 2 else [order] if order else ORDERS
    days = {o: day for o in orders if (day := _day_in_order(dict(zip(o, parts, strict=True))))}
    if not days:
        raise BadDate(f"is no day in the order {' or '.join(orders)}. {_SPELL_IT_OUT}")
    if len(set(days.values())) > 1:
        choices = " or ".join(f"--dates {o} for {d.day} {d:%B %Y}" for o, d in days.items())
        raise BadDate(f"is ambiguous. Add {choices}.")
    return next(iter(days.values()))


def _day_in_order(parts: dict[str, str]) -> date | None:
    year = int(parts["y"])
    if len(parts["y"]) == 2:
        year += 2000 if year < 69 else 1900
    try:
        return date(year, int(parts["m"]), int(parts["d"])) if year >= 1000 else None
    except ValueError:
        return None


def _with_time(day: date, time: str) -> datetime:
    time = _KOREAN_HOUR.sub(lambda m: f"{m[2]} {'AM' if m[1] == '오전' else 'PM'}", time.strip())
    try:
        return datetime.fromisoformat(f"{day} {time}".strip())
    except ValueError:
        return _by_library(f"{day} {time}")


def _by_library(written: str) -> datetime:
    """Parsed with two defaults, because dateutil fills in what is missing without a word."""
    from dateutil import parser

    written = _NAMED_OFFSET.sub(r"\1", written)
    defaults = [datetime.fromisoformat(day) for day in ("2000-01-01", "2004-03-03")]
    try:
        one, other = (parser.parse(written, default=d, tzinfos=_offset) for d in defaults)
        if one == other:
            return datetime.fromisoformat(one.isoformat())
    except BadDate:
        raise
    except (ValueError, ArithmeticError):
        raise BadDate(f"is not a date. {_SPELL_IT_OUT}") from None
    raise BadDate(f"lacks its day, month or year. {_SPELL_IT_OUT}")


def _offset(name: str | None, seconds: int | None) -> int | None:
    if name and seconds is None:
        raise BadDate(f"names the zone {name}, and such names are not unique. {_SPELL_IT_OUT}")
    return seconds
