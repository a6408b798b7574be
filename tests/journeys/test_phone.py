"""Coop from a phone: a real server and a real worker, and a stand-in for Telegram."""

import json
from contextlib import closing

import pytest

from control.telegram.bot import Bot
from tests.support.claude import model as claude
from tests.support.processes import until
from tests.support.server import Server
from tests.support.telegram import OWNER, TOKEN, Failure, Telegram, labels, too_many
from tests.support.workers import Gate, accept, commit, done, enroll, sh, verb, work, write
from tests.support.world import World

pytestmark = pytest.mark.live

LINK = "https://claude.ai/code/session_01phone"


def connect_remote_control(machine):
    """What Claude Code records once it has a subscription login, which a test cannot have."""
    [path] = machine.live_claude_chats()
    entry = json.loads(path.read_text())
    path.write_text(json.dumps({**entry, "bridgeSessionId": LINK.rpartition("/")[2]}))


def test_the_whole_story(scratch):
    with Telegram() as phone, World(scratch, settings=phone.settings) as world:
        assert (
            "Added #1 Fix the tab strip" in phone.ask("/Coop add Fix the tab strip\n탭 😀")["text"]
        )
        world.crew.opening(enroll, thinking := Gate(), accept, work)
        question = verb("ask", question="Tabs or spaces?")
        world.crew.script(1, question, "I will wait.", commit, done("Used tabs."))

        assert "No worker has accepted yet" in phone.ask("/coop run #1 Shop")["text"]
        thinking.reached()
        assert "not accepted yet" in phone.ask("/coop show 1")["text"]
        connect_remote_control(world.office)
        until("the link to be read", lambda: world.show(1)["session"]["link"])
        before = len(phone.sent)
        thinking.open()
        accepted = phone.await_message(LINK, before)
        assert accepted["request"]["disable_notification"]

        asked = phone.await_message("Tabs or spaces?")
        assert asked["text"].startswith("#1 Fix the tab strip (office)")
        assert not asked["request"]["disable_notification"]
        assert "Tabs or spaces?" in phone.ask("/coop", "Needs you now")["text"]
        phone.ask("Tabs — “always”.", "queued", reply_to_message=asked)
        world.crew.worker_of(1).hears("Tabs — “always”.")

        assert phone.await_message("Used tabs.")["text"].startswith("#1 Fix the tab strip")
        shown = world.until_done(1)
        [reply] = [entry for entry in shown["thread"] if entry["type"] == "reply"]
        assert (reply["author"], reply["source"]["surface"]) == ("Dad", "telegram")
        assert world.office.sh("git log -1 --format=%s") == "Add todo-1.txt"
        assert TOKEN not in world.server.log()


def test_a_day_from_the_phone(scratch):
    """Nothing but messages and taps, with unattended workers in one checkout."""
    telegram = Telegram()
    settings = {**telegram.settings, "wait_notice_seconds": 1}
    with telegram as phone, World(scratch, settings=settings, unattended=True) as world:

        def tap(shown, label):
            until(f"the button {label}", lambda: label in labels(shown))
            phone.press(shown, label)
            until("the tap to be answered", lambda: not phone.pending)

        def add(line):
            tap(offer := phone.ask(line, "Is this a new todo?"), "Add as a todo")
            tap(offer, "Queue")

        error = claude.Reply("This request cannot be served.", status=400)  # tried again too
        world.crew.script(1, write("draft.txt", "Half done."), thinking := Gate(), *[error] * 9)
        question = verb("ask", question="Tabs or spaces?", option=["Tabs", "공백"])
        world.crew.script(2, verb("note", text="Read the code."), question, "I will wait.")
        add("Paint the shop #web !high @shop")
        add("Indent the cart @shop")
        thinking.reached()
        assert "behind #1" in phone.ask("/show 2", "#2 Indent")["text"]
        thinking.open()

        wait = phone.await_message("It holds up 1 todo: #2.")
        assert "Write: draft.txt" in phone.tap(wait, "Conversation", "#1 claude on")["text"]
        way_out = "Stop it, and let the queue go on"
        tap(stopped := phone.tap(wait, way_out, "set aside on a branch"), way_out)

        asked = phone.await_message("Tabs or spaces?")
        assert world.office.sh("git show coop/1:draft.txt") == "Half done."
        progress = phone.await_message("Its last note: Read the code.")
        (worker := world.crew.worker_of(2)).rests()
        worker.then(commit, done("Used spaces."))
        phone.tap(asked, "공백", "You answered: 공백")
        worker.hears("공백")

        result = phone.await_message("1 file, +1 −0")
        assert "Add todo-2.txt" in result["text"]
        assert f"{world.server.url}/todos/2" in result["text"]
        tap(phone.ask("좋아 👍", "its worker?", reply_to_message=result), "No, it looks good")
        assert "좋아" not in str(world.show(2)["thread"])
        until("its progress to end", lambda: "Now: Done" in progress["text"])

        world.crew.script(1, sh("git add draft.txt && git commit -m Paint"), done("Painted."))
        tap(stopped, "Retry")
        tap(phone.await_message("Painted."), "Looks good")
        assert world.office.sh("git show HEAD:draft.txt") == "Half done."
        assert world.read("review")["items"] == []
        rang = [each for each in phone.sent if not each["request"]["disable_notification"]]
        of_todos = [each for each in rang if not each["text"].startswith("The queue")]
        assert of_todos == [wait, asked, result, phone.await_message("Painted.")]
        assert "Traceback" not in world.server.log()


def test_a_kill_before_the_offset_moves_and_a_second_poller_lose_nothing(scratch):
    with Telegram() as phone, Server(scratch, settings=phone.settings) as server:
        until("the first poll", lambda: phone.calls)
        with closing(Bot(TOKEN, phone.url)) as second:
            until("a 409", lambda: second.updates(None, 0) or "409" in server.log())

        phone.failures["sendMessage"] += [too_many(3600), Failure(502)]
        phone.say("/coop add Once")
        until("the reply to be put off", lambda: len(phone.failures["sendMessage"]) == 1)
        server.kill("heartbeat")
        phone.await_message("Added #1 Once")
        until("the update to be confirmed", lambda: not phone.pending)
        assert [todo["id"] for todo in server.control("list").json()["items"]] == [1]
        assert [params["chat_id"] for m, params in phone.calls if m == "sendMessage"] == [OWNER] * 3
        assert TOKEN.partition(":")[2] not in server.log()
