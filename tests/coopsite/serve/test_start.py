import json
import os
import pty
import re
import signal
import socket
import stat
import subprocess

import httpx
import pytest

from tests.support.processes import until
from tests.support.server import Server

pytestmark = pytest.mark.live


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_the_first_start_makes_a_private_home_and_a_second_copy_is_refused(scratch):
    with Server(scratch, env={"DJANGO_SETTINGS_MODULE": "another.project"}) as server:
        assert mode(server.coop_home) == 0o700
        for name in ("config.toml", "control.token", "operator.token", "secret.key", "coop.log"):
            assert mode(server.coop_home / name) == 0o600, name
        assert {mode(file) for file in server.coop_home.glob("ledger.sqlite3*")} == {0o600}
        published = (server.coop_home / "server.json").read_text()
        assert json.loads(published) == {"url": server.url, "pid": server.process.pid}

        second = server.coop("serve", "--port", "0")
        assert second.returncode == 1
        assert f"already running on {server.coop_home}, at {server.url}" in second.stderr
        assert (server.coop_home / "server.json").read_text() == published
        assert server.is_healthy()

        tokens = server.token("control"), server.token("operator")
        server.restart()
        assert (server.token("control"), server.token("operator")) == tokens
        assert "/signin/" not in server.log()
        assert not any(token in server.log() for token in tokens)


def test_what_stops_a_start_is_named(scratch):
    server = Server(scratch)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        busy = server.coop("serve", "--port", port)
    misspelled = server.coop("serve", env={"COOP_HEARTBEAT_SECOND": "1"})
    (server.coop_home / "ledger.sqlite3").write_text("not a database at all")
    damaged = server.coop("serve", "--port", "0")
    for ran, words in (
        (busy, f"Port {port} on 127.0.0.1 is in use"),
        (misspelled, "Did you mean heartbeat_seconds?"),
        (damaged, "The ledger cannot be used"),
    ):
        assert ran.returncode == 1
        assert words in ran.stderr
        assert "Traceback" not in ran.stderr


def test_healthz_names_a_part_that_is_down(scratch):
    def report():
        answer = server.get("/healthz", role=None)
        return answer.status_code == 503 and answer.json()

    with Server(scratch) as server:
        for _ in range(4):  # each early death lengthens the pause in which it is down
            server.kill("cluster")
        os.kill(server.pid("cluster"), signal.SIGKILL)
        parts = until("the cluster to be missed", report)["parts"]
        assert parts == {"web": True, "cluster": False, "heartbeat": True}
        server.until_healthy()


def test_a_terminal_is_shown_a_sign_in_link_and_closing_it_stops_coop(scratch):
    server = Server(scratch)
    screen, terminal = pty.openpty()
    argv = [*server.program, "serve", "--port", "0"]

    def in_the_terminal():
        signal.signal(signal.SIGHUP, signal.SIG_DFL)  # under nohup it would be inherited as ignored
        os.login_tty(terminal)

    process = subprocess.Popen(argv, env=server.env, preexec_fn=in_the_terminal)
    os.close(terminal)
    with open(screen) as shown:
        link = next(found[0] for line in shown if (found := re.search(r"\S+/signin/\S+", line)))
        assert httpx.get(link, trust_env=False).status_code < 400
    assert process.wait(60) == 0
    assert link.rpartition("/")[2] not in server.log()
