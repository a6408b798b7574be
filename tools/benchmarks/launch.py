"""From `run` to acceptance, beside a bare launch that makes the same two tool calls.

Both end when the model is handed the second call's result. A bare chat has no hook, and its
tools only echo. It is started on the host itself, so it pays nothing for ssh or a pull.
"""

import argparse
import json
import queue
import re
import statistics
import subprocess
import time
from itertools import pairwise

from websockets.sync.client import unix_connect

from fleet.vendors.codex.server import HELLO
from tests.support.links import script
from tests.support.processes import scratch_folder, until
from tests.support.workers import accept, done, enroll, sh, verb
from tests.support.world import World
from tools.benchmarks.timing import race, table, verdict

PROMPT = "Enroll to see the invitation"
# After a launch, Claude Code starts a spare process and Coop gathers evidence. Neither may slow the
# next one.
SETTLE_SECONDS = 1.5
ECHO_SERVER = r"""
answer() { id=${line#*'"id":'}; echo '{"jsonrpc": "2.0", "id":' "${id%%,*}," "$@" '}'; }
tool='"inputSchema": {"type": "object"}, "name":'
while read -r line; do
  case $line in
    *'"initialize"'*) answer '"result": {"protocolVersion": "2025-06-18",' \
      '"capabilities": {"tools": {}}, "serverInfo": {"name": "echo", "version": "1"}}' ;;
    *'"tools/list"'*) answer '"result": {"tools": [{' $tool '"enroll"}, {' $tool '"accept"}]}' ;;
    *'"tools/call"'*) answer '"result": {"content": [{"type": "text", "text": "echo"}]}' ;;
    *'"id":'*) answer '"error": {"code": -32601, "message": "No such method."}' ;;
  esac
done"""


class Stopwatch:
    """As a step of a chat, it notes when the model was asked."""

    def __init__(self):
        self._asked = queue.SimpleQueue()

    def __call__(self, chat):
        self.chat = chat
        self._asked.put(time.perf_counter())

    def start(self, crew, first_call, second_call, *rest):
        crew.opening(self, first_call, self, second_call, self, *rest)
        self._began = time.perf_counter()

    def laps(self):
        """Milliseconds until the first request, for each call, and in all."""
        times = [self._began, *(self._asked.get(timeout=60) for _ in range(3))]
        spans = [*pairwise(times), (times[0], times[-1])]
        return [1000 * (end - start) for start, end in spans]


def through_coop(world, machine, watch, vendor):
    request = {"id": world.add(), "project": "shop", "host": machine.name, "vendor": vendor}
    watch.start(world.crew, enroll, accept, done())
    world.server.control("run", request)


def claude_bg(world, machine, watch, _):
    echo = script(machine.home / "echo-todo", 'echo "$@"')
    settings = {"worktree": {"bgIsolation": "none"}, "permissions": {"allow": [f"Bash({echo} *)"]}}
    watch.start(world.crew, sh(f"{echo} enroll x"), sh(f"{echo} accept x"))
    # In the same mode as Coop's chat, since each call is slower in the program's default one.
    flags = ["--permission-mode", "acceptEdits", "--effort", "high"]
    _run(machine, "claude", "--bg", "--settings", json.dumps(settings), *flags)


def codex_exec(world, machine, watch, _):
    flags = [f"-c{key}={json.dumps(value)}" for key, value in _echoing(machine).items()]
    watch.start(world.crew, verb("enroll"), verb("accept"))
    _run(machine, "codex", "exec", *flags, "-")


def codex_daemon(world, machine, watch, _):
    """The least that starts a thread: three requests on the socket of the running daemon."""
    thread = {"cwd": str(machine.checkout), "config": _echoing(machine)}
    watch.start(world.crew, verb("enroll"), verb("accept"))
    path = machine.home / ".codex/app-server-control/app-server-control.sock"
    with unix_connect(str(path.resolve())) as daemon:
        _ask(daemon, "initialize", **HELLO)
        thread_id = _ask(daemon, "thread/start", **thread)["thread"]["id"]
        _ask(daemon, "turn/start", threadId=thread_id, input=[{"type": "text", "text": PROMPT}])


def _echoing(machine):
    return {
        "mcp_servers.coop.command": str(script(machine.home / "echo-mcp", ECHO_SERVER)),
        "mcp_servers.coop.required": True,
        "model_reasoning_effort": "high",
    }


def _run(machine, *command):
    where = {"env": machine.env, "cwd": machine.checkout}
    subprocess.run(command, input=PROMPT, text=True, capture_output=True, check=True, **where)


def _ask(daemon, method, **params):
    daemon.send(json.dumps({"id": method, "method": method, "params": params}))
    return next(each for each in map(json.loads, daemon) if each.get("id") == method)["result"]


# Coop is judged against the first of each vendor's: what a person would type.
BARE = {"claude": [claude_bg], "codex": [codex_exec, codex_daemon]}


def time_one(world, machine, vendor, launch):
    launch(world, machine, watch := Stopwatch(), vendor)
    laps = watch.laps()
    watch.chat.rests()
    assert re.search("echo|accept x|is yours", watch.chat.heard[2]), watch.chat.heard[2]
    if vendor == "claude":
        machine.sh(f"claude stop {watch.chat.native_id[:8]}")
        until("the chat to end", lambda: not machine.live_claude_chats())
    time.sleep(SETTLE_SECONDS)
    return laps


def compare(world, machine, vendor, rounds):
    timings = {launch: [] for launch in (through_coop, *BARE[vendor])}
    for _ in range(rounds + 1):
        for launch, laps in timings.items():
            laps.append(time_one(world, machine, vendor, launch))
    rows = [
        (launch.__name__.replace("_", " "), *map(statistics.median, zip(*laps[1:], strict=True)))
        for launch, laps in timings.items()
    ]
    heading = f"{vendor}, {machine.name}, ms"
    table(heading, ["to the model", "enroll", "accept", "in all"], rows)
    verdict(f"against {rows[1][0]}", rows[0][-1] / rows[1][-1], most=1.3)
    if machine.sshd:
        [pull] = race(
            {"pull": lambda _: _run(machine, "git", "pull", "--ff-only")}, rounds
        ).values()
        ratio = rows[0][-1] / (rows[1][-1] + pull)
        print(f"  If the bare side pulled too, which takes git {pull:.0f} ms: {ratio:.2f}")


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=11)
    parser.add_argument("--vendors", nargs="+", choices=BARE, default=[*BARE])
    parser.add_argument("--hosts", nargs="+", choices=("office", "ssh"), default=("office", "ssh"))
    given = parser.parse_args(argv)
    with scratch_folder() as folder, World(folder, codex="codex" in given.vendors) as world:
        for host in given.hosts:
            machine = world.office if host == "office" else world.add_host(host)
            for vendor in given.vendors:
                compare(world, machine, vendor, given.rounds)


if __name__ == "__main__":
    main()
