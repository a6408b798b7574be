"""A todo goes to a real Claude Code worker on office and comes back resolved."""

import json
import shlex
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.api import pippa
from tests.support.processes import until
from tests.support.server import RUN_COOP
from tests.support.workers import Gate, accept, decline, done, enroll, sh, verb, work
from tests.support.world import World

pytestmark = pytest.mark.live

ODD_TITLE = '탭 "줄" 고치기 🐔 $(touch pwned) `id` it\'s; a|b'
ODD_BODY = "첫째 줄\n\n\tsecond 'line' \"quoted\" \\n $HOME && rm -rf x > y 👩‍👩‍👧\n--flag"


@pytest.fixture
def world(scratch):
    with World(scratch) as world:
        yield world


def test_by_the_command_line_from_an_empty_ledger(scratch):
    with World(scratch, project=False) as world:
        coop = world.server.coop
        added = coop("project", "add", "shop", "shop", "--permission-mode", "commit")
        assert added.returncode == 0, added.stderr
        assert coop("add", ODD_TITLE, "--body", "-", stdin=ODD_BODY).stdout.startswith("Added #1")

        ran = coop("run", "1", "--project", "shop", "--wait")

        assert ran.returncode == 0, ran.stdout + ran.stderr
        steps = [
            "No worker has accepted",
            "has its invitation",
            "has accepted",
            "report from",
            "resolved",
        ]
        assert sorted(steps, key=ran.stdout.rindex) == steps
        shown = json.loads(coop("show", "#1", "--json").stdout)
        assert (shown["todo"]["status"], shown["todo"]["outcome"]) == ("done", "completed")
        assert (shown["assignment"]["effort"], shown["obligation"]) == ("high", None)
        assert world.office.sh("git log -1 --format=%s; git status -s") == "Add todo-1.txt"
        [chat] = world.crew.chats.values()
        assert chat.efforts == {"high"}
        assert "EnterWorktree" not in chat.tools
        assert ODD_TITLE not in chat.heard[0]
        assert ODD_TITLE in chat.heard[1]
        assert ODD_BODY not in chat.heard[1]
        assert ODD_BODY in chat.heard[2]
        assert coop("doctor").returncode == 0


def test_sixteen_runs_at_once_make_one_chat_and_answers_outlive_a_restart(world):
    control = world.server.control
    todo = control("add", {"title": "Fix it"}).json()["todo"]["id"]
    request, asking = {"id": todo, "project": "shop"}, pippa()
    assert control("show", {"id": todo}, asking).json()["todo"]["status"] == "open"
    world.crew.script(todo, gate := Gate(), done())

    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(lambda n: control("run", request, pippa(n)), range(1, 17)))

    assert sorted(answer.status_code for answer in answers) == [200] + [409] * 15
    [(message, first)] = [(n, a.json()) for n, a in enumerate(answers, 1) if a.status_code == 200]
    assert first["assignment"]["state"] == "prepared"
    gate.open()
    world.until_done(todo)
    assert control("show", {"id": todo}, asking).json()["todo"]["status"] == "done"
    world.server.restart()
    again = control("run", request, pippa(message)).json()
    assert (again["assignment"], again["key"]) == (first["assignment"], first["key"])
    assert (again["replayed"], again["present"]["state"]) == (True, "resolved")
    assert len(world.office.claude_chats()) == 1


def test_no_other_tool_before_acceptance_and_no_starting_of_work_after(world):
    todo, other = world.add(), world.add("Another")
    coop = shlex.join([sys.executable, "-c", RUN_COOP, "run", str(other), "--project", "shop"])
    (script := world.office.checkout / "start.sh").write_text(f"{coop}\nenv -u COOP_WORKER {coop}")
    settings = {"permissions": {"allow": [f"Bash(sh {script})"]}}
    (world.office.home / ".claude/settings.json").write_text(json.dumps(settings))
    world.crew.opening(sh("git log"), enroll, sh(f"sh {script}"), enroll, accept, work)
    world.crew.script(todo, sh("git log"), verb("take", id=other), sh(f"sh {script}"), done())

    world.run(todo)
    world.until_done(todo)

    heard = world.crew.worker_of(todo).heard
    assert "Open the shop" not in heard[1]
    assert "hook" in heard[1]
    assert "hook" in heard[3]
    assert "Open the shop" in heard[6]
    assert "cannot take todos" in heard[7]
    assert heard[8].count("is a worker that Coop launched") == 2
    assert world.show(other)["assignment"] is None


