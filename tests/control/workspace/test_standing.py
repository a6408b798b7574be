"""Every door says the same of a todo, and no form outlives what it was drawn for."""

import re
from html import unescape

import pytest
from django.utils.html import strip_tags

from control.client.cli import listing
from control.operations import look_up
from control.telegram import replies
from control.telegram.commands import parse
from ledger.commands import assignments, bindings, overrides, places, sessions
from ledger.models import Host, Project, QueueEntry, Todo
from tests.support import ledger, queue, sample
from tests.support.ledger import OWNER, WORKER, fresh
from tests.support.signin import signed_in_client
from tests.support.supervision import idle, inbox_types, prompting, reads


@pytest.fixture
def browser(db):
    return signed_in_client()


def text(browser, path):
    return " ".join(unescape(strip_tags(browser.get(path).text)).split())


def forms(browser, path, command):
    """The hidden fields of each form that runs the command."""
    found = re.findall(rf'(?s)<form[^>]*hx-post="/do/{command}".*?</form>', browser.get(path).text)
    drawn = []
    for form in found:
        drawn.append({})
        for name, value in re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', form):
            drawn[-1].setdefault(name, []).append(value)
    return drawn


def send(browser, command, form, **typed):
    return browser.post(f"/do/{command}", form | typed, headers={"HX-Request": "true"})


def asks(dispatch, question="Red?"):
    bindings.ask(WORKER, dispatch.pk, question)
    reads(dispatch, idle())


def is_stopped(dispatch):
    asks(dispatch)
    overrides.stop(OWNER, dispatch.todo_id)
    sessions.mark_stopped(dispatch.session_id, "")


@pytest.mark.parametrize(
    ("happens", "label"),
    [
        (asks, "Asks you"),
        (is_stopped, "Stopped"),
        (lambda dispatch: reads(dispatch, prompting()), "Waiting for you"),
    ],
)
def test_every_door_gives_one_standing(browser, api, happens, label):
    queue.set_reachable()
    todo = queue.queued()
    queue.beat()
    happens(queue.accept(todo))

    for path in ("/", "/todos", "/board", "/queue", "/fleet", f"/todos/{todo.pk}"):
        page = text(browser, path)
        assert label in page, path
        assert "Nothing needs you" not in page
        assert label == "Asks you" or "Asks you" not in page, path
    listed, shown = api.get("todos").json(), api.get(f"todos/{todo.pk}").json()
    assert listed["items"][0]["standing"] == shown["standing"] == shown["queue_entry"]["standing"]
    assert label.lower() in listing._todo_table(listed)
    assert label.lower() in replies.reply_to(parse("/coop list"), listed).text
    card = look_up("todos/{id}/card", {"id": todo.pk})
    assert label.lower() in replies.reply_to(parse(f"/coop show {todo.pk}"), card).text


def test_a_stopped_worker_offers_ways_on_and_no_reply_box(browser):
    is_stopped(ledger.accepted())
    assert "Hand over… Close…" in text(browser, "/")
    assert forms(browser, "/", "reply") == []


@pytest.mark.parametrize(
    ("command", "dialog"),
    [
        ("stop", "/confirm/stop"),
        ("steal", "/confirm/steal"),
        ("close", "/confirm/close"),
        ("handover", "/handover"),
    ],
)
def test_a_dialog_left_open_does_not_hit_the_next_worker(browser, command, dialog):
    first = ledger.accepted()
    path, typed = f"{dialog}?id={first.todo_id}", {"reason": "Enough.", "project": "shop"}
    [stale] = forms(browser, path, command)
    overrides.steal(OWNER, first.todo_id, "Mine.")
    second = ledger.accepted(first.todo)

    refused = send(browser, command, stale, **typed)
    assert (refused.status_code, "has moved on" in refused.text) == (409, True)
    assert fresh(second).holds
    assert not fresh(second.session).stop_due_at

    [form] = forms(browser, path, command)
    assert [send(browser, command, form, **typed).status_code for _ in range(2)] == [200, 200]


