"""Replies that arrive once, wakes, and the owner's decisions over a worker's head."""

import fcntl
import json
from contextlib import contextmanager, nullcontext

import pytest

from tests.support.codex.model import javascript
from tests.support.processes import until
from tests.support.workers import Gate, accept, decline, done, sh
from tests.support.world import World

pytestmark = pytest.mark.live

BOTH = pytest.mark.parametrize("vendor", ["claude", "codex"])


def reply(world, todo, body):
    return world.server.control("reply", {"id": todo, "body": body}).json()


def until_delivered(world, todo):
    def all_delivered(shown):
        return all(entry.get("delivered_at", True) for entry in shown["thread"])

    world.until(todo, "every reply to be delivered", all_delivered)


@contextmanager
def deliveries_held(world):
    with (world.server.coop_home / "run/session.lock").open("a") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        yield


def exit_by_itself(machine, chat):
    if chat.vendor == "codex":
        machine.sh("codex app-server daemon stop")
    else:
        machine.sh(f"claude stop {chat.native_id[:8]}")
        until("the chat to exit", lambda: not machine.live_claude_chats())


@BOTH
def test_a_reply_reaches_an_idle_a_busy_and_a_stopped_worker_once_each(scratch, vendor):
    with World(scratch, codex=vendor == "codex") as world:
        laptop = world.add_host()
        world.crew.script(todo := world.add(), "Resting.")
        world.run(todo, vendor=vendor, host="laptop", effort="xhigh")
        (chat := world.crew.worker_of(todo)).rests()

        chat.then(busy := Gate(), sh("git status"))
        assert reply(world, todo, "To the idle one")["delivery"] == "queued"
        busy.reached()
        reply(world, todo, "yes")
        reply(world, todo, "yes")
        until("both to be sent", lambda: world.events(todo).count("message.sent") == 3)
        busy.open()
        until_delivered(world, todo)
        until("both to be heard", lambda: chat.text.count("\nyes") == 2)
        chat.rests()

        exit_by_itself(laptop, chat)
        chat.then(done())
        reply(world, todo, "To the stopped one")
        world.until_done(todo)

        heard = [chat.text.count(words) for words in ("To the idle", "\nyes", "To the stopped")]
        assert heard == [1, 2, 1]
        assert (list(world.crew.chats.values()), chat.efforts) == ([chat], {"xhigh"})
        assert "EnterWorktree" not in chat.tools


@BOTH
def test_a_server_killed_in_mid_delivery_delivers_once(scratch, vendor):
    with World(scratch, codex=vendor == "codex") as world:
        world.crew.script(todo := world.add(), "Resting.")
        world.run(todo, vendor=vendor)
        (chat := world.crew.worker_of(todo)).rests()
        moments = {
            "Before it leaves": lambda: None,
            "As it leaves": lambda: world.until_event(todo, "message.sent", after=newest),
            "After it arrives": lambda: chat.hears("After it arrives"),
        }
        for words, moment in moments.items():
            newest = world.read("events", todo=todo, limit=1000)["next"]
            reply(world, todo, words)
            moment()
            world.server.kill()
            world.server.start()
            until_delivered(world, todo)
            chat.hears(words)
            chat.rests()

        assert [chat.text.count(words) for words in moments] == [1, 1, 1]


@BOTH
def test_a_worker_cannot_close_over_what_it_has_not_seen(scratch, vendor):
    with World(scratch, codex=vendor == "codex") as world:
        first, second = Gate(), Gate()
        world.crew.script(todo := world.add(), first, done(), second, done())
        world.run(todo, vendor=vendor)
        first.reached()
        # A message waits behind Claude Code's call. Codex would take it up at once, and so see it.
        with deliveries_held(world) if vendor == "codex" else nullcontext():
            reply(world, todo, "Also fix the title.")
            world.do("edit", id=todo, body="A new body.")
            first.open()
            second.reached()

        told = world.crew.worker_of(todo).heard[-1]
        assert "stays yours" in told
        assert ("Also fix the title." in told, "A new body." in told) == (True, True)
        assert world.show(todo)["todo"]["status"] == "taken"
        second.open()
        thread = world.until_done(todo)["thread"]
        assert [entry["type"] for entry in thread] == ["reply", "report"]
        assert thread[0]["delivered_at"]


def done_once_told(machine):
    """One call of Codex's, which reports when the test has made the file `told`."""
    pause = json.dumps({"cmd": f"until test -e {machine.home}/told; do sleep 0.05; done"})
    return javascript(
        '// @exec: {"yield_time_ms": 3600000}\n'
        f"await tools.exec_command({{...{pause}, yield_time_ms: 30000}});\n"
        'text(await tools.mcp__coop__done({report: "Fixed."}));'
    )


def until_written(machine, pattern, words):
    until(words, lambda: any(words in path.read_text() for path in machine.home.glob(pattern)))


