from dataclasses import replace
from datetime import UTC, datetime, time

import pytest

from activity.notify.channels import NotSent
from activity.notify.outbox import Post, drain
from activity.notify.quiet import is_quiet
from activity.notify.services import Service
from fleet.scheduler import Beat
from ledger.commands import bindings, todos
from ledger.commands.notifications import keep_channels
from tests.activity.notify.test_outbox import Recorder
from tests.support.ledger import OWNER, WORKER, a_todo, accepted, resolved
from tests.support.phone import Phone

MORNING = datetime(2027, 1, 2, 22, tzinfo=UTC)  # 07:00 in Seoul


def keep_quiet(settings, start, end, zone):
    settings.COOP = replace(settings.COOP, quiet_hours=(time(start), time(end)), time_zone=zone)


@pytest.fixture
def channel(db, clock, settings):
    keep_quiet(settings, 23, 7, "Asia/Seoul")
    clock.now = datetime(2027, 1, 2, 15, tzinfo=UTC)
    keep_channels(["recorder"])
    return Recorder()


@pytest.mark.parametrize(
    ("start", "end", "day", "quiet"),
    [
        (23, 7, 13, range(4, 12)),
        (23, 7, 14, range(4, 11)),  # the night on which New York's clocks go forward
        (13, 15, 13, range(18, 20)),
    ],
)
def test_the_hours_are_those_of_the_owners_clock(settings, start, end, day, quiet):
    keep_quiet(settings, start, end, "America/New_York")
    hours = [hour for hour in range(24) if is_quiet(datetime(2027, 3, day, hour, tzinfo=UTC))]
    assert hours == list(quiet)


def test_nothing_rings_and_one_digest_tells_what_still_matters(channel, clock):
    result, answered, asking = resolved(a_todo("Tabs")), accepted(), accepted(a_todo("Colour"))
    bindings.ask(WORKER, answered.pk, "Answered in the night?")
    bindings.ask(WORKER, asking.pk, "Blue?")
    drain(channel)
    assert "Blue?" in [notice.text for notice in channel.notices]
    todos.reply(OWNER, answered.todo_id, "Yes.")
    clock.advance((MORNING - clock.now).total_seconds() - 1)
    Post([channel])(beat := Beat(clock.now, 3600, {}, None, None))
    drain(channel)
    assert (channel.texts, beat.next_in) == ([], 1)

    clock.advance(1)
    channel.failure = NotSent("The network is down.")
    for _ in range(3):
        drain(channel)
        channel.failure = None
        clock.advance(60)
    assert channel.texts == [
        f"1 question, 1 result.\n\nFinished: #1.\n\n#{asking.todo_id} Colour (office)\nBlue?\n\n"
        f"#{result.todo_id} Tabs (office)\nDone. Fixed it."
    ]
    resolved(report="By day.")
    drain(channel)
    assert channel.texts[1:] == ["Done. By day."]


def test_a_night_with_nothing_left_to_tell_has_no_digest(channel, clock):
    accepted()
    drain(channel)
    clock.now = MORNING
    drain(channel)
    assert (len(channel.notices), channel.texts) == (1, [])


def test_a_service_that_cannot_be_silent_gets_the_digest_alone(channel, clock):
    with Phone() as phone:
        keep_channels([(service := Service(phone.url)).name])
        for _ in range(14):
            resolved()
        drain(service)
        assert phone.messages == []
        clock.now = MORNING
        drain(service)
        [digest] = phone.messages
    assert digest["message"].startswith("14 results.")
    assert digest["message"].endswith("And 2 more, which the inbox lists.")
