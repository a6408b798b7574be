import os
import signal
import sys

import psutil
import pytest

from coopsite.serve.supervisor import LONGEST_PAUSE_SECONDS, STEADY_SECONDS, Part
from tests.support.processes import processes_under, until
from tests.support.server import RUN_COOP, Server


def have_ended(processes):
    def has_ended(process):
        try:
            return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(has_ended, processes))


def test_the_pause_doubles_up_to_a_limit_and_a_steady_run_resets_it():
    part = Part("web", "unused")
    pauses = []
    for _ in range(12):
        part.rest(part.starts_at + 1)
        pauses.append(part.pause)
    assert pauses[:4] == [0.1, 0.2, 0.4, 0.8]
    assert pauses[-1] == LONGEST_PAUSE_SECONDS
    part.rest(part.starts_at + STEADY_SECONDS + 1)
    assert part.pause == 0.1


@pytest.mark.live
def test_each_part_comes_back_after_a_kill_and_leaves_nothing_behind(scratch):
    with Server(scratch) as server:
        for part in ("web", "cluster", "heartbeat"):
            family = psutil.Process(server.pid(part)).children(recursive=True)
            server.kill(part)
            server.until_healthy()
            until(f"the children of {part} to end", lambda f=family: have_ended(f))
    until("every process to end", lambda: not processes_under(scratch))


@pytest.mark.live
def test_ctrl_c_and_sigterm_stop_everything_quietly(scratch):
    server = Server(scratch)
    for number in (signal.SIGINT, signal.SIGTERM):
        server.start()
        os.killpg(server.process.pid, number)
        assert server.process.wait(60) == 0
        until("every process to end", lambda: not processes_under(scratch))
        assert not (server.coop_home / "server.json").exists()
    assert "Traceback" not in server.log()
    assert "ERROR" not in server.log()


@pytest.mark.live
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_killed_server_leaves_no_orphan_and_starts_again_at_once(scratch, method):
    choose = f"import multiprocessing; multiprocessing.set_start_method({method!r})\n"
    with Server(scratch, program=[sys.executable, "-c", choose + RUN_COOP]) as server:
        url, before = server.url, server.processes()
        server.kill()
        server.start()
        assert server.url == url
        until("the old parts to end", lambda: have_ended(before))
        server.django(f"""
            from django_q.tasks import async_task
            from fleet.nudges import nudge
            async_task("os.mkdir", {str(scratch / "ran")!r})
            nudge("tasks")
        """)
        until("a task to run", (scratch / "ran").exists)
    assert "Traceback" not in server.log()
    until("every process to end", lambda: not processes_under(scratch))
