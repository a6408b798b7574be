"""The poller and its handler, between the Bot API's stand-in and the real API."""

import logging
import re

import pytest

from control.models import TelegramOffset
from control.telegram import handle_update
from control.telegram.bot import Bot
from control.telegram.text import units
from coopsite import doctor
from ledger.commands import bindings
from ledger.models import Assignment, Entry, Event, Todo
from tests.support.ledger import WORKER, a_plan, a_todo, accepted, prepared
from tests.support.telegram import (
    BOT,
    OTHER_POLLER,
    OWNER,
    STRANGER,
    TOKEN,
    Failure,
    too_many,
)


def test_a_bot_that_an_earlier_program_made_deaf_to_messages_hears_them_again(phone):
    phone.telegram.allowed_updates = ["callback_query"]
    phone.poll()
    assert phone.ask("/coop list") == "No todo matches."


def test_all_seven_actions(phone):
    a_plan()
    added = phone.ask(typed := "/coop add Fix the tabs scope=web priority=high\nThey overlap.")
    todo = Todo.objects.get()
    assert added.startswith(f"Added #{todo.pk} Fix the tabs\nScope web, priority high.")
    assert todo.source == {
        "surface": "telegram",
        "actor": "Dad",
        "conversation_id": str(OWNER),
        "message_id": "1000",
        "quote": typed,
    }
    assert f"#{todo.pk} Fix the tabs · open, high" in phone.ask("/coop list tabs")
    assert "shop on office" in phone.ask("/coop options")
    assert "No worker has accepted yet" in phone.ask(f"/coop run {todo.pk} shop")
    shown = phone.ask(f"/coop show {todo.pk}")
    assert f"Assignment {Assignment.objects.get().pk}: not accepted yet" in shown
    assert "They overlap." in shown
    assert "No other session was selected." in phone.ask(f"/coop reply {todo.pk} Hurry.")
    assert "is cancelled" in phone.ask(f"/coop cancel {Assignment.objects.get().pk}")
    assert "There is no todo #999999" in phone.ask("/coop show 999999")


def test_coop_alone_shows_what_needs_you_and_help_comes_when_asked_for(phone):
    assert phone.ask("/coop") == "Nothing needs you now."
    assert phone.ask("/lsit") == "/coop has no 'lsit'. /coop help lists what it has."
    assert phone.ask("/Help") == phone.ask("/coop help") == phone.ask("/start 3f9c")
    assert "/coop list" in phone.ask("/help")
    dispatch = accepted()
    bindings.ask(WORKER, dispatch.pk, "Tabs or spaces?")
    assert re.search(rf"#{dispatch.todo_id} .* question\nTabs or spaces\?$", phone.ask("/coop"))


@pytest.mark.parametrize(
    "how",
    [
        {"sender": STRANGER},
        {"chat": {"id": -100, "type": "group"}},
        {"chat": {"id": -100, "type": "supergroup"}},
        {"kind": "edited_message"},
        {"kind": "channel_post"},
    ],
    ids=str,
)
def test_a_stranger_a_group_and_an_edit_get_silence_and_change_nothing(phone, how):
    events = Event.objects.count()
    for text in ("/coop add Mine now", "/coop", "hello"):
        phone.telegram.say(text, **how)
    phone.poll()
    assert (phone.telegram.sent, phone.door.requests, Event.objects.count()) == ([], 0, events)
    assert TelegramOffset.objects.get().next_update == 1003


@pytest.mark.parametrize("sender", [{"id": OWNER}, {}])
def test_an_unset_user_id_lets_no_one_in(phone, sender):
    update = phone.telegram.say("/coop add Mine now", **{"from": sender})
    assert handle_update(update, None, phone.door.client) is None
    assert phone.door.requests == 0


def test_what_is_not_for_coop_is_left_to_another_bot_or_explained(phone):
    assert handle_update(phone.telegram.say("hello"), OWNER, phone.door.client) is None
    phone.poll()
    assert "recorded nothing" in phone.telegram.texts[0]
    assert "recorded nothing" in phone.ask("/coop add It", forward_origin={"type": "hidden_user"})
    assert handle_update(phone.telegram.say("/list"), OWNER, phone.door.client) is None
    phone.poll()
    assert phone.telegram.texts[-1] == "No todo matches."
    assert "text only" in phone.ask(None, caption="/coop add It", photo=[{}])
    assert not Todo.objects.exists()


def test_an_update_delivered_twice_makes_one_todo_and_a_new_message_another(phone):
    update = phone.telegram.say("/coop add Once")
    first, second = (handle_update(update, me, phone.door.client) for me in (OWNER, str(OWNER)))
    assert (first, Todo.objects.count()) == (second, 1)
    phone.poll()
    phone.ask("/coop add Once")
    assert Todo.objects.count() == 2


def test_a_crash_before_the_offset_moves_makes_one_todo(phone, monkeypatch):
    phone.telegram.say("/coop add Once")
    with monkeypatch.context() as patched:
        patched.setattr(Bot, "make", lambda *_: exit())
        with pytest.raises(SystemExit):
            phone.poll()
    assert (Todo.objects.count(), TelegramOffset.objects.count()) == (1, 0)
    phone.poll()
    phone.poll()
    assert (Todo.objects.count(), len(phone.telegram.sent), phone.telegram.pending) == (1, 1, [])


