import socket

import pytest

from fleet.vendors.checkout import web_host
from fleet.vendors.codex import VENDOR
from tests.support.codex.home import kill_daemon
from tests.support.codex.terminal import Terminal
from tests.support.forge import PASSWORD, USER, Forge
from tests.support.processes import program
from tests.support.sshd import FleetHost

COMMIT = "run: date +%N >> a && git add a && git commit -q -m "


def subject(host, repository="."):
    return host.sh(f"git -C {repository} log -1 --format=%s")


@pytest.mark.live
def test_commit_allows_no_push_no_hook_and_nothing_to_other_threads(host):
    worker, other = host.worker(permission="commit"), host.worker()

    host.chat(worker, f"{COMMIT}Second && git push origin main")
    host.chat(worker, "run: touch .git/hooks/pre-push; git config core.pager planted")
    host.chat(other, f"{COMMIT}Other")

    assert (subject(host), subject(host, "../origin.git")) == ("Second", "First")
    assert not (host.folder / ".git/hooks/pre-push").exists()
    assert "planted" not in (host.folder / ".git/config").read_text()


@pytest.mark.live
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


@pytest.mark.live
def test_only_pushing_to_another_machine_opens_the_network(host):
    with socket.create_server(("127.0.0.1", 0)) as origin:
        port = origin.getsockname()[1]
        reach = f"run: bash -c 'echo > /dev/tcp/127.0.0.1/{port}' && echo reached=$?"
        assert "reached=0" not in host.chat(host.worker(permission="push"), reach)
        host.sh(f"git remote set-url origin git://127.0.0.1:{port}/shop")
        assert "reached=0" not in host.chat(host.worker(permission="commit"), reach)
        assert "reached=0" in host.chat(host.worker(permission="push"), reach)


@pytest.mark.live
def test_push_reaches_an_origin_over_ssh(host):
    with FleetHost(host.home, "forge") as forge:
        host.sh(f"""
            git remote set-url origin forge:{host.home}/origin.git
            git config core.sshCommand 'ssh -F {forge.ssh_config}'
            git config remote.origin.receivepack '{program("git")} receive-pack'
        """)
        said = host.chat(host.worker(permission="push"), f"{COMMIT}Far && git push origin main")
    assert subject(host, "../origin.git") == "Far", said


@pytest.mark.live
def test_without_changes_nothing_is_written_and_the_ledger_is_reached(host):
    worker = host.worker(changes=False, permission="push")
    kill_daemon(host.home)

    host.chat(worker, "run: touch made")
    assert "allows no changes" in host.chat(worker, "write: made")

    assert not (host.folder / "made").exists()
    assert "Office got note" in host.chat(worker, 'coop: note {"text": "looked"}')


@pytest.mark.live
def test_the_answer_command_opens_an_unloaded_thread_with_git_permissions(host):
    worker = host.worker(permission="commit")
    kill_daemon(host.home)
    with Terminal(host.env, host.folder, "sh", "-c", VENDOR.answer_command(worker, True)) as shown:
        shown.await_words("Heard: hello")


@pytest.mark.live
@pytest.mark.parametrize(
    ("name", "stranger", "helper"),
    [
        (socket.gethostname().lower(), "localhost", "cache"),
        ("localhost", socket.gethostname(), "store"),
    ],
    ids=["named", "local"],
)
def test_push_reaches_an_https_origin_alone_also_after_a_wake(host, name, stranger, helper):
    with Forge(host.home, name) as forge, Forge(host.home, stranger) as other:
        host.sh(f"""
            git commit -q --allow-empty -m Newer; git push -q; git reset -q --hard HEAD~
            git remote set-url origin {forge.url}/origin.git
            git config --global http.sslCAInfo {forge.certificate}
            git config --global credential.helper {helper}
            printf 'url={forge.url}\\nusername={USER}\\npassword={PASSWORD}\\n' |
                git credential approve >/dev/null 2>&1
        """)
        worker = host.worker(permission="push")
        said = host.chat(worker, f"{COMMIT}Far && git pull --rebase && git push")
        assert host.sh("git -C ../origin.git log --format=%s") == "Far\nNewer\nFirst", said
        kill_daemon(host.home)
        assert "refs/heads/main" in host.chat(worker, "run: git ls-remote origin")

        look = f"git -c http.sslCAInfo={other.certificate} ls-remote {other.url}/origin.git"
        said = host.chat(worker, f"run: no_proxy='*' {look}; no_proxy= NO_PROXY= {look}")
        assert "was blocked" in said
        assert not other.requests


@pytest.mark.live
def test_push_blocks_a_force_push(host):
    worker = host.worker(permission="push")
    host.sh("git commit -q --amend --allow-empty -m Rewritten")
    assert "allows no push that forces" in host.chat(worker, "run: git push --force origin main")
    assert subject(host, "../origin.git") == "First"


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("https://me:p@ss@Git.Example.com:8443/shop.git", "git.example.com"),
        ("git@example.com:shop.git", ""),
        ("ssh://example.com/shop", ""),
        ("https://*.example.com/shop", ""),
    ],
)
def test_only_a_web_address_names_a_host_for_the_proxy(url, name):
    assert web_host(url) == name
