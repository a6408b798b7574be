"""Coop beside its peers, which hold the same todos and are asked the same things."""

import time
from contextlib import ExitStack

from tools.benchmarks.callers import Command, Facade
from tools.benchmarks.ledgers import todos_of
from tools.benchmarks.peers import Paperclip, Taskwarrior, Unavailable, VibeKanban
from tools.benchmarks.timing import race, table, verdict

SIZES = (1_000, 10_000)
ACTIONS = ("add", "list", "show", "search")
ROUNDS = 41
SETTLE_SECONDS, IDLE_SECONDS = 15, 30


def main(ledgers, sealed):
    with ExitStack() as running:
        peers = dict(_started(running, ledgers.folder, sealed))
        for held, size in zip((0, *SIZES), SIZES, strict=False):
            with ledgers.serving(size) as server:
                for peer in peers.values():
                    peer.hold(todos_of(server)[held:size])
                doors = {"facade": Facade(server), "coop": Command(server)}
                times = _race(doors | peers, ledgers.questions, size)
                _judge(times, size)
                _bursts(doors["facade"], peers.get("Paperclip"), ledgers.questions, size)
                if size == SIZES[-1]:
                    _idle(server, peers)


def _started(running, folder, sealed):
    for kind in (Paperclip, VibeKanban, Taskwarrior):
        try:
            if not sealed:
                raise Unavailable("some peers report their use, and it cannot be sealed here")
            yield kind.__name__, running.enter_context(kind(folder))
        except Unavailable as reason:
            print(f"{kind.__name__} is left out: {reason}")


def _race(contenders, questions, size):
    """For each contender, its time for each action that it has."""
    times = {name: {} for name in contenders}
    for action in ACTIONS:
        calls = {name: getattr(each, action, None) for name, each in contenders.items()}
        turns = {name: lambda n, c=call: c(questions[n]) for name, call in calls.items() if call}
        for name, median in race(turns, ROUNDS).items():
            times[name][action] = median
    rows = [(name, *(each.get(action, "") for action in ACTIONS)) for name, each in times.items()]
    table(f"{size:,} todos, median ms", ACTIONS, rows)
    return times


def _bursts(facade, paperclip, questions, size):
    """Each contender alone, so that no other's work comes between its calls."""
    contenders = {"facade": facade, **({"Paperclip": paperclip} if paperclip else {})}
    rows = [
        (name, *(_alone(getattr(each, action), questions[-50:]) for action in ACTIONS))
        for name, each in contenders.items()
    ]
    table(f"{size:,} todos, back to back", ACTIONS, rows)


def _alone(call, questions):
    return race({call: lambda number: call(questions[number])}, ROUNDS)[call]


def _judge(times, size):
    def lead(door, peer, actions):
        return sum(times[peer][a] for a in actions) / sum(times[door][a] for a in actions)

    targets = [("facade", "Paperclip", 5)]
    if size == SIZES[-1]:
        targets += [("facade", "VibeKanban", 2), ("coop", "Taskwarrior", 1.5)]
    for door, peer, together in targets:
        if actions := times.get(peer):
            what = f"{door} against {peer}"
            verdict(f"{what}, together", lead(door, peer, actions), least=together, unit="×")


def _idle(server, peers):
    """After the work above. Memory is PSS, which counts a shared page once."""
    servers = {"Coop": server} | {n: peer for n, peer in peers.items() if hasattr(peer, "process")}
    time.sleep(SETTLE_SECONDS)
    before = {name: _cpu_seconds(each) for name, each in servers.items()}
    time.sleep(IDLE_SECONDS)
    cpu = {n: 100 * (_cpu_seconds(each) - before[n]) / IDLE_SECONDS for n, each in servers.items()}
    memory = {name: _megabytes(each) for name, each in servers.items()}
    rows = [(n, len(each.processes()), memory[n], f"{cpu[n]:.2f}") for n, each in servers.items()]
    table("Idle", ("processes", "MB", "% of a core"), rows)
    verdict("Coop's CPU", cpu["Coop"], most=1, unit="%")
    if "Paperclip" in memory:
        verdict(
            "Coop's memory against Paperclip's", memory["Coop"] / memory["Paperclip"], most=1 / 3
        )


def _cpu_seconds(server):
    return sum(sum(process.cpu_times()[:4]) for process in server.processes())


def _megabytes(server):
    uses = (process.memory_full_info() for process in server.processes())
    return sum(getattr(use, "pss", use.uss) for use in uses) / 2**20  # macOS has no PSS
