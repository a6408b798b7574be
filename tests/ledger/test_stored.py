"""Ledgers that released versions made must open whole in this one."""

import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.server import Server

STORED = Path(__file__).with_name("stored")

# What a migration has renamed or moved: an old "table" with its new name, or an old "table.column"
# with the SQL that gives its value today. The row is called `it`, as in
# "ledger_todo.scope": "(SELECT name FROM ledger_scope WHERE id = it.scope_id)".
MOVED = {
    "ledger_assignment.effort": "applied_effort",
    "ledger_assignment.requested_effort": "effort",
    # What a look at a checkout found held for 20 seconds. The next look fills `obstacles`.
    "ledger_queueentry.obstacle": "''",
    "ledger_queueentry.obstacle_needs_owner": "0",
    "ledger_queueentry.look_again_at": "NULL",
}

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
    for entry in detail(todo.pk)["thread"]:
        assert todo in matching(todo.status, q=entry["body"][:200])
print(Todo.objects.count())
"""


def columns_in(path):
    """Each of Coop's tables, without what serves searching, which is derived."""
    listed = query(path, "SELECT name FROM sqlite_master WHERE type = 'table'")
    return {
        table: [
            name
            for (name,) in query(path, f"SELECT name FROM pragma_table_info('{table}')")
            if name != "search_text"
        ]
        for (table,) in listed
        if table.startswith(("ledger_", "control_")) and "search" not in table
    }


def rows_in(path, table, columns, moved):
    # In brackets, because SQLite reads an unknown name in double quotes as text.
    values = ", ".join(moved.get(f"{table}.{column}", f"[{column}]") for column in columns)
    rows = query(path, f"SELECT {values} FROM {moved.get(table, table)} AS it ORDER BY it.id")
    return [dict(zip(columns, row, strict=True)) for row in rows]


def query(path, sql):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(sql).fetchall()


@pytest.mark.live
@pytest.mark.parametrize("version", ["0.1.0", "0.2.0"])
def test_a_stored_ledger_opens_whole(scratch, version):
    server = Server(scratch)
    server.coop_home.mkdir()
    server.ledger.write_bytes(gzip.decompress((STORED / f"{version}.sqlite3.gz").read_bytes()))
    tables = columns_in(server.ledger)
    before = {table: rows_in(server.ledger, table, tables[table], {}) for table in tables}
    assert version == "0.1.0" or all(before.values()), "every table of a stored ledger has rows"

    assert int(server.django(OPEN_AND_READ)) == len(before["ledger_todo"]) > 0

    for table, rows in before.items():
        assert rows_in(server.ledger, table, tables[table], MOVED)[: len(rows)] == rows, table