def test_a_lost_answer_is_asked_for_again_and_a_lasting_loss_is_told(phone):
    phone.door.faults += ["lose"] * 2
    assert phone.ask("/coop add Once").startswith("Added")
    assert (Todo.objects.count(), phone.pauses) == (1, [1, 2])
    phone.door.stop()
    assert "Nothing was changed." in phone.ask("/coop add Twice")


def test_update_ids_that_restart_after_a_quiet_week_are_not_discarded(phone, clock):
    phone.ask("/coop add Before")
    phone.poll()
    clock.advance(7 * 86400)
    phone.telegram.next_update = 17
    assert "After" in phone.ask("/coop add After")
    assert TelegramOffset.objects.get().next_update == 18


def test_trouble_at_telegram_loses_no_command_and_logs_no_token(phone, caplog):
    caplog.set_level(logging.DEBUG)
    phone.telegram.failures["getUpdates"] += [Failure(409, OTHER_POLLER), Failure(502), too_many(7)]
    phone.telegram.failures["sendMessage"] += [too_many(41), Failure(500, "Internal Server Error")]
    phone.telegram.say("/coop add Once")
    phone.telegram.down = True
    phone.poll()
    phone.telegram.down = False
    for _ in range(4):
        phone.poll()
    assert (Todo.objects.count(), len(phone.telegram.sent)) == (1, 1)
    assert phone.pauses == [1, 1, 1, 7, 41, 2]
    assert "set telegram_poll = false" in caplog.text
    assert "/bot[secret]/getUpdates" in caplog.text
    assert TOKEN.partition(":")[2] not in caplog.text


def test_the_doctor_names_a_failing_poll_until_one_works(phone, monkeypatch):
    monkeypatch.setattr("coopsite.storage.backups.require_ledger", lambda: None)
    monkeypatch.setattr("coopsite.home.running_server", lambda: {"pid": 1})
    monkeypatch.setattr(doctor, "_check_hosts", list)
    phone.telegram.failures["getUpdates"].append(Failure(409, OTHER_POLLER))
    phone.poll()
    *_, heading, cause = doctor.describe(doctor.examine())
    assert heading == "Commands from Telegram: FAILING"
    assert "set telegram_poll = false" in cause
    phone.poll()
    assert heading not in doctor.describe(doctor.examine())


def test_a_reply_that_telegram_will_never_take_does_not_block_the_next(phone):
    phone.telegram.failures["sendMessage"].append(Failure(403, "Forbidden: bot was blocked"))
    phone.telegram.say("/coop add First")
    assert "Second" in phone.ask("/coop add Second")


def test_a_long_body_with_emoji_is_paged_whole(phone):
    body = "".join(f"{number:04}😀👩‍💻한\n" for number in range(1000))
    todo, read, page = a_todo("T" * 100, body=body), "", 0
    assert len(body) == 10_000
    while True:
        text = phone.ask(f"/coop show {todo.pk} {(page := page + 1)}")
        assert units(text) <= 3500
        read += re.fullmatch(r".*?\n\n(.*)\n\nPage \d of 5\..*", text, re.DOTALL)[1]
        if f"Next: /coop show {todo.pk} {page + 1}" not in text:
            break
    assert read == body
    assert "Its last is page 5" in phone.ask(f"/coop show {todo.pk} 6")


def test_a_full_list_is_cut_at_a_line_and_says_so(phone):
    for _ in range(41):
        a_todo("😀" * 200, priority="urgent")
    prepared(a_todo("😀" * 200, priority="urgent"))
    text = phone.ask("/coop list")
    assert units(text) <= 3500
    assert "starting, urgent" in text
    assert text.endswith("There are more; add words to narrow it.")


def test_markup_characters_in_a_title_stay_as_they_are(phone):
    title = "Fix *bold _it [a](b) `x <b>&amp; \\"
    assert title in phone.ask(f"/coop add {title}")
    assert title in phone.ask("/coop list")
    assert title in phone.ask(f"/coop show {Todo.objects.get().pk}")


def test_a_reply_to_a_message_about_a_todo_goes_to_its_thread_and_worker(phone):
    other, dispatch = a_todo(), accepted()
    phone.ask(f"/coop show {dispatch.todo_id}")
    shown = phone.telegram.sent[-1]
    assert "queued for claude" in phone.ask(f"#{other.pk} is “done”", reply_to_message=shown)
    entry = Entry.objects.get(type="reply")
    assert (entry.todo_id, entry.body) == (dispatch.todo_id, f"#{other.pk} is “done”")

    mine = {**shown, "from": {"id": OWNER, "is_bot": False}}
    unframed = {"from": BOT, "text": f"#{other.pk} reason is cost."}
    mixed = {"from": BOT, "text": f"#{other.pk} Title\n{shown['text']}"}
    for earlier in (mine, unframed, mixed):
        assert "recorded nothing" in phone.ask("Yes", reply_to_message=earlier)
    assert Entry.objects.filter(type="reply").count() == 1
