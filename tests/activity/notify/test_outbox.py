import logging
import threading
from dataclasses import replace

import pytest

from activity.notify import inbox, outbox
from activity.notify.channels import Notice, NotSent, Unsendable
from activity.notify.outbox import Post, drain
from activity.notify.services import Service
from fleet.queue import rate_limits
from fleet.scheduler import Beat
from ledger.commands import bindings, readings, todos
from ledger.commands.notifications import keep_channels
from ledger.models import Outbox
from tests.support import queue
from tests.support.ledger import OWNER, WORKER, accepted, resolved
from tests.support.phone import Phone
from tests.support.processes import until
from tests.support.supervision import HOUR, MINUTE, failing, prompting, reads, working


class Recorder:
    def __init__(self, name="recorder"):
        self.name, self.notices, self.attempts, self.failure = name, [], 0, None

    def send(self, notice):
        self.attempts += 1
        if self.failure:
            raise self.failure
        self.notices.append(notice)

    @property
    def texts(self):
        return [notice.text for notice in self.notices if not notice.silent]


@pytest.fixture
def channel(office):
    keep_channels(["recorder"])
    return Recorder()


def test_two_hundred_notes_one_question_and_a_restart_are_one_message(channel):
    dispatch = accepted()
    for number in range(200):
        bindings.note(WORKER, dispatch.pk, f"Note {number}")
    bindings.ask(WORKER, dispatch.pk, "Blue?")
    drain(channel)
    keep_channels([channel.name])
    drain(channel)
    assert channel.texts == ["Blue?"]


def test_an_hours_outage_loses_nothing_and_keeps_the_order(channel, office, clock):
    channel.failure = NotSent("The network is down.")
    resolved(report="First.")
    answered, asking = accepted(), accepted()
    reads(answered, prompting())
    bindings.ask(WORKER, asking.pk, "Answered meanwhile?")
    office.passes(MINUTE)
    for _ in range(120):
        drain(channel)
        clock.advance(HOUR / 120)
    assert 50 < channel.attempts < 70
    reads(answered, working())
    todos.reply(OWNER, asking.todo_id, "Yes.")
    resolved(report="Second.")

    channel.failure = None
    clock.advance(MINUTE)
    drain(channel)

    assert channel.texts == ["Done. First.", "Done. Second."]
    still_held = [answered.todo_id, asking.todo_id]
    assert [notice.todo_id for notice in channel.notices if notice.silent] == still_held
    assert Outbox.objects.get().problem == ""


@pytest.mark.parametrize("sent_during_the_retry", [True, False])
def test_a_rate_limit_is_told_once_though_a_retry_ran_before_it_was_sent(
    channel, office, sent_during_the_retry
):
    dispatch = accepted()
    for attempt in range(3):
        reads(dispatch, failing("Limit reached", rate_limited=True))
        rate_limits.tend()
        office.passes(4 * MINUTE)
        if attempt:
            drain(channel)
        rate_limits.tend()
        reads(dispatch, working(attempt))
        office.passes(1)
        if sent_during_the_retry:
            drain(channel)

    [text] = channel.texts
    assert "Limit reached" in text
    assert text.startswith(outbox.RETRIED) == sent_during_the_retry


def test_an_unsent_rate_limit_is_dropped_once_its_todo_is_done(channel, office):
    dispatch = accepted()
    reads(dispatch, failing("Limit reached", rate_limited=True))
    rate_limits.tend()
    office.passes(MINUTE)
    bindings.resolve(WORKER, dispatch, "Fixed it.")
    readings.stop_watching({dispatch.session_id})
    drain(channel)
    assert channel.texts == ["Done. Fixed it."]


def test_the_queues_summary_is_about_no_one_todo(channel):
    queue.set_reachable()
    todo = queue.queued()
    queue.beat()
    queue.finish(queue.accept(todo))
    queue.beat()
    drain(channel)
    *_, result, summary = channel.notices
    assert (result.heading, result.about_queue) == (f"#{todo.pk} {todo.title} (office)", False)
    assert (summary.heading, summary.about_queue) == ("The queue", True)
    shown = [item.as_json() for item in inbox.items()]
    assert [(item["about"], item["title"]) for item in shown] == [
        ("queue", "The queue"),
        ("todo", todo.title),
    ]


