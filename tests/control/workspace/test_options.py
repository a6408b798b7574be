"""A question's options, from the worker's call to the tap that answers it."""

import re
from html import unescape

import pytest

from control.client.cli import listing
from fleet.worker.envelope import envelope
from fleet.worker.verbs import answer_call
from ledger.models import Entry
from tests.support import ledger
from tests.support.signin import signed_in_client
from tests.support.supervision import idle, reads

SECRET = "ghp_" + "a1B2" * 9
OPTIONS = ['Tabs, "<b>always</b>"', "공백 😀", f"Use {SECRET}"]


@pytest.fixture
def dispatch(db, monkeypatch):
    monkeypatch.setattr("fleet.worker.callers.link_for", lambda host: None)
    return ledger.accepted(mode="manual", launches=False)


def ask(dispatch, options):
    chat = {"vendor": "claude", "native_id": dispatch.session.native_id}
    params = {"question": "Tabs or spaces?", "option": options}
    return answer_call("office", {"verb": "ask", "params": params, **chat})


@pytest.mark.parametrize("page", ["/", "/todos/{}"])
def test_each_option_is_a_button_and_a_tap_answers_that_question(dispatch, page):
    assert ask(dispatch, [*OPTIONS, " ", OPTIONS[1]])["ok"]
    reads(dispatch, idle())
    browser, path = signed_in_client(), page.format(dispatch.todo_id)
    [form] = re.findall(r'(?s)<form id="options-.*?</form>', browser.get(path).text)
    offered = list(map(unescape, re.findall(r'name="body" value="(.*?)"', form)))
    assert (offered[:2], len(offered)) == (OPTIONS[:2], 3)
    assert SECRET not in form
    assert "<b>" not in form

    hidden = dict(re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', form))
    browser.post("/do/reply", {**hidden, "body": offered[1]})
    reply = Entry.objects.get(type="reply")
    assert (reply.body, reply.answers.body) == ("공백 😀", "Tabs or spaces?")
    assert 'id="options-' not in browser.get(path).text


def test_the_api_and_the_command_give_the_options_masked(dispatch, api):
    ask(dispatch, OPTIONS)
    [item], shown = api.get("inbox").json()["items"], api.get(f"todos/{dispatch.todo_id}").json()
    assert item["options"] == shown["thread"][-1]["options"]
    assert "- 공백 😀" in listing.entry_text(shown["thread"][-1])
    assert SECRET not in str([item, shown])


def test_the_worker_is_told_of_options_and_of_their_limit(dispatch):
    assert "--option" in envelope(dispatch)
    assert "10 options at most" in ask(dispatch, list("abcdefghijk"))["text"]
    assert not Entry.objects.exists()
