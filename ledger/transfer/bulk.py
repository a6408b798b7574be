"""Inserting many rows. `bulk_create` would hold the write lock several times as long."""

import json
from collections.abc import Callable, Iterable
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, models

from ledger.wire.fields import Json


def insert(model: type[models.Model], rows: Iterable[Json], **in_all: Any) -> None:
    """Every row has the same keys. A column that is not named gets its field's default."""
    rows = iter(rows)
    if (first := next(rows, None)) is None:
        return
    fields = {field.attname: field for field in model._meta.concrete_fields}
    adapters = [(name, _adapter(fields[name])) for name in first]
    rest = [f for name, f in fields.items() if name not in first and not f.primary_key]
    same = [_adapter(field)(in_all.get(field.attname, field.get_default())) for field in rest]
    values = (
        [adapt(row[name]) for name, adapt in adapters] + same
        for some in ([first], rows)
        for row in some
    )
    _send(model._meta.db_table, [*(fields[name] for name in first), *rest], values)


def _adapter(field: Any) -> Callable[[Any], Any]:
    if isinstance(field, models.JSONField):
        return json.dumps
    if isinstance(field, models.DateTimeField):
        return connections[DEFAULT_DB_ALIAS].ops.adapt_datetimefield_value
    return lambda value: value


def _send(table: str, fields: list[Any], rows: Iterable[list[Any]]) -> None:
    connection: Any = connections[DEFAULT_DB_ALIAS]
    quote = connection.ops.quote_name
    target = f"{quote(table)} ({', '.join(quote(field.column) for field in fields)})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            places = ", ".join(["%s"] * len(fields))
            cursor.executemany(f"INSERT INTO {target} VALUES ({places})", rows)
