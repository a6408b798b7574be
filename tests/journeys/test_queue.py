"""A night's work in one request, with real Claude Code and Codex workers on two hosts."""

import json
import threading
from collections import Counter

import pytest

from tests.support.codex import model as codex
from tests.support.processes import until
from tests.support.workers import Gate, commit, done, sh, verb
from tests.support.world import World

pytestmark = pytest.mark.live

# Each todo's vendor, host, and the todos that it comes after.
NIGHT = {
    1: ("claude", "office", []),
    2: ("codex", "laptop", []),
    3: ("codex", "office", []),
    4: ("claude", "laptop", [1]),
    5: ("claude", "office", [2]),
    6: ("codex", "laptop", [3]),
    7: ("claude", "office", [3]),
    8: ("claude", "laptop", [4, 5]),
    9: ("codex", "office", [6]),
    10: ("claude", "office", [3]),
    11: ("codex", "laptop", [7, 8]),
    12: ("claude", "office", [9, 10, 11]),
}
ONLY_READ = {7, 10}
ON_A_HOST, IN_THE_PROJECT = 2, 3


def publish(chat):
    """The other host may push first."""

    def again(chat):
        return [publish] if "rejected" in chat.heard[-1] else None

    return [sh("git pull --rebase"), sh("git push origin HEAD"), again]


def rate_limit(lifted):
    def step(chat):
        return None if lifted.is_set() else [codex.Reply("Slow down", status=429), step]

    return step


def test_twelve_todos_through_a_kill_a_rate_limit_and_a_question(scratch):
    with World(scratch, codex=True, settings={"idle_reminder_seconds": 3}) as world:
        machines = {"office": world.office, "laptop": world.add_host()}
        world.do("project.set", name="shop", sync=True)
        world.do("queue.limit", project="shop", workers=IN_THE_PROJECT)
        world.do("queue.limit", host="office", workers=ON_A_HOST)
        files_at_start = {}

        def look_around(chat):
            checkout = machines[NIGHT[chat.todo_id][1]].checkout
            files_at_start[chat.todo_id] = {path.name for path in checkout.iterdir()}

        lifted, at_work, in_its_place = threading.Event(), Gate(), Gate()
        troubles = {
            1: [verb("ask", question="Blue or green?"), "I have asked."],
            3: [in_its_place],
            6: [rate_limit(lifted)],
            8: [at_work],
        }
        world.do("queue.pause")
        for todo, (vendor, host, after) in NIGHT.items():
            assert world.add(f"Step {todo}", project="shop", after=after) == todo
            labour = [] if todo in ONLY_READ else [commit, publish]
            ending = done(f"The report of step {todo}.")
            world.crew.script(todo, look_around, *troubles.get(todo, []), *labour, ending)
            request = {"vendor": vendor, "host": host, "changes": todo not in ONLY_READ}
            world.do("queue.add", ids=[todo], **request)
        world.do("queue.resume")

        def waits_of(todo):
            return world.show(todo)["queue_entry"]["waits_for"] or {"cause": None}

        in_its_place.reached()
        assert waits_of(1)["cause"] == "answer"
        assert "gave up its place" in world.do("reply", id=1, body="Green.")["message"]
        assert "behind #3" in waits_of(1)["text"]
        world.until_done(2)
        assert "Green." not in world.crew.worker_of(1).text
        in_its_place.open()

        until("Codex's rate limit", lambda: world.read("queue")["rate_limits"], 120)
        assert [limit["vendor"] for limit in world.read("queue")["rate_limits"]] == ["codex"]
        world.until_done(5)
        world.until_event(6, "message.queued")
        lifted.set()

        at_work.reached()
        world.server.kill()
        at_work.open()
        world.server.start()

        until("the queue to drain", lambda: not world.read("queue")["items"], 240)
        [summary] = until("the summary", lambda: summaries(world))
        assert summary.startswith("The queue has drained: 12 completed.")
        assert len(world.crew.chats) == 12
        assert len(world.origin_log()) == 1 + len(NIGHT) - len(ONLY_READ)
        for todo, (vendor, _, after) in NIGHT.items():
            worker = world.crew.worker_of(todo)
            assert worker.vendor == vendor
            assert {f"todo-{n}.txt" for n in set(after) - ONLY_READ} <= files_at_start[todo]
            assert all(f"The report of step {n}." in worker.text for n in after)
        assert_in_order_and_within_limits(world.read("events", limit=1000))


def summaries(world):
    texts = [item["text"] for item in world.read("inbox")["items"]]
    return [text for text in texts if "drained" in text]


def assert_in_order_and_within_limits(events):
    assert not events["more"]
    running, finished, most = set(), set(), 0
    for event in events["items"]:
        todo = event["todo_id"]
        if event["kind"] in ("assignment.prepared", "dispatch.came_back"):
            assert set(NIGHT[todo][2]) <= finished
            running.add(todo)
        elif event["kind"] in ("todo.closed", "dispatch.stood_by"):
            running.remove(todo)
            finished |= {todo} if event["kind"] == "todo.closed" else set()
        hosts = Counter(NIGHT[each][1] for each in running)
        changing = Counter(NIGHT[each][1] for each in running - ONLY_READ)
        assert len(running) <= IN_THE_PROJECT
        assert hosts["office"] <= ON_A_HOST
        assert set(changing.values()) <= {1}
        most = max(most, len(running))
    assert (finished, most) == (set(NIGHT), IN_THE_PROJECT)


def test_by_the_command_line_a_follower_waits_for_commits_that_office_has_not_pulled(scratch):
    with World(scratch) as world:
        world.add_host()
        coop = world.server.coop
        coop("add", "Lay the table", "--project", "shop")
        added = coop("add", "Serve", "--project", "shop", "--after", "#1", "--run")
        assert "Queued #2. Waits for #1. Nobody has queued or run #1." in added.stdout
        assert "#1 after #2 after #1" in coop("edit", "1", "--after", "2").stderr
        ready = json.loads(coop("list", "--ready", "--json").stdout)["items"]
        assert [todo["id"] for todo in ready] == [1]

        ran = coop("run", "1", "--host", "laptop", "--when-ready", "--wait")

        assert ran.returncode == 0, ran.stdout + ran.stderr
        assert "has accepted" in ran.stdout
        until("the owner to be told", lambda: "pull` there" in coop("inbox").stdout)
        assert "Waits for the commits of #1" in coop("queue").stdout
        assert world.show(2)["assignment"] is None
        world.office.sh("git pull -q")
        assert coop("queue", "resume").returncode == 0
        world.until_done(2)
        assert "pull` there" not in coop("inbox").stdout
