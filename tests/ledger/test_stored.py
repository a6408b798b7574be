"""Ledgers that released versions made must open whole in this one."""

import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.server import Server

STORED = Path(__file__).with_name("stored")

# No server is started, because it would try to reach the ledger's hosts.
OPEN_AND_READ = """
from django.core.management import call_command
from ledger.invariants import violations
from ledger.models import Todo
from ledger.queries.todos import detail, listing, matching

call_command("migrate", verbosity=0)
assert violations() == []
for todo in Todo.objects.all():
    assert detail(todo.pk)["todo"]["title"] == todo.title
    found = listing(status=todo.status, q=todo.title)["items"]
    assert todo.pk in [item["id"] for item in found]
print(Todo.objects.count())
"""


def contents(path):
    """Each of Coop's tables as a list of rows, without the search index, which is derived."""
    with closing(sqlite3.connect(path)) as database:
        database.row_factory = sqlite3.Row
        listed = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        tables = [name for (name,) in listed if name.startswith(("ledger_", "control_"))]
        return {
            table: [dict(row) for row in database.execute(f"SELECT * FROM {table} ORDER BY 1")]
            for table in tables
            if "search" not in table
        }


@pytest.mark.live
@pytest.mark.parametrize("version", ["0.1.0"])
def test_a_stored_ledger_opens_whole(scratch, version):
    server = Server(scratch)
    server.coop_home.mkdir()
    ledger = server.coop_home / "ledger.sqlite3"
    ledger.write_bytes(gzip.decompress((STORED / f"{version}.sqlite3.gz").read_bytes()))
    before = contents(ledger)

    assert int(server.django(OPEN_AND_READ)) == len(before["ledger_todo"]) > 0

    after = contents(ledger)
    for table, rows in before.items():
        kept = [{column: row[column] for column in rows[0]} for row in after[table][: len(rows)]]
        assert kept == rows, table
