"""The daily work by taps, between the Bot API's stand-in and the real API."""

import copy
from dataclasses import replace

import pytest

from control.models import TelegramMessage
from control.telegram import handle_update
from control.telegram.bot import BotError
from control.telegram.screens import Button, Call, keyboard
from ledger.commands import bindings, overrides, places
from ledger.models import Assignment, Entry, Event, Evidence, Host, Message, QueueEntry, Todo
from ledger.queries.lookups import active_assignment
from tests.support import ledger, queue
from tests.support.ledger import WORKER, a_plan, a_todo, accepted, fresh, resolved
from tests.support.supervision import idle, prompting, reads, working
from tests.support.telegram import OWNER, STRANGER, keys, labels, too_many

LONG = "Keep both, and let each customer choose in the settings: " + "가" * 100


def asked(phone, *options, dispatch=None):
    dispatch = dispatch or accepted()
    bindings.ask(WORKER, dispatch.pk, f"Which of {len(options)}?", options)
    reads(dispatch, idle())
    return dispatch, phone.notified()


def replies():
    return list(Entry.objects.filter(type="reply").values_list("body", flat=True))


def test_plain_text_becomes_one_todo_with_the_workspaces_shorthand_and_runs_there(phone):
    a_plan(project="Shop")
    offer = phone.get("탭 고치기 #web !high @shop\nThey overlap.")
    assert not Todo.objects.exists()
    phone.tap(offer, "Add as a todo", times=2)
    todo = Todo.objects.get()
    assert (todo.title, todo.body, todo.project.name) == ("탭 고치기", "They overlap.", "Shop")
    assert offer["text"].startswith(
        f"Added #{todo.pk} 탭 고치기\nScope web, priority high, project"
    )
    assert labels(offer) == ["Run", "Queue", "Close"]

    phone.tap(offer, "Run", times=2)
    assert Assignment.objects.get().source["quote"] == "Run"
    first, second = phone.telegram.toasts[-2:]
    assert "No worker has accepted yet" in first
    assert "has moved on" in second


def test_a_title_in_quotes_and_a_long_message_are_kept_whole(phone):
    phone.ask("/add “Explain #pragma”")
    phone.tap(phone.get(long := "word " * 150 + "#end"), "Add as a todo")
    quoted, pasted = Todo.objects.order_by("id")
    assert (quoted.title, pasted.body, pasted.scope.name) == ("Explain #pragma", long, "general")


def test_a_todo_without_a_project_asks_for_one_and_show_says_why_it_waits(phone):
    a_plan(project=(name := "가" * 50))
    queue.set_reachable()
    first = a_todo("First")
    todo = a_todo(after=[first.pk])
    choice = phone.get(f"/queue {todo.pk}")
    assert labels(choice) == [name, "No project", "Never mind"]
    phone.tap(choice, name)
    assert QueueEntry.objects.get().project.name == name
    shown = phone.get(f"/show {todo.pk}")
    assert f"Queued. Waits for #{first.pk}." in shown["text"]
    assert "· blocked, queued" in phone.ask("/list")
    for label, paused in (("Pause", True), ("Resume", False), ("Pause", True)):
        phone.tap(shown, label)
        assert QueueEntry.objects.get().paused == paused
    paused = phone.tap(phone.get("/queue"), "Pause the queue")
    assert paused["text"].startswith("The queue is paused.")
    assert phone.tap(paused, "Resume the queue")["text"].startswith("The queue is on.")
    phone.tap(shown, "Unqueue")
    assert QueueEntry.objects.get().state == "cancelled"


def test_a_tap_on_an_option_is_one_reply_to_that_question(phone):
    dispatch, first = asked(phone, "Tabs", LONG)
    _, second = asked(phone, "Red", "Green", "Blue", dispatch=dispatch)
    assert LONG in first["text"]
    assert not first["request"]["disable_notification"]
    before = copy.deepcopy(first)
    phone.tap(before, labels(first)[1], times=2)
    phone.tap(before, "Tabs")
    assert replies() == [LONG]
    assert phone.telegram.toasts[-1] == "That question has had its answer."
    phone.channel.refresh()
    assert ("no longer waits" in first["text"], labels(first)) == (True, [])
    phone.tap(second, "Blue")
    assert Entry.objects.get(body="Blue").answers.body == "Which of 3?"


def test_a_strangers_press_gets_silence_and_another_bots_is_left_to_it(phone):
    _, question = asked(phone, "Tabs")
    events, calls = Event.objects.count(), len(phone.telegram.calls)
    phone.telegram.press(question, "Tabs", sender=STRANGER)
    phone.telegram.press(question, "Tabs")["callback_query"]["message"]["chat"]["type"] = "group"
    others = phone.telegram.press(question, "Tabs")
    others["callback_query"]["data"] = "weather|today"
    assert handle_update(others, OWNER, phone.door.client) is None
    phone.poll()
    assert (Event.objects.count(), len(phone.telegram.calls)) == (events, calls + 1)


