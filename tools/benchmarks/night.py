"""A night: a chain of 6 and 24 other todos, on four checkouts over two hosts, with both vendors.

The workers are the vendors' programs in their sandboxes. Their scripted model sleeps where a real
one would think, so the night's length is compared with the same order of work without any gaps.
"""

import argparse
import heapq
import os
import random
import statistics
import time
from collections import defaultdict
from datetime import datetime
from itertools import pairwise

from fleet.queue.rules import Facts, Place, Request, Seat, Worker, decide
from tests.support.processes import scratch_folder
from tests.support.spread import CHECKOUTS, Night
from tests.support.world import World
from tools.benchmarks import launch
from tools.benchmarks.timing import race, table, verdict

VENDORS = ("claude", "codex")
STEPS = ("publish", "decide", "check, pull", "to the model", "accept")


def decision():
    """2,000 entries of 10 projects, each with two checkouts on each of 20 hosts."""
    seats = [
        tuple(
            Seat(Place(f"host-{host}", f"project-{project}", f"/{project}-{n}", True), VENDORS)
            for host in range(20)
            for n in range(2)
        )
        for project in range(10)
    ]
    requests = [
        Request(n, seats[n % 10], blockers={n - 1: "coming"} if n % 5 == 4 else {})
        for n in range(2000)
    ]
    full = [Worker(-n, choice.place) for n, choice in decide(Facts(requests)).start.items()]
    cases = {"on an idle fleet": Facts(requests), "on a full one": Facts(requests, full)}
    timed = race({name: lambda _, f=facts: decide(f) for name, facts in cases.items()}, 11)
    for name, milliseconds in timed.items():
        verdict(f"deciding on 2,000 entries {name}", milliseconds, most=50, unit=" ms")


def ideal(night):
    """Each free checkout takes, at once, the first todo in the queue that is ready."""
    left, ends, free = list(night.todos), {}, [0.0] * CHECKOUTS
    while left:
        now = heapq.heappop(free)
        ready_at = {n: ends.get(n - 1, float("inf")) if n in night.chain[1:] else 0 for n in left}
        todo = min(left, key=lambda n: max(ready_at[n], now))
        own = night.times[todo]["reported"] - night.times[todo]["began"]
        ends[todo] = max(ready_at[todo], now) + own
        heapq.heappush(free, ends[todo])
        left.remove(todo)
    return max(ends.values())


def events_of(night):
    """When each todo last had each kind of event."""
    return {
        todo: {
            event["kind"]: datetime.fromisoformat(event["at"]).timestamp()
            for event in night.world.read("events", todo=todo, limit=1000)["items"]
        }
        for todo in night.todos
    }


def gaps(night, events, assignments):
    """By vendor: the steps from one worker's report to the next one's start in that checkout."""
    by_checkout, found = defaultdict(list), defaultdict(list)
    for todo in sorted(night.todos, key=lambda todo: night.times[todo]["began"]):
        by_checkout[assignments[todo]["host"], assignments[todo]["folder"]].append(todo)
    for before, after in (pair for todos in by_checkout.values() for pair in pairwise(todos)):
        moments = [
            night.times[before]["reported"],
            events[before]["todo.closed"],
            events[after]["assignment.prepared"],
            events[after]["assignment.awaiting_session"],
            night.times[after]["asked"],
            night.times[after]["began"],
        ]
        kind = (assignments[after]["vendor"], after in night.chain)
        found[kind].append([1000 * (end - start) for start, end in pairwise(moments)])
    return found


def bare_launch(world, vendor):
    laps = [launch.time_one(world, world.office, vendor, launch.BARE[vendor][0]) for _ in range(4)]
    return statistics.median(each[-1] for each in laps[1:])


def run(world, seconds):
    bare = {vendor: bare_launch(world, vendor) for vendor in VENDORS}
    night, chance = Night(world, chain=6, others=24), random.Random(0)
    world.do("queue.pause")
    for todo in night.todos:
        pause = seconds * chance.uniform(0.5, 1.5)
        night.script(todo, lambda _, pause=pause: time.sleep(pause))
        world.do("queue.add", ids=[todo], vendor=VENDORS[todo % 2])
    began = time.time()
    world.do("queue.resume")
    night.until_drained(600 + 20 * seconds)
    assignments, events = night.assert_true(), events_of(night)
    took = max(each["todo.closed"] for each in events.values()) - began
    print(f"\n  It took {took:.0f} s, and the ideal is {ideal(night):.0f} s.")
    print(f"  Every commit is on origin once. The load average is {os.getloadavg()[1]:.1f}.")
    verdict("against the ideal", took / ideal(night), most=1.15)
    found = dict(sorted(gaps(night, events, assignments).items()))
    rows = [
        (f"{vendor}{', follower' * follows}", *map(statistics.median, zip(*laps, strict=True)))
        for (vendor, follows), laps in found.items()
    ]
    table("From a report to the next, ms", STEPS, rows)
    for vendor in VENDORS:
        laps = found.get((vendor, False), []) + found.get((vendor, True), [])
        gap = statistics.median(sum(each[1:]) for each in laps)
        what = f"result to acceptance, against {vendor}'s bare {bare[vendor]:.0f} ms"
        verdict(what, gap / bare[vendor], most=1.3)


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=40, help="a worker's mean time")
    seconds = parser.parse_args(argv).seconds
    decision()
    with scratch_folder() as folder, World(folder, codex=True, unattended=True) as world:
        run(world, seconds)


if __name__ == "__main__":
    main()
