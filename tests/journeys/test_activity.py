"""What real workers are doing reaches the owner: quoted, once, and only when it is true."""

import json
import re
import time
from datetime import datetime

import pytest

from tests.support.claude.home import SUBSCRIBER
from tests.support.claude.model import Call, Reply, limit_until
from tests.support.claude.terminal import answer_through_attach, attach
from tests.support.codex import model as codex
from tests.support.codex.terminal import Terminal as CodexTerminal
from tests.support.phone import Phone
from tests.support.processes import until
from tests.support.workers import Gate, accept, done, enroll, sh, verb, work
from tests.support.world import World

pytestmark = pytest.mark.live

COLOURS = [{"label": "Green", "description": "Calm"}, {"label": "Red", "description": "Loud"}]
QUESTION = {"question": "Which?", "header": "Colour", "multiSelect": False, "options": COLOURS}
BRISK = {"heartbeat_seconds": 0.25, "idle_reminder_seconds": 1, "wait_notice_seconds": 1}


@pytest.fixture
def phone():
    with Phone() as phone:
        yield phone


def a_world(scratch, phone, codex=False, **settings):
    return World(scratch, codex=codex, settings={"notify_urls": phone.url, **settings})


def start(world, *steps, **request):
    todo = world.add()
    world.crew.script(todo, *steps)
    world.run(todo, **request)
    return todo


def runtime(world, todo):
    return (world.show(todo)["session"] or {}).get("runtime", {})


def reads(world, todo, activity, words=""):
    def probe():
        found = runtime(world, todo)
        return found.get("activity") == activity and words in (found["waiting_on"] or "") and found

    return until(f"#{todo} to read {activity} with {words!r}", probe)


def inbox(world, todo):
    return [item["type"] for item in world.read("inbox")["items"] if item["todo_id"] == todo]


def until_sent(world):
    until("an empty outbox", lambda: world.read("channels")["items"][0]["unsent"] == 0)


def activities(world, todo):
    events = world.read("events", todo=todo, limit=1000)["items"]
    return {event["data"]["activity"] for event in events if event["kind"] == "session.read"}


def answer(world, machine, todo, waiting_on, showing):
    """See the dialog in the ledger, answer it in Claude Code's own interface, and see it clear."""
    asked = reads(world, todo, "needs_input", waiting_on)
    chat = world.crew.worker_of(todo).native_id
    assert asked["answer_at"] == f"`claude attach {chat[:8]}` on {machine.name}"
    assert inbox(world, todo) == ["waiting"]

    def has_cleared():
        return waiting_on not in (runtime(world, todo)["waiting_on"] or "")

    answer_through_attach(machine.env, chat, showing, has_cleared)


def resting(last_words, until_it_hears):
    """End every turn with these words, since news of a neighbour starts one too."""

    def step(chat):
        return None if until_it_hears in chat.text else [last_words, step]

    return step


def with_subagent(policy, task, command):
    """A subagent's requests carry its parent's id, and must not take the parent's steps."""

    def answer(conversation):
        if task not in json.dumps(conversation.body["messages"][0]):
            return policy(conversation)
        return "Helped." if conversation.answered else Call("Bash", {"command": command})

    return answer


def write_plan(chat):
    path = chat.latest(r"/\S+/plans/\S+\.md")
    return Call("Write", {"file_path": path, "content": "Move the shop page."})


