from dataclasses import replace
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from activity.readings import timeline
from activity.readings.task import keep
from fleet.vendors.snapshot import Question, Snapshot, Step
from ledger.commands import bindings, messages, overrides, sessions, todos
from ledger.commands.readings import stop_watching
from ledger.models import Event
from tests.support.ledger import OWNER, WORKER, fresh
from tests.support.supervision import STOPPED, UNKNOWN, failing, idle, prompting, reads, working


@pytest.mark.parametrize(
    "snapshot",
    [working(), idle(), prompting(), failing(rate_limited=True, resets_in=9), STOPPED, UNKNOWN],
    ids=lambda snapshot: snapshot.status,
)
def test_an_unchanged_reading_writes_nothing(dispatch, clock, snapshot):
    session = reads(dispatch, snapshot)
    clock.advance(5)
    with CaptureQueriesContext(connection) as queries:
        keep({session: snapshot})
    assert [query["sql"] for query in queries if not query["sql"].startswith("SELECT")] == []


def test_a_step_is_kept_masked_and_makes_no_event(dispatch, clock):
    reads(dispatch, working())
    events = Event.objects.count()
    clock.advance(5)
    session = reads(dispatch, working(2, recent=(Step("called", "Bash: TOKEN=hunter22 make"),)))
    assert session.recent == [{"kind": "called", "words": "Bash: TOKEN=[secret] make"}]
    assert (session.moved_at, Event.objects.count()) == (clock.now, events)


def test_what_is_not_text_or_is_huge_is_still_kept(dispatch):
    session = reads(dispatch, prompting("echo \x00\ud800" + "x" * 300_000, last_words="\x00"))
    assert session.activity_waiting.startswith("Permission for Bash: echo \ufffd\ufffdx")
    assert (len(session.activity_waiting), session.last_words) == (20_000, "\ufffd")


def test_a_rate_limit_and_its_end_are_kept_while_it_lasts(dispatch, clock):
    session = reads(dispatch, failing("Limit reached", rate_limited=True, resets_in=3600))
    assert (session.rate_limited, session.limit_ends_at) == (True, clock.now + timedelta(hours=1))
    session = reads(dispatch, working())
    assert (session.rate_limited, session.limit_ends_at) == (False, None)


def test_a_dead_chats_link_is_not_where_to_answer(dispatch):
    assert reads(dispatch, working(link="https://x.test/1")).answer_at == "https://x.test/1"
    assert reads(dispatch, UNKNOWN).answer_at == "https://x.test/1"
    assert reads(dispatch, STOPPED).answer_at.startswith("`claude attach")


def test_a_chat_is_followed_and_known_to_be_gone_or_back(dispatch):
    reads(dispatch, working())
    session = reads(dispatch, replace(STOPPED, continued_as="next"))
    assert (session.native_id, session.activity) == ("next", "working")
    assert reads(dispatch, idle()).answer_at == "`claude --resume next` in /home/dad/shop on office"
    assert reads(dispatch, replace(STOPPED, wakeable=False)).gone
    assert not reads(dispatch, idle()).gone


def test_a_stopped_chat_is_back_only_after_it_was_seen_to_end(dispatch):
    reads(dispatch, working())
    overrides.stop(OWNER, dispatch.todo_id)
    sessions.mark_stopped(dispatch.session_id, "")
    assert reads(dispatch, working(2)).stopped_by_owner
    assert reads(dispatch, STOPPED).stopped_by_owner
    assert not reads(dispatch, idle()).stopped_by_owner


def test_a_chat_that_is_no_longer_watched_claims_nothing(dispatch):
    reads(dispatch, prompting())
    stop_watching({dispatch.session_id})
    assert fresh(dispatch.session).activity == "needs_input"
    bindings.release(WORKER, dispatch.pk, "No.")
    stop_watching({dispatch.session_id})
    session = reads(dispatch, working())
    assert (session.activity, session.activity_waiting, session.watched) == ("unknown", "", False)


def test_the_timeline_follows_the_readings(dispatch, clock):
    began = clock.now
    for snapshot, seconds in [(working(), 60), (prompting(), 20), (prompting("ls"), 10)] * 2:
        reads(dispatch, snapshot)
        clock.advance(seconds)
    bindings.release(WORKER, dispatch.pk, "No.")
    clock.advance(1000)

    assert timeline.seconds_by_activity(fresh(dispatch)) == {"working": 120, "needs_input": 60}
    spans = timeline.spans_between(began + timedelta(seconds=50), began + timedelta(seconds=100))
    assert [(each.activity, (each.end - each.start).seconds) for each in spans] == [
        ("working", 10),
        ("needs_input", 30),
        ("working", 10),
    ]
    assert timeline.spans_between(began + timedelta(seconds=500), clock.now) == []


def test_a_wait_that_is_named_late_is_one_wait_and_the_next_dialog_is_another(dispatch):
    unnamed = Snapshot("waiting", status_at=1000)
    first = reads(dispatch, unnamed).episode
    assert reads(dispatch, prompting("touch first", status_at=1000)).episode == first
    assert reads(dispatch, unnamed).episode == first
    assert reads(dispatch, prompting("touch second", status_at=1000)).episode == first + 1
    assert reads(dispatch, prompting("touch second", status_at=1001)).episode == first + 2


def test_a_marked_question_outlasts_every_message_but_the_owners(dispatch):
    reminder = str(messages.prompt(dispatch, "Record your result.").uid)
    currency = Question("Which currency? (EUR / USD)", (reminder,))
    session = reads(dispatch, idle(questions=(currency,)))
    assert (session.activity, session.activity_waiting) == ("needs_input", currency.words)

    reply = str(todos.reply(OWNER, dispatch.todo_id, "EUR")[1].uid)
    answered = Question(currency.words, (reminder, reply))
    assert reads(dispatch, idle(questions=(answered,))).activity == "idle"
    later = idle(questions=(answered, Question("Round up?")))
    assert reads(dispatch, later).activity_waiting == "Round up?"


def test_the_timeline_counts_a_rest_on_an_open_question_as_a_wait(dispatch, clock):
    def after(seconds, change):
        change()
        clock.advance(seconds)

    after(1, lambda: reads(dispatch, working()))
    after(2, lambda: bindings.ask(WORKER, dispatch.pk, "Red?"))
    after(40, lambda: reads(dispatch, idle()))
    after(5, lambda: todos.reply(OWNER, dispatch.todo_id, "Yes."))
    after(20, lambda: bindings.ask(WORKER, dispatch.pk, "Dark red?"))
    after(7, lambda: (overrides.stop(OWNER, dispatch.todo_id), reads(dispatch, STOPPED)))
    spent = timeline.seconds_by_activity(fresh(dispatch))
    assert spent == {"working": 3, "needs_input": 60, "idle": 5, "stopped": 7}
