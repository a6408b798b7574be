"""A short, seeded run of the crash sweep, and the proof that it can fail."""

import shutil
import sys

import pytest

from tests.reliability.crashes import Sweep, UnattendedSweep, crash_world
from tests.support.server import CHECKOUT, RUN_COOP

pytestmark = [pytest.mark.live, pytest.mark.timeout(600)]

COMMIT_THEN_LAUNCH = (
    "        return assignments.begin(assignment.pk, effort, _pull(link, assignment))\n"
)
LAUNCH_THEN_COMMIT = (
    "        vendor.launch(link, launch_of(assignment))\n"
    "        __import__('time').sleep(2)\n"
    "        assignments.begin(assignment.pk, effort)\n"
    "        return False\n"
)


@pytest.mark.parametrize("lane", [("claude", "office"), ("codex", "laptop")], ids="-".join)
def test_a_fault_at_every_step_leaves_the_ledger_true(scratch, lane):
    with crash_world(scratch) as world:
        sweep = Sweep(world, seed=2027)
        sweep.run(14, [lane], ["the chat starts", "assignment.prepared"])
        assert sweep.complaints() == []


@pytest.mark.parametrize(
    ("lane", "victim"),
    [(("claude", "office"), "supervisor"), (("codex", "laptop"), "link")],
    ids=["kill", "cut"],
)
def test_a_fault_during_a_landing_loses_nothing_and_pushes_nothing_twice(scratch, lane, victim):
    with crash_world(scratch, unattended=True) as world:
        sweep = UnattendedSweep(world, seed=2027)
        sweep.run(6, [lane], victim)
        assert sweep.complaints() == []


def test_the_sweep_catches_a_launch_moved_ahead_of_its_commit(scratch):
    mutant = scratch / "mutant"
    for package in ("activity", "control", "coopsite", "fleet", "ledger", "templates"):
        shutil.copytree(CHECKOUT / package, mutant / package)
    launches = mutant / "fleet/launch/launches.py"
    assert COMMIT_THEN_LAUNCH in launches.read_text()
    launches.write_text(launches.read_text().replace(COMMIT_THEN_LAUNCH, LAUNCH_THEN_COMMIT))
    program = [sys.executable, "-c", RUN_COOP.replace(str(CHECKOUT), str(mutant))]

    with crash_world(scratch, program=program) as world:
        sweep = Sweep(world, seed=2027)
        sweep.run(1, [("claude", "office")], ["the chat starts"], victim="supervisor")
        assert "#1: 2 chats" in sweep.complaints()
