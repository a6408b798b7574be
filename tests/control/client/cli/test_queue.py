"""`coop queue` against a real server. The queue is paused, so no chat is launched."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.processes import until
from tests.support.server import Server

pytestmark = pytest.mark.live


def test_steering_the_queue(scratch):
    with Server(scratch) as server, ThreadPoolExecutor() as pool:
        coop = server.coop
        assert "Nothing new starts. Paused by" in coop("queue", "pause").stdout
        for arguments in (["One"], ["Two"], ["Three", "--after", "1, #2"]):
            coop("add", *arguments, "--project", ":none")
        assert "open, after #1 #2" in coop("list").stdout
        coop("edit", 3, "--not-after", 2)
        assert coop("run", 3, "--when-ready", "--mode", "manual").returncode == 2
        queued = json.loads(coop("run", 1, 3, "--when-ready", "--json").stdout)["items"]
        assert [each["entry"]["waits_for"]["text"] for each in queued] == [
            "The queue is paused.",
            "Waits for #1.",
        ]
        assert "After #1 One (open)\nIn the queue: Waits for #1." in coop("show", 3).stdout
        assert "It is paused." in coop("queue", "pause", "#3").stdout
        limits = coop("queue", "limit", "--host", "OFFICE", 0).stdout
        assert limits.splitlines()[1].split() == ["office", "0", "0"]
        assert coop("queue", "limit").stdout == limits

        waiting = pool.submit(coop, "run", 2, "--when-ready", "--wait")
        until("the third entry", lambda: len(server.get("/api/queue").json()["items"]) == 3)
        server.restart()
        assert coop("queue", "cancel").returncode == 2
        assert coop("queue", "cancel", "--all").stdout == "Took #1, #3, #2 out of the queue.\n"
        assert waiting.result().returncode == 1
        assert "#2: Cancelled by" in waiting.result().stdout


def test_several_todos_are_queued_in_order_and_add_takes_the_options_of_run(scratch):
    with Server(scratch) as server:

        def coop(words):
            return server.coop(*words.split())

        def waiting():
            return [(e["todo_id"], e["host"], e["effort"]) for e in read("queue")["items"]]

        def read(path):
            return server.get(f"/api/{path}").json()

        coop("queue pause")
        for _ in range(4):
            coop("add Tidy -p :none")
        assert coop("run 2 1 --effort low").returncode == 0
        assert "needs --run" in coop("add Tidy -p :none --host any").stderr
        added = json.loads(coop("add Tidy -p :none --run --host any --effort max --json").stdout)
        assert (added["todo"]["id"], added["entry"]["state"]) == (5, "waiting")
        assert coop("queue move 5 --before 1").stdout == "#5 goes before #1.\n"
        assert waiting() == [(2, "office", "low"), (5, "any", "max"), (1, "office", "low")]
        assert "claude on any host" in coop("queue").stdout

        assert coop("run 3 4 --now --when-ready").returncode == 2
        started = json.loads(coop("run 3 4 --now --json").stdout)["items"]
        assert [each["assignment"]["todo_id"] for each in started] == [3, 4]
        assert "#6 is added, and was not run." in coop("add Tidy -p :none --run --host moon").stderr