def test_a_dialog_that_is_drawn_again_keeps_its_mark(browser):
    todo = ledger.accepted().todo_id
    [form] = forms(browser, f"/handover?id={todo}&key=k&seen={todo}:d99", "handover")
    assert form["seen"] == [f"{todo}:d99"]


def test_closing_a_selection_spares_the_one_that_was_taken_meanwhile(browser):
    one, other = ledger.a_todo(), ledger.a_todo()
    [form] = forms(browser, f"/confirm/close?id={one.pk}&id={other.pk}", "close")
    ledger.accepted(other)
    assert send(browser, "close", form, reason="Old.").json()["message"] == "Changed 1 of 2 todos."
    assert list(Todo.objects.order_by("id").values_list("status", flat=True)) == ["done", "taken"]


def test_a_queue_button_does_not_hit_a_later_entry(browser, api):
    todo = ledger.a_todo()
    queue.queued(todo)
    [stale] = forms(browser, "/queue", "queue.cancel")
    api.command("queue.cancel", ids=[todo.pk])
    queue.queued(todo)
    assert send(browser, "queue.cancel", stale).status_code == 409
    assert QueueEntry.objects.latest("id").state == QueueEntry.State.WAITING


def test_marking_all_as_seen_spares_what_came_later(browser):
    ledger.resolved(), ledger.resolved()
    [form] = [each for each in forms(browser, "/", "inbox.seen") if "all" in each]
    ledger.resolved()
    send(browser, "inbox.seen", form)
    assert inbox_types() == ["result"]


@pytest.mark.parametrize("path", ["/", "/todos/{}"])
def test_each_of_two_questions_has_its_own_answer(browser, path):
    dispatch = ledger.accepted()
    asks(dispatch, "Red?"), asks(dispatch, "Large?")
    red = forms(browser, path.format(dispatch.todo_id), "reply")[0]
    send(browser, "reply", red, body="Yes.")
    assert ("Red?" in text(browser, "/"), "Large?" in text(browser, "/")) == (False, True)


def test_a_chat_on_a_host_that_is_away_is_not_called_stopped(browser):
    mini = ledger.a_host("mini")
    todo = ledger.accepted(host="mini").todo_id
    places.observe_host(mini.pk, reachable=False)
    for dialog in ("/confirm/stop", "/confirm/steal", "/confirm/close", "/handover"):
        assert "mini is away, so the chat there may run on" in text(browser, f"{dialog}?id={todo}")

    [form] = forms(browser, f"/handover?id={todo}", "handover")
    ledger.a_plan()
    assert "may run on" in send(browser, "handover", form, project="shop").json()["message"]
    for path in (f"/todos/{todo}", "/fleet"):
        assert "may run on" in text(browser, path), path


def test_an_earlier_chat_can_be_stopped_from_the_todos_page(browser):
    first = ledger.accepted()
    overrides.steal(OWNER, first.todo_id, "Mine.")
    second = ledger.accepted(first.todo)
    page = browser.get(f"/todos/{first.todo_id}").text
    dialog = unescape(re.search(r'hx-get="([^"]*session_id[^"]*)"', page)[1])
    send(browser, "stop", *forms(browser, dialog, "stop"))
    assert [bool(fresh(each.session).stop_due_at) for each in (first, second)] == [True, False]


def test_retry_keeps_its_vendor_and_names_what_it_cannot_keep(browser):
    failed = ledger.prepared(project="old")
    assignments.fail(failed.pk, "Claude Code is not installed.", expected=failed.state)
    programs = {**sample.PROGRAMS, "claude": {"version": "", "problem": "It is missing."}}
    places.observe_host(Host.objects.get().pk, vendors=programs)
    dialog = f"/run?id={failed.todo_id}"
    assert browser.get(dialog).context["vendor"] == "claude"
    assert "It is missing." in text(browser, dialog)

    places.archive(OWNER, Project, "old")
    assert "The project old is not available" in text(browser, dialog)
