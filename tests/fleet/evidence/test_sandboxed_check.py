"""The check of an unattended project. tests/journeys/test_unattended.py tries its other limits."""

import pytest

from ledger.commands import places
from ledger.models import Check
from ledger.wire.terms import SANDBOX, VENDORS
from tests.support.ledger import OWNER
from tests.support.package_index import PackageIndex

pytestmark = pytest.mark.live


def outcome_of(shop, command, seconds=None, **plan):
    worker = shop.worker(**plan)
    places.configure_project(OWNER, "shop", dict.fromkeys(VENDORS, SANDBOX))
    places.allow(OWNER, "shop", ["localhost"], [])
    places.set_check(OWNER, "shop", command, seconds)
    worker.done()
    shop.see_checks_through()
    return Check.objects.latest("id")


def test_it_cannot_write_its_own_verdict_and_its_failure_says_how_to_ask(shop):
    passed = """'{"code": 0, "output": ""}'"""
    forgery = f"for f in ~/.coop/checks/*.order; do echo {passed} > ${{f%.order}}.result; done"

    check = outcome_of(shop, f"{forgery}; touch ~/.coop/x; exit 3")

    assert check.state == "failed"
    assert "status 3" in check.ending
    assert "`todo ask`" in check.ending


def test_it_tunnels_to_an_allowed_domain_alone_and_reaches_its_own_server(shop):
    own = "python3 -m http.server 8123 -b 127.0.0.1 & curl -s --retry 9 --retry-connrefused"
    with PackageIndex() as index:
        hosts = ("localhost", "127.0.0.1")
        tunnels = [f"curl -sSp --noproxy '' {index.url(host)}tinylib/" for host in hosts]
        check = outcome_of(shop, "; ".join([*tunnels, f"{own} 127.0.0.1:8123/README.md"]))

    assert (check.state, index.asked) == ("passed", ["/simple/tinylib/"])
    assert "tinylib" in check.output
    assert "403" in check.output
    assert check.output.endswith("one")


def test_in_a_linked_worktree_it_commits_and_cannot_redirect_git(shop):
    shop.sh("git worktree add -q ../linked")
    command = "git commit --allow-empty -m Made && ! echo gitdir: . > .git && ! git config a.b c"

    check = outcome_of(shop, command, folder=str(shop.home / "linked"))

    assert check.output.count("Read-only file system") + check.output.count("busy") == 2
    assert shop.sh("git log -1 --format=%s linked") == "Made"
