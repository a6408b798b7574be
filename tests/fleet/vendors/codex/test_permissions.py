import socket

import pytest

from fleet.vendors.codex import VENDOR
from tests.support.codex.home import kill_daemon
from tests.support.codex.terminal import Terminal
from tests.support.processes import program
from tests.support.sshd import FleetHost

pytestmark = pytest.mark.live

COMMIT = "run: date +%N >> a && git add a && git commit -q -m "


def subject(host, repository="."):
    return host.sh(f"git -C {repository} log -1 --format=%s")


def test_commit_allows_no_push_no_hook_and_nothing_to_other_threads(host):
    worker, other = host.worker(permission="commit"), host.worker()

    host.chat(worker, f"{COMMIT}Second && git push origin main")
    host.chat(worker, "run: touch .git/hooks/pre-push; git config core.pager planted")
    host.chat(other, f"{COMMIT}Other")

    assert (subject(host), subject(host, "../origin.git")) == ("Second", "First")
    assert not (host.folder / ".git/hooks/pre-push").exists()
    assert "planted" not in (host.folder / ".git/config").read_text()


def test_push_allows_pull_and_push_from_a_linked_worktree_and_survives_a_wake(host):
    host.sh(
        "git worktree add -q -b side ../side; git commit -q --allow-empty -m Newer; git push -q"
    )
    worker = host.worker(permission="push", folder=f"{host.home}/side", effort="max")
    kill_daemon(host.home)

    host.chat(worker, "run: git pull -q --ff-only origin main")
    host.chat(worker, f"{COMMIT}Worker$COOP_WORKER && git push origin HEAD:main")

    assert host.sh("git -C ../origin.git log --format=%s").split() == ["Worker1", "Newer", "First"]
    assert host.model.requests[-1].effort == "max"


def test_only_pushing_to_another_machine_opens_the_network(host):
    with socket.create_server(("127.0.0.1", 0)) as origin:
        port = origin.getsockname()[1]
        reach = f"run: bash -c 'echo > /dev/tcp/127.0.0.1/{port}' && echo reached=$?"
        assert "reached=0" not in host.chat(host.worker(permission="push"), reach)
        host.sh(f"git remote set-url origin git://127.0.0.1:{port}/shop")
        assert "reached=0" not in host.chat(host.worker(permission="commit"), reach)
        assert "reached=0" in host.chat(host.worker(permission="push"), reach)


def test_push_reaches_an_origin_over_ssh(host):
    with FleetHost(host.home, "forge") as forge:
        host.sh(f"""
            git remote set-url origin forge:{host.home}/origin.git
            git config core.sshCommand 'ssh -F {forge.ssh_config}'
            git config remote.origin.receivepack '{program("git")} receive-pack'
        """)
        said = host.chat(host.worker(permission="push"), f"{COMMIT}Far && git push origin main")
    assert subject(host, "../origin.git") == "Far", said


def test_without_changes_nothing_is_written_and_the_ledger_is_reached(host):
    worker = host.worker(changes=False, permission="push")
    kill_daemon(host.home)

    host.chat(worker, "run: touch made")
    assert "allows no changes" in host.chat(worker, "write: made")

    assert not (host.folder / "made").exists()
    assert "Office got note" in host.chat(worker, 'coop: note {"text": "looked"}')


def test_the_answer_command_opens_an_unloaded_thread_with_git_permissions(host):
    worker = host.worker(permission="commit")
    kill_daemon(host.home)
    with Terminal(host.env, host.folder, "sh", "-c", VENDOR.answer_command(worker, True)) as shown:
        shown.see("Heard: hello")