@pytest.mark.parametrize("host", ["office", "laptop"])
def test_every_kind_of_dialog_is_quoted_and_clears_when_answered(scratch, phone, host):
    with a_world(scratch, phone, codex=True, heartbeat_seconds=0.25) as world:
        machine = world.office if host == "office" else world.add_host(host)
        agent = {
            "description": "Help",
            "prompt": "Lend a hand.",
            "subagent_type": "general-purpose",
        }
        world.claude_model.policy = with_subagent(
            world.crew.claude, "Lend a hand.", "curl --version > by-subagent.txt"
        )
        gates = [Gate() for _ in range(3)]
        todo = start(
            world,
            *(sh("curl --version > tools.txt"), gates[0]),
            *(Call("AskUserQuestion", {"questions": [QUESTION]}), gates[1]),
            *(Call("Agent", agent), resting("The helper is at it.", "Helped."), gates[2]),
            *(Call("EnterPlanMode", {}), write_plan, Call("ExitPlanMode", {}), done()),
            host=host,
        )
        approval = codex.shell("touch ../outside", escalate="May I leave the sandbox?")
        other = start(world, approval, done(), host=host, vendor="codex")

        reads(world, todo, "needs_input")
        assert not (machine.checkout / "tools.txt").exists()
        answer(world, machine, todo, "Permission for Bash: curl --version > tools.txt", "proceed")
        assert (runtime(world, todo)["activity"], inbox(world, todo)) == ("working", [])
        gates[0].open()
        answer(world, machine, todo, "Which?\n- Green: Calm\n- Red: Loud", "Calm")
        gates[1].open()
        answer(world, machine, todo, "curl --version > by-subagent.txt", "by-subagent")
        gates[2].open()
        answer(world, machine, todo, "A plan to approve: Move the shop page.", "Move the shop")

        asked = reads(world, other, "needs_input", "touch ../outside")
        thread = world.crew.worker_of(other).native_id
        assert f"codex resume {thread}" in asked["answer_at"]
        assert not (machine.home / "outside").exists()
        with CodexTerminal(machine.env, machine.checkout, "codex", "resume", thread) as terminal:
            terminal.approve("touch ../outside")
        world.until_done(other)
        assert reads(world, other, "unknown")["waiting_on"] is None
        assert inbox(world, other) == ["result"]


def test_a_wait_makes_one_notice_and_one_escalation_across_restarts(scratch, phone):
    secret = "ghp_" + "a1B2" * 9
    with a_world(scratch, phone, **BRISK, needs_input_seconds=4) as world:
        first, second = f"curl --version {secret} > first", "curl --version > second"
        todo = start(world, verb("ask", question="Blue?"), sh(first), sh(second), done())
        notice = phone.hears(todo, "waits for you")
        until_sent(world)
        world.server.kill()
        world.server.start()
        escalation = phone.hears(todo, "Unanswered for")
        chat = world.crew.worker_of(todo).native_id
        for text in (notice, escalation):
            assert "curl --version [secret] > first" in text
            assert text.endswith(f"Answer it: `claude attach {chat[:8]}` on office")
        assert "obligation.hastened" in world.events(todo)
        listed = json.loads(world.server.coop("inbox", "--json").stdout)["items"]
        assert sorted(item["type"] for item in listed) == ["escalation", "question"]
        assert secret not in str(listed)

        until_sent(world)
        world.server.restart()
        with attach(world.office.env, chat) as terminal:
            terminal.await_words("proceed")
            terminal.press_until("\r", lambda: (world.office.checkout / "first").exists())
        reads(world, todo, "needs_input", second)
        until("its escalation", lambda: len(phone.about(todo)) >= 5)

        escalated = [("first" in t, "Unanswered" in t) for t in phone.about(todo)[1:]]
        assert escalated == [(True, False), (True, True), (False, False), (False, True)]
        assert phone.url not in world.server.log()


