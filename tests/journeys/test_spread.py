"""Real workers on whichever checkout and vendor is free, through a night that goes wrong."""

import json
import threading

import pytest

from tests.support.claude.model import Reply
from tests.support.processes import until
from tests.support.spread import Night
from tests.support.workers import Gate
from tests.support.world import World

pytestmark = [pytest.mark.live, pytest.mark.timeout(400)]


def test_a_night_with_a_vendor_limited_a_host_lost_and_coop_killed_ends_true(scratch):
    settings = {"idle_reminder_seconds": 600}  # also the pause before a rate limit is tried again
    with World(scratch, codex=True, unattended=True, settings=settings) as world:
        night, lifted = Night(world, chain=2, others=5), threading.Event()
        impatient = {"env": {"CLAUDE_CODE_MAX_RETRIES": "0"}}
        (night.laptop.home / ".claude/settings.json").write_text(json.dumps(impatient))
        head, follower = night.chain
        *first_wave, late, last = [head, *night.others]
        limited = first_wave[-1]
        gates = {todo: Gate() for todo in (*first_wave, late)}

        def limit(_):
            return None if lifted.is_set() else [Reply("Your hour is used up.", status=429), limit]

        for todo in night.todos:
            night.script(
                todo, *[gates[todo]] if todo in gates else [], *[limit] * (todo == limited)
            )
        queued = world.server.coop("run", *night.todos, "--vendor", "any")
        assert f"Queued #{follower}. Waits for #{head}." in queued.stdout, queued.stderr
        for todo in first_wave:
            gates[todo].reached()
        hosts = {todo: world.show(todo)["assignment"]["host"] for todo in first_wave}
        assert list(hosts.values()) == ["office", "laptop", "office", "laptop"]

        gates[limited].open()
        until("Claude Code's limit", lambda: world.read("queue")["rate_limits"], 120)
        night.laptop.sshd.cut()
        world.until_host("laptop", reachable=False)
        for todo in first_wave:
            gates[todo].open()
        gates[late].reached()
        world.server.kill()
        gates[late].open()
        world.server.start()
        for todo in (follower, late, last):
            world.until_done(todo)
        lifted.set()
        night.laptop.sshd.mend()
        world.until_host("laptop", reachable=True)
        world.do("queue.resume")

        night.until_drained(180)
        assignments = night.assert_true()
        assert len(world.crew.chats) == len(night.todos)
        assert {assignments[todo]["vendor"] for todo in first_wave} == {"claude"}
        for todo in (follower, late, last):
            assert (assignments[todo]["vendor"], assignments[todo]["host"]) == ("codex", "office")
            assert "Claude Code was at its limit." in assignments[todo]["chosen_because"]
