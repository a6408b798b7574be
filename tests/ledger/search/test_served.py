import pytest

from tests.support.homes import query, seed
from tests.support.processes import until
from tests.support.server import Server

pytestmark = pytest.mark.live


def found(server, q):
    return [todo["id"] for todo in server.control("list", {"q": q}).json()["items"]]


def test_the_server_indexes_its_backlog_and_a_restored_ledger_finds_what_it_had(scratch):
    server = Server(scratch)
    seed(server, "for n in range(1, 151): a_todo(f'닭장 {n}호')")
    with server:
        until("the index", lambda: query(server.ledger, "SELECT * FROM search_backlog") == [])
        server.command("edit", id=7, title="오리 우리")
        assert server.coop("backup", backup := scratch / "backup").returncode == 0
        server.command("edit", id=149, title="오리 연못")
        assert (found(server, "오리"), found(server, "49호")) == ([149, 7], [49])
        server.stop()
        assert server.coop("restore", backup, "--yes").returncode == 0
        server.start()
        assert (found(server, "오리"), found(server, "49호")) == ([7], [149, 49])
