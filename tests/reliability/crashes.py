"""The crash sweep: SIGKILL and cut links at every step from `run` to `done`, and at random times.

python -m tests.reliability.crashes --faults 500 --seed 1 [--unattended]
"""

import argparse
import contextlib
import itertools
import random
import re
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import psutil

from tests.support.homes import query
from tests.support.links import script
from tests.support.processes import processes_under, scratch_folder, until
from tests.support.workers import Gate, accept, commit, done, enroll, sh, verb
from tests.support.world import World

LANES = list(itertools.product(("claude", "codex"), ("office", "laptop")))
VICTIMS = ("supervisor", "web", "cluster", "task worker", "heartbeat", "helper", "link")
# A launch is over in a moment, so each todo meets a fault at only one of these.
LAUNCH_STEPS = ("assignment.prepared", "assignment.awaiting_session", "the chat starts")
# These follow each other unasked, so a todo meets a fault at one of each.
ASIDE_STEPS = ("shelf.clearing", "shelf.due", "shelf.kept")
RETURN_STEPS = ("shelf.returning", "shelf.ended")
PUSH_ARRIVES = "the push arrives"
LANDING_STEPS = (
    *(PUSH_ARRIVES, "landing.started", "landing.pushing"),
    *("landing.checking", "check.passed", "landing.published"),
)
A_REPLY = "A reply on your todo"
GATES = ("enroll", "accept", "note", "reply", "done")
# Longer than the slowest todo takes to be accepted through its faults.
EXPIRY_SECONDS = 45
ENDED = ("resolved", "declined", "failed", "expired", "cancelled")


@dataclass
class Trip:
    """One todo's way through the faults."""

    todo: int
    vendor: str
    host: str
    marker: str = ""
    reply: str = ""
    gates: dict = field(default_factory=lambda: {name: Gate() for name in GATES})

    def steps(self):
        note = verb("note", text=f"Note on {self.todo}")
        acts = (enroll, accept, note, self.commit_once_replied_to, report)
        return [step for pair in zip(self.gates.values(), acts, strict=True) for step in pair]

    def commit_once_replied_to(self, chat):
        replied_to = not self.reply or A_REPLY in chat.text
        return [commit] if replied_to else ["Waiting.", self.commit_once_replied_to]


def report(chat):
    return [done(unpushed="The sweep does not push."), again_if_told]


def again_if_told(chat):
    if "stays yours" in chat.heard[-1] or "record your result" in chat.heard[-1]:
        return report(chat)
    return ["I have reported.", again_if_told]


