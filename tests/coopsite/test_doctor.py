import json

import pytest

from tests.support.homes import query, seed
from tests.support.server import Server

pytestmark = pytest.mark.live


def test_a_broken_invariant_is_found_with_the_server_down(scratch):
    server = Server(scratch)
    seed(server, "accepted()")
    whole = server.coop("doctor")
    assert whole.returncode == 0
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
