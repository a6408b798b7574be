"""Commands raced from several processes on one ledger."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.postgres import database_for_a_journey
from tests.support.server import Server

pytestmark = pytest.mark.live

RACER = """
import json, pathlib, time
from control.operations import perform
from fleet.launch import launches
from ledger.commands.core import Origin
from ledger.wire.refusals import Refused

launches.require_startable = lambda *_: None  # with the server down, no host answers
home = pathlib.Path.home()
for step, (name, params) in enumerate(json.loads((home / "requests.json").read_text())):
    (home / f"at-{step}-%(me)s").touch()
    while not (home / f"at-{step}-%(other)s").exists():
        time.sleep(0.0005)
    try:
        print(perform(name, params, Origin("Dad", "api"), f"{step}-%(key)s")["replayed"])
    except Refused as refusal:
        print(refusal.code)
"""
REQUESTS = """
import json, pathlib
from tests.control.api.test_commands import REQUESTS
made = [(name, REQUESTS[name]()) for name in %r]
(pathlib.Path.home() / "requests.json").write_text(json.dumps(made))
"""
EXCLUSIVE = ["close", "reopen", "run", "cancel", "steal", "handover", "bind", "project.rename"]


def race(scratch, names, keys):
    with Server(scratch, database_url=database_for_a_journey()) as server:
        pass
    server.django(REQUESTS % names)
    racers = [{"me": n, "other": 1 - n, "key": key} for n, key in enumerate(keys)]
    with ThreadPoolExecutor(2) as pool:
        printed = list(pool.map(lambda racer: server.django(RACER % racer).split(), racers))
    assert server.violations() == []
    return [sorted(outcomes) for outcomes in zip(*printed, strict=True)]


def test_with_one_key_one_runs_and_the_other_is_a_replay(scratch):
    names = ["add", "edit", "reply", "stop", "project.set", "host.archive", *EXCLUSIVE]
    assert race(scratch, names, ["same", "same"]) == [["False", "True"]] * len(names)


def test_with_two_keys_one_wins_and_the_other_is_refused(scratch):
    *conflicts, renamed = race(scratch, EXCLUSIVE, ["one", "two"])
    assert conflicts == [["False", "conflict"]] * len(conflicts)
    assert renamed == ["False", "not_found"]