class Sweep:
    def __init__(self, world, seed):
        self.world, self.random = world, random.Random(seed)
        self.machines = {"office": world.office, "laptop": world.add_host()}
        self.trips, self.faults = [], Counter()
        self._turns = defaultdict(
            lambda: itertools.cycle(self.random.sample(VICTIMS, len(VICTIMS)))
        )
        world.crew.next_opening = self._opening_of

    def _opening_of(self, chat):
        def its_trip():
            return [trip for trip in self.trips if trip.marker and trip.marker in chat.text]

        return until("the chat's trip", its_trip)[0].steps()

    def run(self, faults, lanes=LANES, launch_steps=LAUNCH_STEPS, victim=None):
        plans = [(lane, step) for step in launch_steps for lane in lanes]
        for (vendor, host), launch_step in itertools.cycle(plans):
            if self.faults.total() >= faults:
                return
            self._travel(Trip(self.world.add(), vendor, host), launch_step, victim)

    def _travel(self, trip, launch_step, victim):
        world = self.world
        self.trips.append(trip)
        world.until_host(trip.host, reachable=True)
        started = self._chat_count(trip)
        self._start(trip)
        if launch_step == "the chat starts":
            self._soon(lambda: self._chat_count(trip) > started)
        else:
            world.until_event(trip.todo, launch_step)
            time.sleep(self.random.choice([0, self.random.uniform(0, 0.4)]))
        self._strike(trip, launch_step, victim)
        # A launch that was killed before it left made no chat, and is left to expire.
        if self._soon(trip.gates["enroll"].is_reached) and not victim:
            self._accompany(trip)
        for gate in trip.gates.values():
            gate.open()

    def _start(self, trip):
        assignment = self.world.run(trip.todo, vendor=trip.vendor, host=trip.host)
        marker = f"SELECT marker FROM ledger_assignment WHERE id = {assignment['id']}"
        [(trip.marker,)] = query(self.world.server.ledger, marker)

    def _accompany(self, trip):
        for gate, event in [
            ("enroll", "assignment.dispatched"),
            ("accept", "dispatch.accepted"),
            ("note", "entry.note"),
        ]:
            self._step(trip, trip.gates[gate].open, event)
        trip.reply = f"Reply to {trip.todo}."
        self._step(
            trip, lambda: self.world.do("reply", id=trip.todo, body=trip.reply), "message.sent"
        )
        self._step(trip, trip.gates["reply"].open, "message.delivered")
        self._step(trip, trip.gates["done"].open, "entry.report")
        self.world.until(trip.todo, "the end", lambda s: s["assignment"]["state"] in ENDED, 120)
        self.world.server.command("stop", id=trip.todo)  # or hundreds would fill the memory

    def _step(self, trip, act, event):
        """Strike as the step's event commits, or at a random time while it is under way."""
        act()
        if self.random.random() < 0.5:
            self.world.until_event(trip.todo, event)
            self._strike(trip, event)
        else:
            time.sleep(self.random.uniform(0, 0.25))
            self._strike(trip, f"on the way to {event}")
            self.world.until_event(trip.todo, event)

    def _chat_count(self, trip):
        if trip.vendor == "claude":
            return len(self.machines[trip.host].claude_chats())
        return len(self.world.crew.chats)

    def _soon(self, probe):
        deadline = time.monotonic() + 12
        while not (found := probe()) and time.monotonic() < deadline:
            time.sleep(0.002)
        return found

    def _strike(self, trip, step, victim=None):
        victim = victim or next(self._turns[step, trip.vendor, trip.host])
        if victim == "link" and trip.host == "office":
            victim = "helper"
        server, machine = self.world.server, self.machines[trip.host]
        if victim == "supervisor":
            server.kill()
            server.start()
        elif victim == "link":
            machine.sshd.cut()
            time.sleep(self.random.uniform(0.1, 1))
            machine.sshd.mend()
        elif victim == "helper":
            kill_all(helpers_of(machine))
        elif victim == "task worker":
            cluster = server.pid("cluster")
            kill_all([self.random.choice(psutil.Process(cluster).children())])
            until("a new cluster", lambda: server.pid("cluster") != cluster)
        else:
            server.kill(victim)
        server.until_healthy()
        self.faults[victim] += 1

    def complaints(self):
        """Once everything has had time to end."""
        found = []
        for trip in self.trips:
            shown = self.world.until(
                trip.todo,
                f"the assignment of #{trip.todo} to end",
                lambda shown: shown["assignment"]["state"] in ENDED,
                EXPIRY_SECONDS * 3,
            )
            found += [f"#{trip.todo}: {complaint}" for complaint in self._judge(trip, shown)]
        if (doctor := self.world.server.coop("doctor")).returncode:
            found.append(doctor.stdout)
        self.world.server.kill()
        if not self._soon(lambda: not self._own_processes()):
            found.append(f"orphans: {self._own_processes()}")
        self.world.server.start()
        return found

    def _judge(self, trip, shown):
        chats = [c for c in self.world.crew.chats.values() if c.heard and trip.marker in c.heard[0]]
        state, bodies = shown["assignment"]["state"], [entry["body"] for entry in shown["thread"]]
        if len(chats) > 1:
            yield f"{len(chats)} chats"
        if not chats:
            if state not in ("expired", "failed"):
                yield f"{state} without a chat"
            return
        if state != "resolved":
            yield f"its chat had started, but it is {state}: {shown['assignment']['reason']}"
        elif bodies.count(f"Note on {trip.todo}") != 1:
            yield f"the note is not in the thread once: {bodies}"
        if [entry["type"] for entry in shown["thread"]].count("report") > 1:
            yield "two reports"
        if trip.reply and (bodies.count(trip.reply) != 1 or trip.reply not in chats[0].text):
            yield "the reply was lost"
        if chats[0].text.count(A_REPLY) > 1:
            yield "the reply was delivered twice"

    def _own_processes(self):
        """Whatever runs Python under the scratch homes, but for Codex's MCP servers."""
        return [
            command
            for command in map(command_of, processes_under(self.world.folder))
            if re.match(r"\S*python", command) and not command.endswith("/.coop mcp")
        ]

    def summary(self):
        ends = Counter(self.world.show(trip.todo)["assignment"]["state"] for trip in self.trips)
        faults = f"{self.faults.total()} faults {dict(self.faults)}"
        return f"{faults}\n{len(self.trips)} todos {dict(ends)}"


