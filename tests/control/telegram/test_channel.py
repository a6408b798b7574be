import logging
from contextlib import closing
from dataclasses import replace

import pytest

from activity.notify.channels import Notice
from activity.notify.outbox import drain, notice_of
from control.telegram.bot import Bot
from control.telegram.channel import TelegramChannel
from control.telegram.text import todo_that_invited
from ledger.commands import bindings
from ledger.commands.notifications import keep_channels
from ledger.models import Notification, Outbox
from tests.support.ledger import WORKER, a_todo, accepted, resolved
from tests.support.telegram import OTHER_POLLER, OWNER, TOKEN, Failure, Telegram, too_many


@pytest.fixture
def telegram():
    with Telegram() as telegram:
        yield telegram


@pytest.fixture
def channel(db, clock, telegram):
    with closing(Bot(TOKEN, telegram.url)) as bot:
        channel = TelegramChannel(bot, OWNER)
        keep_channels([channel.name])
        yield channel


def test_a_notification_arrives_as_plain_text_that_can_be_replied_to(channel, telegram):
    todo = a_todo("Fix *bold _it [a](b) <b>")
    resolved(todo, "Done: `x` & y")
    drain(channel)
    sent = telegram.sent[-1]
    assert sent["text"].startswith(f"#{todo.pk} Fix *bold _it [a](b) <b> (office)\n\n")
    assert "Done: `x` & y" in sent["text"]
    assert todo_that_invited(sent["text"]) == todo.pk
    assert sent["request"]["link_preview_options"] == {"is_disabled": True}


@pytest.mark.parametrize("ending", ["\nAnswer at https://claude.ai/code/session_1", ""])
def test_a_notice_of_emoji_is_cut_to_fit_and_keeps_where_to_answer(channel, telegram, ending):
    bindings.release(WORKER, accepted(a_todo("😀" * 120)).pk, "No.")
    notice = notice_of(Notification.objects.last())
    channel.send(replace(notice, text="😀" * 2600 + ending, silent=True))
    [sent] = telegram.sent
    assert f"😀…{ending}\n\nReply to" in sent["text"]
    assert sent["request"]["disable_notification"]


def test_the_queues_summary_invites_no_reply_to_its_last_todo(channel, telegram):
    channel.send(Notice("result", 12, "The queue", "#12 is done.", silent=False, about_queue=True))
    assert telegram.texts == ["The queue\n\n#12 is done."]


def test_retry_after_is_obeyed(channel, telegram, clock):
    telegram.failures["sendMessage"].append(too_many(300))
    resolved()
    for seconds, calls in ((0, 1), (299, 1), (1, 2)):
        clock.advance(seconds)
        drain(channel)
        assert len(telegram.calls) == calls
    assert len(telegram.sent) == 1


def test_errors_and_an_hours_outage_lose_nothing_and_leak_no_token(
    channel, telegram, clock, caplog
):
    caplog.set_level(logging.DEBUG)
    todos = [resolved(a_todo(f"Todo {number}")).todo_id for number in range(3)]
    telegram.failures["sendMessage"] += [
        too_many(3),
        Failure(500, f"Internal Server Error at /bot{TOKEN}/"),
        Failure(502),
        Failure(409, OTHER_POLLER),
        Failure(400, "Bad Request: chat not found"),
        Failure(403, "Forbidden: bot was blocked by the user"),
    ]
    problems = ""
    for minute in range(70):
        telegram.down = minute < 60
        drain(channel)
        problems += Outbox.objects.get().problem
        clock.advance(60)
    assert list(map(todo_that_invited, telegram.texts)) == todos
    assert "cannot be reached" in problems
    assert "Internal Server Error" in caplog.text
    assert TOKEN.partition(":")[2] not in caplog.text + problems + channel.name + repr(channel)


def test_a_message_that_telegram_will_never_take_lets_the_next_go(channel, telegram, clock):
    telegram.failures["sendMessage"].append(Failure(400, "Bad Request: message is too long"))
    _, second = accepted(), resolved()
    drain(channel)
    clock.advance(60)
    drain(channel)
    assert set(map(todo_that_invited, telegram.texts)) == {second.todo_id}
