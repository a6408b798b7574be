"""The index, which is derived and can always be made again. It is no part of a migration.

A write does not wait for it. Triggers put each new or changed todo in a backlog, which a search
reads as well, and a task moves the backlog into the index.
"""

import time
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction

from ledger.commands.core import command
from ledger.search import tokens

# A backlog shorter than this is quicker to scan than to index.
LONG_BACKLOG = 100
# Other writers wait for one batch.
BATCH_SECONDS = 0.015
TASK_SECONDS = 30

_FORGET = """BEGIN INSERT INTO search_backlog
    SELECT old.id, old.search_text, old.status, old.scope_id
    WHERE NOT EXISTS (SELECT 1 FROM search_backlog WHERE id = old.id); END"""
# A change to the tokens needs a change here, so that every ledger makes its index again.
_SCHEMA = {
    "search_index": """CREATE VIRTUAL TABLE search_index USING fts5(
        tokens, content='', detail=none, columnsize=0, tokenize=ascii, prefix='2 3')""",
    # With what the index holds of each todo, if anything: FTS5 needs that to take it out.
    "search_backlog": """CREATE TABLE search_backlog (
        id INTEGER PRIMARY KEY, search_text TEXT, status TEXT, scope_id INTEGER)""",
    "search_added": """CREATE TRIGGER search_added AFTER INSERT ON ledger_todo
        BEGIN INSERT OR IGNORE INTO search_backlog (id) VALUES (new.id); END""",
    "search_changed": f"""CREATE TRIGGER search_changed
        AFTER UPDATE OF search_text, status, scope_id ON ledger_todo {_FORGET}""",
    "search_deleted": f"CREATE TRIGGER search_deleted AFTER DELETE ON ledger_todo {_FORGET}",
}
_BACKLOG = """
    SELECT id, was.search_text, was.status, was.scope_id,
        todo.search_text, todo.status, todo.scope_id
    FROM search_backlog was LEFT JOIN ledger_todo todo USING (id) ORDER BY was.id
"""


def ensure(using: str, **_: Any) -> None:
    """After migrations: one that rebuilds the table of todos drops its triggers."""
    database = connections[using]
    if database.vendor == "sqlite":
        with database.cursor() as cursor:
            found = dict(cursor.execute("SELECT name, sql FROM sqlite_master").fetchall())
        if "ledger_todo" in found and not _SCHEMA.items() <= found.items():
            start_afresh(using)


def start_afresh(using: str = DEFAULT_DB_ALIAS) -> None:
    """Nothing is left of what the index held, and every todo is in the backlog."""
    if connections[using].vendor != "sqlite":
        return
    with transaction.atomic(using), connections[using].cursor() as cursor:
        for name, statement in _SCHEMA.items():
            cursor.execute(
                f"DROP {'TRIGGER' if 'TRIGGER' in statement else 'TABLE'} IF EXISTS {name}"
            )
            cursor.execute(statement)
        cursor.execute("INSERT INTO search_backlog (id) SELECT id FROM ledger_todo")


def is_behind() -> bool:
    if connection.vendor != "sqlite":
        return False
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM search_backlog LIMIT 1 OFFSET %s", [LONG_BACKLOG])
        return cursor.fetchone() is not None


def catch_up() -> None:
    deadline = time.monotonic() + TASK_SECONDS
    while _index_a_batch() and time.monotonic() < deadline:
        time.sleep(0.002)  # a writer that waits gets its turn


@command
def _index_a_batch() -> bool:
    """Gives whether there was anything to index."""
    deadline = time.monotonic() + BATCH_SECONDS
    stale, fresh, last = [], [], 0
    with connection.cursor() as cursor:
        for last, *texts in cursor.execute(_BACKLOG):
            was, now = texts[:3], texts[3:]
            rowid = tokens.MIRROR - last
            stale += [(rowid, tokens.held(*was))] if any(was) else []
            fresh += [(rowid, tokens.held(*now))] if any(now) else []
            if time.monotonic() > deadline:
                break
        # FTS5 writes a segment whenever a rowid is lower than the one before it.
        stale.reverse()
        fresh.reverse()
        cursor.executemany(
            "INSERT INTO search_index (search_index, rowid, tokens) VALUES ('delete', %s, %s)",
            stale,
        )
        cursor.executemany("INSERT INTO search_index (rowid, tokens) VALUES (%s, %s)", fresh)
        cursor.execute("DELETE FROM search_backlog WHERE id <= %s", [last])
    return bool(last)
