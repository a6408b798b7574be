import random
from datetime import UTC, datetime
from itertools import islice
from zoneinfo import ZoneInfo

import pytest

from fleet.queue import times
from ledger.wire.refusals import Refused


@pytest.fixture(autouse=True)
def _in_seoul(clock, configure):
    """It is Saturday 2 January 2027, 18:00."""
    configure(time_zone="Asia/Seoul")


@pytest.mark.parametrize(
    ("typed", "cron"),
    [
        ("mon 03:00", "0 3 * * 1"),
        ("Every Day 7AM", "0 7 * * *"),
        ("daily at 7:30 p.m.", "30 19 * * *"),
        ("19:30", "30 19 * * *"),
        ("12am", "0 0 * * *"),
        ("12 pm on Sundays", "0 12 * * 0"),
        ("every night at 11:30", "30 23 * * *"),
        ("every morning 6:15", "15 6 * * *"),
        ("Mon, Wed and Fri noon", "0 12 * * 1,3,5"),
        ("tues/thurs 9am", "0 9 * * 2,4"),
        ("fri-mon 9am", "0 9 * * 0,1,5,6"),
        ("every weekday 08:00", "0 8 * * 1-5"),
        ("weekends 10am", "0 10 * * 0,6"),
        ("every week on Tuesday at 4pm", "0 16 * * 2"),
        ("every day at midnight", "0 0 * * *"),
        ("monthly on the 1st at 9am", "0 9 1 * *"),
        ("last day of the month 23:00", "0 23 L * *"),
        ("hourly", "0 */1 * * *"),
        ("every 15 minutes", "*/15 * * * *"),
        ("every 6h", "0 */6 * * *"),
        ("월 03:00", "0 3 * * 1"),
        ("매주 일요일 오후 3시 반", "30 15 * * 0"),
        ("월수금 새벽 2시에", "0 2 * * 1,3,5"),
        ("월요일마다 19시 5분", "5 19 * * 1"),
        ("월요일~금요일 09시", "0 9 * * 1,2,3,4,5"),
        ("매일 밤 11시", "0 23 * * *"),
        ("평일 아침 7시", "0 7 * * 1-5"),
        ("매월 1일 오전 9시", "0 9 1 * *"),
        ("2시간마다", "0 */2 * * *"),
        (" 0  3 * * MON ", "0 3 * * mon"),
    ],
)
def test_a_repeat_is_read_as_people_type_it(typed, cron):
    assert times.cron_of(typed) == cron


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("2am", "Sun 3 Jan 02:00"),
        ("19:30", "Sat 2 Jan 19:30"),
        ("sat 18:00", "Sat 9 Jan 18:00"),
        ("tonight 11:00", "Sat 2 Jan 23:00"),
        ("Tonight at 2am", "Sun 3 Jan 02:00"),
        ("오늘 밤 2시", "Sun 3 Jan 02:00"),
        ("midnight", "Sun 3 Jan 00:00"),
        ("tomorrow 7pm", "Sun 3 Jan 19:00"),
        ("내일 오전 7시", "Sun 3 Jan 07:00"),
        ("in 1h 30m", "Sat 2 Jan 19:30"),
        ("30분 뒤", "Sat 2 Jan 18:30"),
        ("2027-03-04 5pm", "Thu 4 Mar 17:00"),
        ("2028-03-04 05:00", "Sat 4 Mar 2028 05:00"),
        ("2027-01-02T10:00:00Z", "Sat 2 Jan 19:00"),
        ("0 3 * * 1", "Mon 4 Jan 03:00"),
    ],
)
def test_one_time_is_the_next_that_fits(typed, shown):
    assert times.shown(times.moment_of(typed)) == f"{shown} KST"


@pytest.mark.parametrize(
    ("read", "typed", "cause"),
    [
        (times.cron_of, "every day 7", "7 could be morning or evening"),
        (times.cron_of, "매일 7시", "7 could be morning or evening"),
        (times.cron_of, "monday", "no time of day"),
        (times.cron_of, "mon midnight", "spans two days"),
        (times.cron_of, "weekly 9am", "no weekday"),
        (times.cron_of, "every other monday 9am", "goes by the calendar"),
        (times.cron_of, "every 2 days", "goes by the calendar"),
        (times.cron_of, "every 7 hours", "divide"),
        (times.cron_of, "9am and 5pm", "more than one time"),
        (times.cron_of, "25:00", "25:00 is no time of day"),
        (times.cron_of, "13am", "13am is no time of day"),
        (times.cron_of, "mnday 9am", "not understand 'mnday'"),
        (times.cron_of, "9am UTC", "not understand 'utc'"),
        (times.cron_of, "monthly 31st 9am", "Not every month"),
        (times.cron_of, "tomorrow 9am", "only once"),
        (times.cron_of, "오늘 밤 2시", "only once"),
        (times.cron_of, "61 3 * * *", "bad minute"),
        (times.cron_of, "0 0 3 * * *", "five fields"),
        (times.cron_of, "0 3 30 2 *", "bad day-of-month"),
        (times.moment_of, "next monday 9am", "this week or the one after"),
        (times.moment_of, "3/4 9am", "either way round"),
        (times.moment_of, "today 9am", "has passed: it is now Sat 2 Jan 18:00 KST"),
        (times.moment_of, "2027-02-30 09:00", "no such date"),
        (times.moment_of, "every day 7am", "coop repeat add"),
        (times.moment_of, "tomorrow mon 9am", "two ways"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(read, typed, cause):
    with pytest.raises(Refused, match=cause):
        read(typed)


def test_any_jumble_is_read_or_refused():
    phrase = "every in mon 7 7am 0 * 19:30 월 3시 밤 night today monthly 1st - 9999 days L"
    words = [
        *phrase.split(),
        "2999-12-31",
        "9999-12-31t23:59z",
        "0001-01-01t00:00",
        "٣",
        "*/0",
        "²",
    ]
    chance, outcomes = random.Random(17), set()
    for _ in range(2000):
        typed = " ".join(chance.choices(words, k=chance.randint(1, 5)))
        try:
            outcomes.add(bool(times.shown(times.moment_of(typed))))
            next(times.times_after(times.cron_of(typed), datetime.now(UTC)))
        except Refused:
            outcomes.add(False)
    assert outcomes == {True, False}


@pytest.mark.parametrize(
    ("cron", "after", "coming"),
    [
        ("30 2 * * *", "2027-03-13T12:00-05:00", ["14 03:00 EDT", "15 02:30 EDT"]),
        ("30 1 * * *", "2027-11-06T12:00-04:00", ["07 01:30 EDT", "08 01:30 EST"]),
        ("30 1 * * *", "2027-11-07T01:10-05:00", ["08 01:30 EST", "09 01:30 EST"]),
    ],
)
def test_daylight_saving_neither_skips_nor_doubles_a_time(configure, cron, after, coming):
    configure(time_zone="America/New_York")
    zone = ZoneInfo("America/New_York")

    found = islice(times.times_after(cron, datetime.fromisoformat(after)), 2)

    assert [f"{each.astimezone(zone):%d %H:%M %Z}" for each in found] == coming
