"""Budgets, a timed run and a repeat, with the real vendors behind the real command."""

import time

import pytest

from tests.support.claude import home
from tests.support.claude import model as claude
from tests.support.codex import model as codex
from tests.support.processes import until
from tests.support.workers import Gate, sh
from tests.support.world import World

pytestmark = pytest.mark.live


def with_windows(chat):
    """A step whose answer says, as each vendor's API does, that 85% of five hours is used."""
    call, reset = sh("git status")(chat), str(int(time.time()) + 3000)
    if chat.vendor == "codex":
        window = {"used-percent": "85.0", "window-minutes": "300", "reset-at": reset}
        headers = {f"x-codex-primary-{name}": value for name, value in window.items()}
        return codex.Reply(calls=(call,), headers=headers)
    window = {"status": "allowed", "5h-utilization": "0.85", "5h-reset": reset}
    headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in window.items()}
    return claude.Reply(calls=[call], headers=headers)


def test_windows_hold_the_queue_and_a_worker_is_stopped_at_its_tokens(scratch, monkeypatch):
    prepare = home.prepare
    monkeypatch.setattr(home, "prepare", lambda *given: prepare(*given) | home.SUBSCRIBER)
    with World(scratch, codex=True) as world:
        coop = world.server.coop

        def used():
            budgets = world.read("queue")["limits"]["vendors"]
            return {b["name"]: w["used_percent"] for b in budgets for w in b["windows"]}

        gates = {"claude": Gate(), "codex": Gate()}
        for vendor, gate in gates.items():
            world.crew.script(todo := world.add(project="shop"), with_windows, gate)
            world.run(todo, vendor=vendor, changes=False)
        until("both vendors' windows", lambda: used() == dict.fromkeys(gates, 85), 120)
        limits = coop("queue", "limit", "--vendor", "Codex", "--stop-at", "80%").stdout
        assert "85% of the 5 h window is used." in limits
        held = coop("run", world.add(project="shop"), "--vendor", "codex", "--when-ready").stdout
        assert "Codex has used 85% of its 5 h window, and the queue stops at 80%." in held

        world.crew.script(costly := world.add(project="shop"), gate := Gate())
        assert "Waits until" in coop("run", costly, "--at", "2AM").stdout
        assert "queued next on Mon" in coop("repeat", "add", costly, "월요일", "3am").stdout
        assert "월요일 3am. Next: Mon" in coop("repeat").stdout
        coop("run", costly, "--now", "--max-tokens", "0.5k")
        world.until_event(costly, "session.stopped")

        assert world.show(costly)["todo"]["status"] == "taken"
        assert "past its limit of 500, so Coop stopped the chat" in coop("inbox").stdout
        for each in (*gates.values(), gate):
            each.open()
