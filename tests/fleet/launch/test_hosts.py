from dataclasses import replace

import pytest

from fleet.launch import launches
from fleet.launch.hosts import locate_checkout, problems_on, programs_on
from fleet.launch.plans import plan_for
from ledger.commands.assignments import prepare
from ledger.wire.refusals import Refused
from tests.support.ledger import OWNER, a_todo, fresh, prepared
from tests.support.links import local_link, script
from tests.support.processes import SYSTEM_PATH

READY = {"claude": {"version": "2.1.358", "problem": ""}}


@pytest.fixture
def link(scratch):
    script(scratch / "bin/claude", "")
    env = {"HOME": scratch, "PATH": f"{scratch}/bin:{SYSTEM_PATH}", "SHELL": "/bin/sh"}
    with local_link(env) as link:
        yield link


def test_a_git_that_is_too_old_or_only_a_stub_is_named(link, scratch):
    def problems_with(git):
        script(scratch / "bin/git", git)
        return problems_on(link, READY, [])

    assert problems_with("echo 'git version 2.39.5 (Apple Git-154)'") == []
    assert problems_with("echo git version 2.9.5") == [
        "git version 2.9 is too old. Install 2.31 or newer there."
    ]
    assert problems_with("echo 'xcrun: error: invalid active developer path' >&2; exit 1") == [
        "git does not run there. Install it. It said: xcrun: error: invalid active developer path"
    ]


def test_a_vendor_that_is_installed_and_does_not_run_is_named_beside_one_that_does(link, scratch):
    script(scratch / "bin/codex", "echo 'env: node: No such file or directory' >&2; exit 127")
    [problem] = problems_on(link, {**programs_on(link), **READY}, [])
    assert "`codex` does not run on office: env: node: No such file" in problem


def test_a_folder_that_a_mac_protects_is_not_called_missing(link, monkeypatch):
    def forbidden(*_, **__):
        raise PermissionError(1, "Operation not permitted")

    monkeypatch.setattr("fleet.launch.hosts.link_for", lambda host: link)
    with pytest.raises(Refused, match="Clone the repository"):
        locate_checkout("mini", "~/Documents/shop", must_push=False)
    monkeypatch.setattr(link, "run", forbidden)
    with pytest.raises(Refused, match="Full Disk Access"):
        locate_checkout("mini", "~/Documents/shop", must_push=False)


@pytest.mark.django_db
def test_a_launch_names_a_missing_checkout_and_makes_the_scratch_folder(link, scratch, monkeypatch):
    monkeypatch.setattr(launches, "link_for", lambda host: link)
    (scratch / "a file").touch()
    (scratch / "shop [1]").mkdir()
    chats = {"mode": "manual", "launches": False}
    loose = a_todo().pk
    plan = replace(plan_for(loose, ":none", mode="manual"), folder=f"{scratch}/s")
    assignments = [
        *(prepared(folder=f"{scratch}/{name}", **chats) for name in ("gone", "a file", "shop [1]")),
        prepare(OWNER, loose, plan),
    ]
    for assignment in assignments:
        launches.launch(assignment.pk)

    gone, file, *begun = map(fresh, assignments)
    assert ("No such file" in gone.reason, "Not a directory" in file.reason) == (True, True)
    assert [each.state for each in begun] == ["awaiting_session"] * 2
    assert (scratch / "s").is_dir()