def test_a_press_that_arrives_twice_or_late_takes_effect_once(phone):
    _, question = asked(phone, "Tabs")
    update = phone.telegram.press(question, "Tabs")
    assert "You answered: Tabs" in handle_update(update, OWNER, phone.door.client).text
    phone.telegram.unanswered.clear()  # Telegram no longer takes an answer to it
    phone.poll()
    assert (replies(), phone.pauses) == (["Tabs"], [])


@pytest.mark.parametrize("label", ["Tabs", "Stop", "Hand over", "Close"])
def test_a_press_on_a_message_whose_todo_has_moved_on_changes_nothing(phone, label):
    dispatch, question = asked(phone, "Tabs")
    overrides.steal(ledger.OWNER, dispatch.todo_id, "Mine.")
    accepted(dispatch.todo)
    events = Event.objects.count()
    phone.tap(question, label)
    assert Event.objects.count() == events
    assert "has moved on" in phone.telegram.toasts[-1]
    assert "Stop" in labels(phone.tap(question, f"Show #{dispatch.todo_id}"))


def test_a_todo_that_moves_on_during_a_press_is_refused_by_its_mark(phone, monkeypatch):
    dispatch = accepted()
    sure = phone.tap(phone.notified(), "Stop")

    def hand_over_meanwhile(door, **changes):
        if changes.get("quote") == "Stop":
            overrides.steal(ledger.OWNER, dispatch.todo_id, "Mine.")
            accepted(dispatch.todo)
        return replace(door, **changes)

    monkeypatch.setattr("control.telegram.presses.replace", hand_over_meanwhile)
    assert "has moved on" in phone.tap(sure, "Stop")["text"]
    assert not Event.objects.filter(door="telegram").exists()


def test_stop_hand_over_and_close_each_take_a_second_tap(phone):
    programs = {"codex": {"version": "1", "problem": ""}}
    dispatch = accepted()
    queue.set_reachable()
    Host.objects.update(vendors=programs)
    progress = phone.notified()
    phone.tap(phone.tap(progress, "Stop"), "Never mind")
    assert not fresh(dispatch.session).stop_due_at
    stopped = phone.tap(phone.tap(progress, "Stop"), "Stop")
    assert fresh(dispatch.session).stopped_by_owner
    handed = phone.tap(phone.tap(stopped, "Hand over"), "Codex on office")
    assert active_assignment(dispatch.todo_id).vendor == "codex"
    phone.tap(phone.tap(handed, "Close"), "Dropped")
    assert fresh(dispatch.todo).outcome == "dropped"


def test_run_starts_a_queued_todo_as_it_was_queued(phone):
    a_plan()
    queue.set_reachable()
    todo = a_todo()
    phone.tap(phone.get(f"/queue {todo.pk} shop host=any effort=low changes=no"), "Run")
    started = active_assignment(todo.pk)
    assert (started.any_host, started.effort, started.changes) == (True, "low", False)


def test_what_was_left_to_coop_still_is_after_run_and_after_retry(phone):
    a_plan()
    places.set_defaults(ledger.OWNER, "shop", model="opus")
    queue.set_reachable()
    todo = a_todo()
    phone.tap(phone.get(f"/queue {todo.pk} shop host=any vendor=any"), "Run")
    assert active_assignment(todo.pk).model == "opus"
    queue.fail(todo)
    phone.tap(phone.notified(), "Retry")
    again = QueueEntry.objects.get(state="waiting")
    assert (again.any_host, again.any_vendor, again.model) == (True, True, "opus")


def test_retry_asks_for_what_failed(phone):
    todo = ledger.prepared(vendor="codex", effort="low", changes=False, model="small").todo
    queue.fail(todo)
    phone.tap(phone.notified(), "Retry")
    failed, again = Assignment.objects.order_by("id")
    assert (again.options, again.project) == (failed.options, failed.project)
    assert "Retry does not apply" in phone.ask(f"/retry {todo.pk}")


def test_a_wait_that_holds_others_up_offers_to_let_the_queue_go_on(phone):
    queue.set_reachable()
    todo, following = queue.queued(), queue.queued()
    queue.beat()
    _, question = asked(phone, dispatch=queue.accept(todo))
    assert f"It holds up 1 todo: #{following.pk}." in question["text"]
    assert "It holds up 1 todo" in phone.ask("/coop")
    label = "Stop it, and let the queue go on"
    stopped = phone.tap(phone.tap(question, label), label)
    queue.beat()
    assert active_assignment(following.pk)
    phone.tap(stopped, "Retry")
    assert QueueEntry.objects.get(state="waiting").todo == todo