def test_a_chat_that_was_not_invited_cannot_use_the_marker_or_the_token(world):
    first, second = world.add(), world.add("Another")
    world.crew.opening(enroll, gate := Gate(), accept, work)
    world.run(first)
    gate.reached()
    [invited] = world.crew.chats.values()
    marker, token = invited.latest(r"enroll (\w+)"), invited.latest(r"todo accept (\w+)")
    world.crew.script(second, verb("enroll", marker=marker), verb("accept", token=token), done())

    world.run(second)
    world.until_done(second)

    refusals = world.crew.worker_of(second).heard[3:5]
    assert "was not invited" in refusals[0]
    assert "no invitation with that token" in refusals[1]
    assert world.show(first)["todo"]["status"] == "open"
    gate.open()
    assert world.until_done(first)["session"]["native_id"] == invited.native_id


def test_closing_or_cancelling_in_mid_launch_leaves_no_taken_todo_and_no_live_chat(world):
    for state, command in [
        ("prepared", "cancel"),
        ("awaiting_session", "close"),
        ("awaiting_session", "cancel"),
        ("dispatched", "close"),
    ]:
        todo = world.add()
        world.crew.next_opening = lambda chat: (enroll, Gate(), accept, work)
        assignment = world.run(todo)
        world.until_event(todo, f"assignment.{state}")
        subject = {"id": todo} if command == "close" else {"assignment_id": assignment["id"]}
        world.do(command, **subject, reason="Not now")

        shown = world.show(todo)
        assert shown["todo"]["status"] == ("done" if command == "close" else "open")
        assert (shown["assignment"]["state"], shown["obligation"]) == ("cancelled", None)
        if "assignment.awaiting_session" in world.events(todo):
            world.until_event(todo, "session.stopped")
        until("no chat to be left", lambda: not world.office.live_claude_chats())


def test_a_worker_can_decline_note_and_release(world):
    todo = world.add()
    world.crew.opening(enroll, decline("I do not know this code."))
    world.run(todo)
    declined = world.until_assignment(todo, "declined")
    assert "I do not know this code." in declined["assignment"]["reason"]

    note = verb("note", text="Halfway: it's `odd`\n$(so) far")
    world.crew.script(todo, note, note, verb("release", reason="It needs a designer."))
    ran = world.server.coop("run", todo, "--project", "shop", "--wait", "--json")

    assert (ran.returncode, json.loads(ran.stdout)["assignment"]["state"]) == (1, "declined")
    shown = world.show(todo)
    assert (shown["todo"]["status"], shown["obligation"]) == ("open", None)
    said = [entry["body"] for entry in shown["thread"][1:]]
    assert said == ["Halfway: it's `odd`\n$(so) far", "It needs a designer."]


def test_a_launch_that_cannot_work_fails_with_the_remedy(world):
    todo, office = world.add(), world.office

    def reason(**request):
        world.run(todo, **request)
        shown = world.until_assignment(todo, "failed")
        assert (shown["todo"]["status"], shown["assignment"]["effort"]) == ("open", None)
        return shown["assignment"]["reason"]

    (untrusted := world.folder / "untrusted").mkdir()
    world.do("project.add", name="other", path=str(untrusted))
    assert f"cd {untrusted} && claude" in reason(project="other")
    untrusted.rmdir()
    assert "Clone the repository there" in reason(project="other")
    assert "install" in reason(vendor="codex").lower()
    (office.home / "bin/claude").unlink()
    assert "install" in reason().lower()
    assert not world.crew.chats


def test_a_chat_that_never_accepts_expires_and_is_stopped(scratch):
    with World(scratch, settings={"launch_expiry_seconds": 8}) as world:
        todo = world.add()
        world.crew.opening(enroll, "I would rather not decide.")
        world.run(todo)

        shown = world.until_assignment(todo, "expired")

        assert shown["todo"]["status"] == "open"
        assert "Run the todo again" in shown["assignment"]["reason"]
        world.until_event(todo, "session.stopped")
        until("no chat to be left", lambda: not world.office.live_claude_chats())


@pytest.mark.parametrize("vendor", ["claude", "codex"])
def test_a_long_body_reaches_the_worker_whole(scratch, vendor):
    lines = [f'{n:05} 닭장 문을 고쳐 주세요, please "now" 🐔' for n in range(2500)]
    with World(scratch, codex=vendor == "codex") as world:
        todo = world.add(body="\n".join(lines))
        world.crew.script(todo, done())
        world.run(todo, vendor=vendor)
        world.until_done(todo)
        heard = set(world.crew.worker_of(todo).text.splitlines())
        assert [line for line in lines if line not in heard] == []
