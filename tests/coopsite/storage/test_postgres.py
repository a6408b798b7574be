import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.homes import dump, seed
from tests.support.postgres import Postgres
from tests.support.processes import until
from tests.support.server import Server

pytestmark = pytest.mark.live


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as running:
        yield running


@pytest.fixture
def url(postgres):
    return postgres.new_database(f"coop_{uuid.uuid4().hex}")


def succeeds(server, *argv):
    ran = server.coop(*argv)
    assert ran.returncode == 0, ran.stderr


def test_a_ledger_moves_to_postgres_and_back_whole(scratch, url):
    on_sqlite, on_postgres = Server(scratch), Server(scratch, database_url=url)
    seed(
        on_sqlite,
        """
from ledger.numbering import skip_past
accepted(a_todo("한글 🙂 100%s", body="'\\n"))
resolved()
skip_past("ledger_todo", 40)
""",
    )
    before = dump(on_sqlite)
    assert "Run `coop move-to-postgres`" in on_postgres.coop("serve", "--port", "0").stderr
    succeeds(on_postgres, "move-to-postgres")
    assert dump(on_postgres) == before
    assert not on_sqlite.ledger.exists()

    succeeds(on_postgres, "backup", backup := scratch / "backup")
    assert seed(on_postgres, "print(a_todo().pk)") == "41"
    for server, next_id in ((on_postgres, "42"), (on_sqlite, "41")):
        succeeds(server, "restore", backup, "--yes")
        after = dump(server)
        assert all(after[table] == before[table] for table in ("todo", "dispatch", "entry"))
        assert seed(server, "print(a_todo().pk)") == next_id
    assert "has todos already" in on_postgres.coop("move-to-postgres").stderr


def test_doubled_parts_do_each_thing_once_and_outlast_a_restart_of_the_database(
    scratch, postgres, url
):
    def run(_):
        return server.control("run", {"id": todo, "project": ":none"}).status_code

    def has_failed():
        return server.control("show", {"id": todo}).json()["assignment"]["state"] == "failed"

    doubled = {"web_processes": 2, "task_clusters": 2}
    with (
        Server(scratch, database_url=url, settings=doubled) as server,
        ThreadPoolExecutor(8) as pool,
    ):
        parts = {part: server.pid(part) for part in server.get("/healthz").json()["parts"]}
        assert list(parts) == ["web", "web-2", "cluster", "cluster-2", "heartbeat"]
        for _ in range(2):
            todo = server.control("add", {"title": "Race"}).json()["todo"]["id"]
            assert set(pool.map(lambda _: server.get("/api/todos").status_code, range(16))) == {200}
            assert run(0) == 200
            until("the launch to find no claude", has_failed)
            postgres.stop()
            assert server.control("add", {"title": "Lost"}).status_code == 503
            postgres.start()
        assert {part: server.pid(part) for part in parts} == parts
        kinds = [event["kind"] for event in dump(server)["event"]]
        assert kinds.count("todo.added") == kinds.count("assignment.failed") == 2
        assert url.split(":")[2].partition("@")[0] not in server.log()