def test_a_reply_that_overtakes_codexs_done_is_not_seen_by_it(scratch):
    with World(scratch, codex=True) as world:
        world.crew.script(todo := world.add(), done_once_told(world.office), "Resting.")
        world.run(todo, vendor="codex")
        until_written(world.office, ".codex/sessions/**/*.jsonl", "sleep 0.05")
        reply(world, todo, "Also fix the title.")
        until_delivered(world, todo)
        (world.office.home / "told").touch()
        (chat := world.crew.worker_of(todo)).rests()

        assert ("stays yours" in chat.heard[-1], "Also fix" in chat.heard[-1]) == (True, True)
        assert world.show(todo)["todo"]["status"] == "taken"


def test_a_reply_that_is_read_after_a_spooled_done_is_not_seen_by_it(scratch):
    with World(scratch) as world:
        laptop = world.add_host()
        world.crew.script(todo := world.add(), thinking := Gate(), done("First."), "Resting.")
        world.run(todo, host="laptop")
        thinking.reached()
        reply(world, todo, "Also fix the title.")
        until_written(laptop, ".claude/projects/*/*.jsonl", "Also fix the title.")
        laptop.sshd.cut()
        thinking.open()
        (chat := world.crew.worker_of(todo)).rests()
        assert ("is spooled" in chat.heard[-1], "Also fix" in chat.heard[-1]) == (True, True)

        chat.then(told := Gate(), done("Second."))
        laptop.sshd.mend()
        shown = world.until(todo, "a verdict", lambda s: told.is_reached() or s["todo"]["outcome"])

        assert (shown["todo"]["status"], "stays yours" in chat.heard[-1]) == ("taken", True)
        told.open()
        assert world.until_done(todo)["thread"][-1]["body"] == "Second."


@BOTH
def test_a_reply_to_a_done_todo_invites_its_worker_back(scratch, vendor):
    with World(scratch, codex=vendor == "codex") as world:
        world.crew.script(todo := world.add(), done("First."))
        world.run(todo, vendor=vendor)
        world.until_done(todo)
        (chat := world.crew.worker_of(todo)).rests()

        chat.then(decline("Because it was the simplest."))
        assert reply(world, todo, "Why that way?")["delivery"] == "queued"
        world.until_event(todo, "dispatch.declined")
        shown = world.show(todo)
        assert (shown["todo"]["status"], shown["thread"][1]["delivered_at"] is None) == (
            "done",
            False,
        )
        assert shown["thread"][-1]["body"] == "Because it was the simplest."
        chat.rests()

        exit_by_itself(world.office, chat)
        chat.then(accept, gate := Gate(), done("Second."))
        reply(world, todo, "Do it the other way.")
        gate.reached()
        shown = world.show(todo)
        assert (shown["todo"]["status"], bool(shown["obligation"])) == ("taken", True)
        gate.open()
        assert world.until_done(todo)["thread"][-1]["body"] == "Second."
        assert len(world.crew.chats) == 1


def test_steal_close_and_stop_tell_the_worker_and_choose_no_other(scratch):
    with World(scratch) as world:
        coop, todo = world.server.coop, world.add()
        assert reply(world, todo, "Before any worker")["delivery"] == "recorded_only"
        for verb_name, words in [("steal", "was taken back"), ("close", "was closed")]:
            world.crew.script(todo, "Resting.")
            known = set(world.crew.chats)
            world.run(todo)
            chat = world.crew.chats[world.until_status(todo, "taken")["session"]["native_id"]]
            assert chat.native_id not in known
            assert "Before any worker" in chat.heard[1]
            assert coop(verb_name, todo, "--reason", "A change of plan").returncode == 0
            chat.hears(words)
            answer = reply(world, todo, "Anyone?")
            assert answer["delivery"] == "recorded_only"
            assert "No other session was selected." in answer["message"]

        assert coop("reopen", todo).returncode == 0
        world.crew.script(todo, "Resting.")
        world.run(todo)
        world.until_status(todo, "taken")
        assert coop("stop", todo).returncode == 0
        world.until_event(todo, "session.stopped")
        assert len(world.office.live_claude_chats()) == 2
        assert reply(world, todo, "Are you there?")["delivery"] == "recorded_only"
        assert world.show(todo)["obligation"]


@pytest.mark.parametrize(("old", "new"), [("claude", "codex"), ("codex", "claude")])
def test_handing_over_stops_one_chat_and_gives_its_last_words_to_the_next(scratch, old, new):
    with World(scratch, codex=True) as world:
        laptop = world.add_host()
        world.crew.script(todo := world.add(project="shop"), "The bug is in tabs.js.")
        world.run(todo, vendor=old)
        world.crew.worker_of(todo).rests()
        world.until(
            todo, "it to idle", lambda shown: shown["session"]["runtime"]["activity"] == "idle"
        )

        moved = laptop.checkout.rename(laptop.home / "moved")
        refused = world.server.coop("handover", todo, "--vendor", new, "--host", "laptop")
        assert "stays with its present worker. The checkout" in refused.stderr
        assert world.show(todo)["standing"]["name"] == "idle"
        moved.rename(laptop.checkout)

        ran = world.server.coop("handover", todo, "--vendor", new, "--host", "laptop", "--wait")

        assert ran.returncode == 0, ran.stdout + ran.stderr
        second = world.crew.worker_of(todo)
        assert (second.vendor, "The bug is in tabs.js." in second.text) == (new, True)
        assert "session.stopped" in world.events(todo)
        assert not world.office.live_claude_chats()
