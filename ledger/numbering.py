"""The counters that number a table's rows. They run ahead of the rows after a restore."""

from django.db import DEFAULT_DB_ALIAS, connections


def highest_given(table: str, using: str = DEFAULT_DB_ALIAS) -> int:
    query = {
        "sqlite": "SELECT MAX(seq) FROM sqlite_sequence WHERE name = %s",
        "postgresql": "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, 'id'))",
    }[connections[using].vendor]
    with connections[using].cursor() as cursor:
        cursor.execute(query, [table])
        return cursor.fetchone()[0] or 0


def skip_past(table: str, number: int) -> None:
    """No row from now on gets this number or a lower one."""
    if number <= highest_given(table):
        return
    connection = connections[DEFAULT_DB_ALIAS]
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [table, number])
        else:
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, number])
