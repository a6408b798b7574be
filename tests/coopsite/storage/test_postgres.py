import json
import os
import signal
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
from websockets.sync.client import connect

from tests.support.homes import dump, seed
from tests.support.postgres import Postgres
from tests.support.processes import until
from tests.support.server import Server
from tests.support.workers import Gate, done
from tests.support.world import World

pytestmark = pytest.mark.live

SEARCH = "from ledger.queries.todos import matching; print(matching(q='한글 0%s').get().pk)"
DOUBLED = {"web_processes": 2, "task_clusters": 2}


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
    for server in (on_postgres, on_sqlite):  # the second knows of 41 from what the first replaced
        succeeds(server, "restore", backup, "--yes")
        after = dump(server)
        assert all(after[table] == before[table] for table in ("todo", "dispatch", "entry"))
        assert seed(server, f"{SEARCH}; print(a_todo().pk)").split() == ["1", "42"]
    assert "has todos already" in on_postgres.coop("move-to-postgres").stderr


def test_doubled_parts_launch_once_and_outlast_a_restart_of_the_database(scratch, postgres, url):
    def run(todo):
        return server.control("run", {"id": todo, "project": "shop"}).status_code

    with World(scratch, database_url=url, settings=DOUBLED) as world, ThreadPoolExecutor(8) as pool:
        server = world.server
        parts = {part: server.pid(part) for part in server.get("/healthz").json()["parts"]}
        assert list(parts) == ["web", "web-2", "cluster", "cluster-2", "heartbeat"]
        for chats in (1, 2):
            world.crew.script(todo := world.add(), gate := Gate(), done())
            assert sorted(pool.map(run, [todo] * 16)) == [200] + [409] * 15
            gate.reached()
            postgres.stop()
            assert server.control("add", {"title": "Refused"}).status_code == 503
            postgres.start()
            gate.open()
            world.until_done(todo)
            assert len(world.office.claude_chats()) == chats
        assert {part: server.pid(part) for part in parts} == parts
        assert urlsplit(url).password not in server.log()
        (server.coop_home / "coop.log").unlink()  # the outages leave tracebacks, as they should


def test_pages_on_either_web_process_hear_of_the_others_writes(scratch, url):
    with Server(scratch, database_url=url, settings=DOUBLED) as server, ExitStack() as pages:
        headers = {"Cookie": server.sign_in(), "Origin": server.url}
        live = server.url.replace("http", "ws") + "/live"
        sockets = []
        for other in map(server.pid, ("web", "web-2")):
            os.kill(other, signal.SIGSTOP)  # so that each process gets one page
            sockets.append(pages.enter_context(connect(live, additional_headers=headers)))
            os.kill(other, signal.SIGCONT)
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda _: server.control("add", {"title": "News"}), range(40)))
        newest = dump(server)["event"][-1]["id"]
        for socket in sockets:
            until("the newest event", lambda s=socket: json.loads(s.recv(60))["event"] >= newest)
