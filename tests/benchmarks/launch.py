"""From `run` to acceptance, beside a bare `claude --bg` that makes the same two tool calls.

Both end when the model is handed the second call's result. The bare chat's `todo` only echoes.
"""

import argparse
import json
import shlex
import statistics
import subprocess
import threading
import time

from tests.support.links import script
from tests.support.processes import scratch_folder, until
from tests.support.workers import accept, done, enroll, sh
from tests.support.world import World

# Claude Code starts a spare process after each launch, which would slow the next one.
SETTLE_SECONDS = 2


class Finish:
    def __init__(self):
        self._reached = threading.Event()

    def __call__(self, chat):
        self.at, self.chat = time.perf_counter(), chat
        self._reached.set()

    def since(self, began):
        assert self._reached.wait(60), "the chat never got that far"
        return self.at - began


def through_coop(world, machine, finish):
    todo = world.add()
    world.crew.opening(enroll, accept, finish, done())
    began = time.perf_counter()
    world.server.control("run", {"id": todo, "project": "shop", "host": machine.name})
    return finish.since(began)


def bare(world, machine, finish):
    echo = machine.home / "echo-todo"
    script(echo, 'echo "$@"')
    settings = {"worktree": {"bgIsolation": "none"}, "permissions": {"allow": [f"Bash({echo} *)"]}}
    command = ["claude", "--bg", "--settings", json.dumps(settings), "--effort", "high"]
    if machine.sshd:
        remote = f". ./.profile; cd {machine.checkout}; {shlex.join(command)}"
        command = [*ssh_to(machine), remote]
    world.crew.opening(sh(f"{echo} enroll x"), sh(f"{echo} accept x"), finish)
    began = time.perf_counter()
    prompt = b"Enroll to see the invitation"
    subprocess.run(
        command, input=prompt, env=machine.env, cwd=machine.checkout, capture_output=True
    )
    return finish.since(began)


def ssh_to(machine):
    """One connection is kept open, as Coop's is, so that neither side pays for the handshake."""
    kept = ["-o", "ControlMaster=auto", "-o", "ControlPersist=600", "-S", f"{machine.home}/ssh"]
    return ["ssh", "-F", str(machine.sshd.ssh_config), *kept, machine.name]


def compare(world, machine, rounds):
    timings = {through_coop: [], bare: []}
    for _ in range(rounds + 1):
        for launch, seconds in timings.items():
            seconds.append(launch(world, machine, finish := Finish()))
            finish.chat.rests()
            machine.sh(f"claude stop {finish.chat.native_id[:8]}")
            until("the chat to end", lambda: not machine.live_claude_chats())
            time.sleep(SETTLE_SECONDS)
    coop, alone = (statistics.median(seconds[1:]) for seconds in timings.values())
    print(f"{machine.name:8}{coop * 1000:>9.0f} ms{alone * 1000:>9.0f} ms{coop / alone:>8.2f}")


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    rounds = parser.parse_args(argv).rounds
    with scratch_folder() as folder, World(folder) as world:
        print(f"Run to accepted, median of {rounds}\n{'':8}{'Coop':>12}{'bare':>12}   ratio")
        compare(world, world.office, rounds)
        compare(world, world.add_host("ssh"), rounds)


if __name__ == "__main__":
    main()