def test_praise_for_a_result_wakes_no_worker(phone):
    resolved()
    question = phone.get("좋아 👍", reply_to_message=phone.notified())
    assert "meant for its worker?" in question["text"]
    phone.tap(question, "No, it looks good")
    assert (Evidence.objects.get().verdict, replies(), Message.objects.count()) == ("good", [], 0)


@pytest.mark.parametrize(
    ("label", "verdict"), [("Yes, send it back", "sent_back"), ("Yes, as a question", "awaited")]
)
def test_a_reply_to_a_result_reaches_the_worker_once_it_is_meant_to(phone, label, verdict):
    resolved()
    phone.tap(phone.get("/src is wrong", reply_to_message=phone.notified()), label, times=2)
    assert (Evidence.objects.get().verdict, replies()) == (verdict, ["/src is wrong"])
    assert Message.objects.get().kind == "invitation"


def test_send_back_asks_what_is_to_change_and_never_judges_a_newer_result(phone):
    todo = resolved().todo
    first = phone.notified()
    prompt = phone.tap(first, "Send back")
    overrides.reopen(ledger.OWNER, todo.pk)
    resolved(todo, "Again.")
    assert "newer result" in phone.ask("Use tabs.", reply_to_message=prompt)
    phone.tap(first, "Looks good")
    assert not Evidence.objects.exclude(reviewed_at=None).exists()
    phone.ask("Use tabs.", reply_to_message=phone.tap(phone.notified(), "Send back"))
    assert (Evidence.objects.last().verdict, replies()) == ("sent_back", ["Use tabs."])


def test_progress_edits_one_silent_message_until_the_todo_is_done(phone):
    dispatch = accepted()
    progress = phone.notified()
    reads(dispatch, working())
    bindings.note(WORKER, dispatch.pk, "Half way, with ghp_" + "a1B2" * 9)
    phone.telegram.failures["editMessageText"].append(too_many(9))
    with pytest.raises(BotError):
        phone.channel.refresh()
    assert (phone.channel.refresh(), phone.channel.refresh()) == (1, 0)
    assert "Now: Working\nIts last note: Half way" in progress["text"]
    assert "a1B2a1B2" not in progress["text"]

    overrides.steal(ledger.OWNER, dispatch.todo_id, "Codex goes on.")
    dispatch = accepted(dispatch.todo, vendor="codex")
    assert phone.notified() is progress
    queue.finish(dispatch)
    phone.channel.refresh()
    assert ("Accepted by codex" in progress["text"], "Now: Done" in progress["text"]) == (True,) * 2
    assert (progress["request"]["disable_notification"], labels(progress)) == (True, [])
    assert not TelegramMessage.objects.exists()


def test_a_message_that_the_owner_deleted_is_let_be(phone):
    dispatch = accepted()
    phone.telegram.sent.remove(phone.notified())
    reads(dispatch, prompting())
    phone.channel.refresh()
    assert not TelegramMessage.objects.exists()


def test_a_result_gets_its_evidence_when_that_is_in(phone, settings):
    settings.COOP = replace(settings.COOP, public_url="https://office.example")
    dispatch = resolved(report="Fixed it.\n\nBranch: main")
    result = phone.notified()
    assert "Commits: being gathered" in result["text"]
    commit = {"id": "abcdef12", "subject": "Fix tabs", "own": True, "pushed": True}
    seen = {"in_repository": True, "branch": "main", "uncommitted_count": 0}
    files = [{"path": "tabs.py", "added": 7, "removed": 2}]
    Evidence.objects.update(state="recorded", commits=[{**commit, "files": files}], sighting=seen)
    phone.channel.refresh()
    link = f"https://office.example/todos/{dispatch.todo_id}"
    for words in ("Branch: main", "abcdef1 Fix tabs", "1 file, +7 −2", "Check: none", link):
        assert result["text"].count(words) == 1


def test_a_host_that_is_away_holds_up_no_later_update(phone):
    todo_id = accepted().todo_id
    assert "cannot be read on office" in phone.ask(f"/tail {todo_id}")
    assert phone.pauses == []


def test_the_longest_button_fits_and_the_stand_in_refuses_a_longer_one(phone):
    longest = Button("x", "handover", f"{2**31}:c{10**13}", f"{2**31}.9")
    assert len(keys({"reply_markup": keyboard([longest, longest._replace(choice="가" * 20)])})) == 1
    markup = {"inline_keyboard": [[{"text": "x", "callback_data": "가" * 22}]]}
    with pytest.raises(BotError, match="BUTTON_DATA_INVALID"):
        phone.bot.make(Call("sendMessage", {"chat_id": OWNER, "text": "x", "reply_markup": markup}))