def test_forgetful_workers_are_reminded_and_a_deaf_one_is_escalated_once(scratch, phone):
    with a_world(scratch, phone, codex=True, **BRISK, obligation_seconds=2) as world:
        forgetful = [
            start(world, resting("Finished. Anything else?", "Reminder:"), done(), vendor=vendor)
            for vendor in ("claude", "codex")
        ]
        noting = [step for turn in "abcdef" for step in (verb("note", text=turn), "Noted it.")]
        deaf = start(world, *noting)

        for todo in forgetful:
            world.until_done(todo)
            assert phone.hears(todo, "Done.") == phone.about(todo)[0]
            assert world.crew.worker_of(todo).text.count("Reminder:") == 1
        assert "Its last words: Noted it." in phone.hears(deaf, "no result")
        due_at = world.show(deaf)["obligation"]["due_at"]
        world.until(deaf, "another look", lambda shown: shown["obligation"]["due_at"] > due_at)
        assert world.crew.worker_of(deaf).text.count("Reminder:") == 2
        assert (len(phone.about(deaf)), inbox(world, deaf)) == (1, ["escalation"])
        assert world.show(deaf)["todo"]["status"] == "taken"

        world.crew.worker_of(deaf).steps.appendleft(done())
        world.do("reply", id=deaf, body="Please report.")
        world.until_done(deaf)
        assert inbox(world, deaf) == ["result"]


def test_long_commands_raise_no_alarm_and_a_job_only_once_its_result_is_overdue(scratch, phone):
    with a_world(scratch, phone, codex=True, **BRISK, obligation_seconds=1) as world:
        hold = world.office.checkout / "hold"
        hold.write_text('#!/bin/sh\ntouch "holding-$1"; until test -e go; do sleep 0.1; done\n')
        hold.chmod(0o755)
        allowed = {"permissions": {"allow": ["Bash(./hold *)"]}}
        (world.office.home / ".claude/settings.json").write_text(json.dumps(allowed))
        in_background = Call("Bash", {"command": "./hold job", "run_in_background": True})
        thinking = Gate()
        todos = [
            start(world, sh("./hold long"), done()),
            start(world, in_background, resting("It runs.", "<task-notification>"), done()),
            start(world, thinking, done(), vendor="codex"),
        ]
        thinking.reached()
        for name in ("long", "job"):
            until("the command", (world.office.checkout / f"holding-{name}").exists)
        stale = world.crew.worker_of(todos[0]).native_id
        for entry in world.office.live_claude_chats():
            if (row := json.loads(entry.read_text())).get("sessionId") == stale:
                entry.with_suffix(".new").write_text(json.dumps({**row, "status": "waiting"}))
                entry.with_suffix(".new").replace(entry)

        for _ in range(3):
            due_at = world.show(todos[0])["obligation"]["due_at"]
            world.until(todos[0], "a look", lambda s, at=due_at: s["obligation"]["due_at"] > at)
        # A turn that has ended beside a job is reminded when its result is due, as here at once.
        phone.hears(todos[1], "./hold job")
        assert "obligation.reminded" in world.events(todos[1])
        assert "needs_input" not in activities(world, todos[1])
        for todo in (todos[0], todos[2]):
            assert world.show(todo)["obligation"]["parked"] == "It is working."
            assert runtime(world, todo)["activity"] == "working"
            assert "needs_input" not in activities(world, todo)
            assert "obligation.reminded" not in world.events(todo)
            assert phone.about(todo) == []
        (world.office.checkout / "go").touch()
        thinking.open()
        for todo in todos:
            world.until_done(todo)


def test_errors_carry_the_vendors_words_and_a_lost_host_is_escalated_once(scratch, phone):
    # The pause before a rate limit is tried again is as long as that before a reminder.
    settings = {**BRISK, "idle_reminder_seconds": 600, "obligation_seconds": 1}
    with a_world(scratch, phone, **settings) as world:
        laptop = world.add_host()
        impatient = {"env": {"CLAUDE_CODE_MAX_RETRIES": "0"}}
        (world.office.home / ".claude/settings.json").write_text(json.dumps(impatient))
        limited = start(world, Reply("You have used up your hour.", status=429))
        thinking = Gate()
        away = [start(world, thinking, done(), host="laptop") for _ in range(2)]

        reads(world, limited, "error", "You have used up your hour.")
        phone.hears(limited, "You have used up your hour.")
        assert "ratelimit.met" in [
            each["kind"] for each in world.read("events", limit=999)["items"]
        ]

        for todo in away:
            world.until_status(todo, "taken")
            reads(world, todo, "working")
        laptop.sshd.cut()
        for todo in away:
            reads(world, todo, "unknown")
        for todo in away:
            world.until(todo, "a look", lambda s: "escalated" in (s["obligation"]["parked"] or ""))
        [told] = until("the escalation", lambda: phone.about(away[0]) + phone.about(away[1]))
        assert "on laptop" in told
        assert f"Owed: #{away[0]}, #{away[1]}" in told

        laptop.sshd.mend()
        for todo in away:
            reads(world, todo, "working")
        assert inbox(world, away[0]) + inbox(world, away[1]) == []
        thinking.open()


