import subprocess

import pytest

from tests.support.homes import query
from tests.support.processes import until
from tests.support.server import Server

pytestmark = pytest.mark.live

FAILED = "SELECT id FROM ledger_assignment WHERE state = 'failed'"


@pytest.fixture
def small_disk(scratch):
    (disk := scratch / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=24m,mode=700", "tmpfs", disk]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("mounting a small disk needs root on Linux")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def fill(path):
    with pytest.raises(OSError, match="No space"), path.open("wb", buffering=0) as ballast:  # noqa: PT012
        while True:
            ballast.write(bytes(2**20))


def test_a_full_disk_refuses_writes_clearly_and_recovers(scratch, small_disk):
    def add():
        return server.control("add", {"title": "Big", "body": "x" * 150_000})

    with Server(scratch, env={"COOP_HOME": small_disk}) as server:
        parts = {part: server.pid(part) for part in ("web", "cluster", "heartbeat")}
        assert add().status_code == 200
        fill(small_disk / "ballast")
        answers = [add() for _ in range(20)]  # the first may fit into the WAL's spare room
        assert {answer.status_code for answer in answers} <= {200, 503}
        assert "disk is full" in answers[-1].json()["error"]["message"]
        assert server.control("show", {"id": 1}).status_code == 200

        (small_disk / "ballast").unlink()
        acknowledged = 2 + sum(answer.status_code == 200 for answer in answers)
        assert add().json()["todo"]["id"] == acknowledged
        server.control("run", {"id": 1, "project": ":none"})
        until("a task to run", lambda: query(server.ledger, FAILED))
        assert {part: server.pid(part) for part in parts} == parts
        assert server.coop("doctor").returncode == 0
