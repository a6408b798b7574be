import os
import signal

import pytest

from tests.support.homes import query
from tests.support.processes import until
from tests.support.server import SET_UP_DJANGO, Server

pytestmark = pytest.mark.live


def enqueue(server, code, times=1, **options):
    server.django(f"""
        from django_q.tasks import async_task
        from fleet.nudges import nudge
        for _ in range({times}):
            async_task("builtins.exec", {code!r}, **{options!r})
        nudge("tasks")
    """)


def rows(server, table):
    return len(query(server.ledger, f"SELECT id FROM django_q_{table}"))


def lines(path):
    return path.read_text().split() if path.exists() else []


def test_a_task_is_taken_up_again_at_once_when_its_worker_or_cluster_is_killed(scratch):
    runs, finish = scratch / "runs", scratch / "finish"
    task = f"""
import os, time
with open({str(runs)!r}, "a") as runs: print(os.getpid(), file=runs)
while not os.path.exists({str(finish)!r}): time.sleep(0.05)
"""
    with Server(scratch) as server:
        enqueue(server, task)
        os.kill(int(until("the first run", lambda: lines(runs))[0]), signal.SIGKILL)
        until("the second run", lambda: len(lines(runs)) == 2)
        server.kill("cluster")
        until("the third run", lambda: len(lines(runs)) == 3)
        finish.touch()
        until("the task's row to go", lambda: rows(server, "ormq") == 0)


def test_tasks_leave_no_row_however_they_end_and_a_failure_is_logged_masked(scratch):
    with Server(scratch, settings={"telegram_token": "123:very-secret"}) as server:
        cluster = server.pid("cluster")
        enqueue(server, f"raise ValueError('bot123:very-secret {server.token('operator')}')")
        enqueue(server, "import time; time.sleep(600)", times=4, timeout=1)
        enqueue(server, "pass", times=20)
        until("the queue to empty", lambda: rows(server, "ormq") == 0)
        until("the failure in the log", lambda: "ValueError: bot[secret] [secret]" in server.log())
        assert rows(server, "task") == 0
        assert "very-secret" not in server.log()
        assert server.pid("cluster") == cluster


def test_a_task_that_is_deaf_to_its_time_out_cannot_keep_a_worker(scratch):
    task = f"""
import os, signal, time
if not os.path.exists(mark := {str(scratch / "hung")!r}):
    os.mkdir(mark)
    signal.signal(signal.SIGALRM, signal.SIG_IGN)
    time.sleep(600)
"""
    with Server(scratch) as server:
        impatient = "from django_q.conf import Conf; Conf.RETRY = 1\n"
        server.program[-1] = SET_UP_DJANGO + impatient + server.program[-1]
        cluster = server.restart().pid("cluster")
        enqueue(server, task)
        until("a new cluster", lambda: server.pid("cluster") != cluster)
        until("the queue to empty", lambda: rows(server, "ormq") == 0)
        assert "in watched_worker" in server.log()