class UnattendedTrip(Trip):
    """It asks with its work half done, and then finishes for Coop to publish."""

    def steps(self):
        n, gates = self.todo, self.gates
        half = f"echo {n} > half-{n}; git add -A; git commit -m 'Half {n}'; echo {n} > rest-{n}"
        rest = f"git add rest-{n} && git commit -m 'Rest {n}'"
        return [
            *(enroll, accept, verb("note", text=f"Note on {n}"), sh(half)),
            *(gates["note"], verb("ask", question="Which?"), "Waiting.", sh(rest)),
            *(gates["done"], self.report),
        ]

    def report(self, chat):
        return [done(), self.again_if_told]

    def again_if_told(self, chat):
        told = "stays yours" in chat.heard[-1] or "record your result" in chat.heard[-1]
        return self.report(chat) if told else ["I have reported.", self.again_if_told]


class UnattendedSweep(Sweep):
    """Strikes while work is set aside, brought back, rebased, checked and pushed."""

    def __init__(self, world, seed):
        super().__init__(world, seed)
        world.do("project.set", name="shop", sync=True)
        world.do("project.check", name="shop", command="sleep 0.2")
        self._pushes, self._hold = world.folder / "pushes", world.folder / "hold"
        self._pushes.touch()
        waits = f"cat >> {self._pushes}; while [ -e {self._hold} ]; do sleep 0.05; done"
        script(world.origin / "hooks/pre-receive", waits)
        world.office.sh(f"git clone -q {world.origin} {world.folder}/elsewhere")

    def run(self, faults, lanes=LANES, victim=None):
        plans = [(lane, step) for step in LANDING_STEPS for lane in lanes]
        cycles = map(itertools.cycle, (plans, ASIDE_STEPS, RETURN_STEPS))
        for ((vendor, host), landing_step), *shelf_steps in zip(*cycles, strict=True):
            if self.faults.total() >= faults:
                return
            trip = UnattendedTrip(self.world.add(), vendor, host)
            self._go_through(trip, *shelf_steps, landing_step, victim)

    def _go_through(self, trip, aside_step, return_step, landing_step, victim):
        world, gates = self.world, trip.gates
        self.trips.append(trip)
        world.until_host(trip.host, reachable=True)
        self._start(trip)
        gates["note"].reached()
        gates["note"].open()
        self._strike_at(trip, aside_step, victim)
        world.until_event(trip.todo, "shelf.kept")
        trip.reply = f"Reply to {trip.todo}."
        world.do("reply", id=trip.todo, body=trip.reply)
        self._strike_at(trip, return_step, victim)
        gates["done"].reached()
        elsewhere = f"git pull -q; git commit -q --allow-empty -m 'Beside {trip.todo}'; git push -q"
        world.office.sh(elsewhere, cwd=world.folder / "elsewhere")
        if landing_step == PUSH_ARRIVES:
            self._hold.touch()
        gates["done"].open()
        self._strike_at(trip, landing_step, victim)
        self._hold.unlink(missing_ok=True)
        world.until(trip.todo, "the end", lambda s: s["assignment"]["state"] in ENDED, 120)
        world.server.command("stop", id=trip.todo)

    def _strike_at(self, trip, step, victim):
        if step == PUSH_ARRIVES:
            until(step, lambda: self._push_count() == 2 * len(self.trips), 60)
        else:
            self.world.until_event(trip.todo, step)
            time.sleep(self.random.choice([0, self.random.uniform(0, 0.3)]))
        self._strike(trip, step, victim)

    def _push_count(self):
        return self._pushes.read_text().count("\n")

    def _judge(self, trip, shown):
        yield from super()._judge(trip, shown)
        n, log = trip.todo, self.world.origin_log()
        if (its := [s for s in log if s.endswith(f" {n}")]) != [
            f"{word} {n}" for word in ("Rest", "Half", "Beside")
        ]:
            yield f"the remote has {its}"
        if left := self.machines[trip.host].sh("git branch --list 'coop/*'; git stash list"):
            yield f"left in the checkout: {left}"
        if trip is self.trips[-1] and self._push_count() != 2 * len(self.trips):
            yield f"{self._push_count()} pushes, where each todo and the commit beside it need one"


def command_of(process):
    with contextlib.suppress(psutil.Error):
        return " ".join(process.cmdline())
    return ""


def helpers_of(machine):
    return [p for p in processes_under(machine.home) if command_of(p).endswith(" coop-helper")]


def kill_all(processes):
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.kill()


def crash_world(folder, **server):
    return World(folder, codex=True, settings={"launch_expiry_seconds": EXPIRY_SECONDS}, **server)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--unattended", action="store_true")
    given = parser.parse_args()
    with scratch_folder() as folder, crash_world(folder, unattended=given.unattended) as world:
        sweep = (UnattendedSweep if given.unattended else Sweep)(world, given.seed)
        sweep.run(given.faults)
        complaints = sweep.complaints()
        print(sweep.summary(), *complaints or ["No complaint."], sep="\n")
        assert not complaints


if __name__ == "__main__":
    main()
