"""What a heartbeat costs, and what quiet costs.

python -m tools.benchmarks.activity
"""

import json
import os
import statistics
import time

from tests.support.processes import scratch_folder, until
from tests.support.server import Server
from tests.support.workers import sh
from tests.support.world import World

HOSTS, CHATS_ON_A_HOST, BEATS = 20, 10, 30
QUIET_SECONDS = 30


def heartbeat_over_a_fleet():
    """In a process of its own, since it needs Django on a ledger that no server is running."""
    with scratch_folder() as folder:
        with Server(folder) as server:
            pass
        code = f"from tools.benchmarks.activity import _beats; _beats({str(folder)!r})"
        return json.loads(server.django(code))


def _beats(folder):
    from coopsite.heartbeat import Heartbeat
    from ledger.models import Notification, Session
    from tests.support.recorded_fleet import HeldTasks, RecordedFleet

    with RecordedFleet(folder) as fleet:
        chats = [fleet.add_chat(f"host{n}") for n in range(HOSTS) for _ in range(CHATS_ON_A_HOST)]
        for chat in chats[::4]:
            chat.claims("waiting")
        heartbeat, tasks = Heartbeat(fleet), HeldTasks()
        heartbeat._dispatcher = tasks

        def beat():
            began = time.perf_counter()
            heartbeat.beat()
            seconds = time.perf_counter() - began
            tasks.run()
            return seconds

        until("every reading", lambda: beat() and not Session.objects.filter(activity="unknown"))
        with fleet.hanging("host0"):
            seconds = []
            for chat in chats[-BEATS:]:
                chat.claims("waiting")
                time.sleep(0.25)
                seconds.append(beat())
        waiting = Session.objects.filter(activity="needs_input").count()
        assert waiting > len(chats[::4])
        assert not Notification.objects.filter(type="escalation").exists()
    print(json.dumps({"median_seconds": statistics.median(seconds), "worst_seconds": max(seconds)}))


def quiet():
    """All of Coop's processes, with nothing to watch and then with one chat at a prompt."""
    with scratch_folder() as folder, World(folder, settings={"wait_notice_seconds": 1}) as world:
        time.sleep(5)
        figures = {"nothing_to_watch": _cost_of_quiet(world.server)}
        world.crew.script(todo := world.add(), sh("curl --version > tools.txt"))
        world.run(todo)
        world.until_event(todo, "session.noticed")
        time.sleep(5)
        return figures | {"one_waiting_chat": _cost_of_quiet(world.server)}


def _cost_of_quiet(server):
    processes = [each for each in server.processes() if "python" in each.name()]

    def spent():
        log = os.stat(f"{server.ledger}-wal")
        return sum(sum(each.cpu_times()[:4]) for each in processes), log.st_mtime_ns

    cpu_before, written_before = spent()
    time.sleep(QUIET_SECONDS)
    cpu, written = spent()
    return {
        "percent_of_a_core": round(100 * (cpu - cpu_before) / QUIET_SECONDS, 2),
        "wrote": written != written_before,
    }


def main():
    for measure in (heartbeat_over_a_fleet, quiet):
        print(measure.__name__, json.dumps(measure()), flush=True)


if __name__ == "__main__":
    main()
