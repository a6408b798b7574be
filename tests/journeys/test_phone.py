"""Coop from a phone: a real server and a real worker, and a stand-in for Telegram."""

import json
from contextlib import closing

import pytest

from control.telegram.bot import Bot
from tests.support.processes import until
from tests.support.server import Server
from tests.support.telegram import OWNER, TOKEN, Failure, Telegram, too_many
from tests.support.workers import Gate, accept, commit, done, enroll, verb, work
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