def test_retry_after_is_obeyed(channel, clock):
    resolved()
    channel.failure = NotSent("Too many requests.", retry_after=300)
    for seconds in (0, 299, 1):
        clock.advance(seconds)
        drain(channel)
    assert channel.attempts == 2


def test_a_reply_that_crossed_a_result_does_not_drop_it(channel):
    todos.reply(OWNER, resolved().todo_id, "How is it going?")
    drain(channel)
    assert channel.texts == ["Done. Fixed it."]


@pytest.mark.parametrize("failure", [Unsendable("Never."), NotSent("Not now.")])
def test_a_hopeless_message_does_not_hold_up_the_next(channel, clock, monkeypatch, failure):
    monkeypatch.setattr(outbox, "MOST_ATTEMPTS", 1 if type(failure) is NotSent else 10)
    resolved(report="First."), resolved(report="Second.")
    for channel.failure in (failure, None):
        clock.advance(MINUTE)
        drain(channel)
    assert channel.texts == ["Done. Second."]


@pytest.mark.parametrize("link", ["https://claude.ai/code/session_01", ""])
def test_acceptance_is_silent_and_waits_a_moment_for_its_link(channel, clock, link):
    dispatch = accepted()
    drain(channel)
    assert channel.notices == []
    reads(dispatch, working(link=link))
    clock.advance(1 if link else 5)
    drain(channel)
    [notice] = channel.notices
    assert notice.silent
    assert f"Open it: {link or '`claude attach'}" in notice.text


def test_a_new_channel_gets_no_backlog(office):
    resolved(report="Old.")
    keep_channels(["recorder"])
    resolved(report="New.")
    drain(channel := Recorder())
    assert channel.texts == ["Done. New."]


def test_a_channel_that_hangs_delays_no_other(transactional_db, clock, monkeypatch):
    let_go = threading.Event()
    hung, sound = [Recorder(f"hung {each}") for each in range(4)], Recorder()
    for each in hung:
        each.send = lambda notice: let_go.wait(60) and int("down")
    post, beat = Post([*hung, sound]), Beat(clock.now, 0, {}, None, None)
    post(beat)
    resolved()
    post(beat)
    until("the result", lambda: sound.texts == ["Done. Fixed it."])
    let_go.set()
    until(
        "every failure", lambda: Outbox.objects.filter(problem__contains="ValueError").count() == 4
    )


def test_apprise_reaches_a_service_and_its_url_stays_secret(office, api, clock, caplog):
    caplog.set_level(logging.DEBUG, "apprise")
    with Phone() as phone:
        services = [Service(phone.url), Service("nosuch://s3cr3t")]
        keep_channels([each.name for each in services])
        todo_id = resolved(report="<b>고쳤습니다</b> with password=hunter22").todo_id
        for phone.status in (500, 200):
            clock.advance(MINUTE)
            for service in services:
                drain(service)
    assert (phone.refused, phone.about(todo_id)) == (
        1,
        ["Done. <b>고쳤습니다</b> with password=[secret]"],
    )
    works, mistyped = api.get("channels").json()["items"]
    assert (works["unsent"], works["problem"], mistyped["unsent"]) == (0, None, 1)
    assert "notify_urls" in mistyped["problem"]
    assert "s3cr3t" not in f"{caplog.text} {list(Outbox.objects.values())} {services}"


def test_a_service_with_short_messages_still_gets_where_to_answer(monkeypatch):
    monkeypatch.setattr("apprise.plugins.custom_json.NotifyJSON.body_maxlen", 160)
    with Phone() as phone:
        text = f"{'word ' * 300}\n\nAnswer it: here"
        Service(phone.url).send(Notice("waiting", 1, "#1 Fix (mini)", text, silent=False))
    [sent] = phone.about(1)
    assert len(sent) < 160
    assert sent.endswith("…\nAnswer it: here")


def test_a_prompts_notice_ends_with_its_terminals_page(channel, office, settings):
    settings.COOP = replace(settings.COOP, public_url="https://office.test")
    waiting = accepted()
    reads(waiting, prompting())
    office.passes(MINUTE)
    resolved()
    drain(channel)
    prompt, result = channel.texts
    assert prompt.endswith(f"Its terminal: https://office.test/todos/{waiting.todo_id}/terminal")
    assert "/terminal" not in result