def test_signed_out_workers_read_error_with_the_way_to_sign_in(scratch, phone):
    with a_world(scratch, phone, codex=True, **BRISK) as world:
        signed_out = {"env": {"ANTHROPIC_API_KEY": ""}}
        (world.office.home / ".claude/settings.json").write_text(json.dumps(signed_out))
        at_launch = start(world)
        at_work = start(world, codex.Reply("The session has ended.", status=401), vendor="codex")

        for todo, remedy in (
            (at_launch, "`claude auth login` on office"),
            (at_work, "codex login"),
        ):
            reads(world, todo, "error", remedy)
            phone.hears(todo, remedy)
        assert world.show(at_launch)["assignment"]["accepted_at"] is None
        assert world.read("queue")["rate_limits"] == []


def test_a_subscriber_carries_on_when_the_vendor_says_that_the_limit_ends(scratch, phone):
    def limited(chat):
        chat.limit_ends_at = int(time.time()) + 8
        return limit_until(chat.limit_ends_at)

    # Without the vendor's time, Coop would try again only after the reminder's pause.
    with a_world(scratch, phone, heartbeat_seconds=0.25, idle_reminder_seconds=600) as world:
        (world.office.home / ".claude/settings.json").write_text(json.dumps({"env": SUBSCRIBER}))
        todo = start(world, limited, done())
        world.until_done(todo)

        events = world.read("events", limit=999)["items"]
        [met] = [each["data"] for each in events if each["kind"] == "ratelimit.met"]
        worker = world.crew.worker_of(todo)
        assert datetime.fromisoformat(met["retry_at"]).timestamp() >= worker.limit_ends_at
        assert worker.text.count("A rate limit stopped your turn") == 1


def test_a_cleared_chat_is_followed_and_an_exited_one_is_woken_once(scratch, phone):
    settings = {"heartbeat_seconds": 0.25, "obligation_seconds": 1}
    with a_world(scratch, phone, **settings) as world:
        todo = start(world, "Paused.")
        first = world.crew.worker_of(todo).native_id
        reads(world, todo, "idle")
        with attach(world.office.env, first) as terminal:
            terminal.say("/clear")
            shown = world.until(todo, "a new id", lambda s: s["session"]["native_id"] != first)
        second = world.crew.chat("claude", shown["session"]["native_id"])

        world.office.sh(f"claude stop {first[:8]}")
        second.hears("Your chat had stopped")
        second.rests()
        reads(world, todo, "idle")
        world.office.sh(f"claude stop {first[:8]}")

        reads(world, todo, "stopped")
        assert world.show(todo)["obligation"]
        assert world.events(todo).count("obligation.woken") == 1
        assert world.office.claude_chats() == [first[:8]]
        world.do("close", id=todo, reason="I did it myself.")
        assert inbox(world, todo) == []


def test_a_chat_that_dawdles_before_acceptance_is_reminded(scratch, phone):
    with a_world(scratch, phone, **BRISK) as world:
        world.crew.opening("Later.", enroll, "Later still.", accept, work)
        todo = world.add()
        world.run(todo)
        world.until_done(todo)
        reminders = [kind for kind in world.events(todo) if kind.endswith(".reminded")]
        assert reminders == ["assignment.reminded", "dispatch.reminded"]
        phone.hears(todo, "Done.")
        assert re.match(r"#1 Fix the tab strip \(office\)$", phone.messages[-1]["title"])
