import json
import os

import pytest

from tests.support.homes import query, seed
from tests.support.links import script
from tests.support.processes import SYSTEM_PATH
from tests.support.server import Server

pytestmark = pytest.mark.live

FAILING_CHANNEL = """
from ledger.commands import notifications
notifications.keep_channels(["ntfy:1"])
notifications.mark_failed(notifications.Outbox.objects.get(), 60, "It is down.")
accepted()
"""


def test_a_broken_invariant_and_a_failing_channel_are_found_with_the_server_down(scratch):
    server = Server(scratch)
    seed(server, FAILING_CHANNEL)
    whole = server.coop("doctor")
    assert whole.returncode == 0
    assert "Notifications to ntfy:1: FAILING, 1 unsent\n  It is down.\n" in whole.stdout
    assert "every invariant holds\nHosts: not checked. Coop is not running" in whole.stdout

    query(server.ledger, "DELETE FROM ledger_obligation")
    broken = server.coop("--json", "doctor")
    assert broken.returncode == 1
    assert json.loads(broken.stdout)["violations"] == ["dispatch 1 owes no result"]


def test_a_running_server_checks_hosts_and_a_missing_vendor_is_no_failure(scratch):
    with Server(scratch) as server:
        ran = server.coop("doctor")
    assert ran.returncode == 0
    assert "Host office: reachable" in ran.stdout
    assert "claude" in ran.stdout.lower()


def test_a_vendor_version_whose_formats_have_moved_is_named(scratch):
    answers = """[ "$1" = auth ] && echo '{"loggedIn": true}' || echo '9.0.0 (Claude Code)'"""
    script(scratch / "bin/claude", answers)
    (registry := scratch / "home/.claude/sessions").mkdir(parents=True)
    (registry / f"{os.getpid()}.json").write_text('{"chat": {"state": "resting"}}')
    with Server(scratch, env={"PATH": f"{scratch}/bin:{SYSTEM_PATH}"}) as server:
        ran = server.coop("doctor")
    assert "does not understand the registry of Claude Code 9.0.0 on office" in ran.stdout
