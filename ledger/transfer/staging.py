"""Inserting many rows with a short turn as the writer.

The rows first go into a temporary table, which holds up nobody. The transaction then copies them
with one statement, several times as fast as Python could send them.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from itertools import chain
from typing import Any, NamedTuple

from django.db import DEFAULT_DB_ALIAS, connection, connections, models

from ledger.wire.fields import Json


class Staged(NamedTuple):
    model: type[models.Model]
    names: list[str]

    def publish(self, computed: Mapping[str, str], **in_all: Any) -> None:
        """`computed` has SQL for some columns. One that is named nowhere gets its default."""
        if not self.names:
            return
        fields = _fields(self.model)
        selected = {name: f'"{name}"' for name in self.names if name in fields} | dict(computed)
        same = {
            name: field.get_db_prep_save(in_all.get(name, field.get_default()), connection)
            for name, field in fields.items()
            if name not in selected and not field.primary_key
        }
        columns = ", ".join(f'"{name}"' for name in [*selected, *same])
        values = ", ".join([*selected.values(), *["%s"] * len(same)])
        with connection.cursor() as cursor:
            cursor.execute(
                f"INSERT INTO {self.model._meta.db_table} ({columns}) "
                f"SELECT {values} FROM {_table(self.model)} ORDER BY line",
                list(same.values()),
            )


def stage(model: type[models.Model], rows: Iterator[Json]) -> Staged:
    """Every row has the same keys. One that is no column of the model is text to compute from."""
    if (first := next(rows, None)) is None:
        return Staged(model, [])
    fields = {name: _fields(model).get(name, models.TextField()) for name in first}
    columns = ", ".join(f'"{name}" {field.db_type(connection)}' for name, field in fields.items())
    clear([model])
    with _aside() as cursor:
        table = _table(model)
        cursor.execute(f"CREATE TEMPORARY TABLE {table} (line INTEGER PRIMARY KEY, {columns})")
        _fill(cursor, table, len(fields) + 1, _lines(fields, chain([first], rows)))
    return Staged(model, list(fields))


def clear(staged_models: Iterable[type[models.Model]]) -> None:
    with _aside() as cursor:
        for model in staged_models:
            cursor.execute(f"DROP TABLE IF EXISTS {_table(model)}")


def _table(model: type[models.Model]) -> str:
    return f"staged_{model._meta.model_name}"


def _fields(model: type[models.Model]) -> dict[str, Any]:
    return {field.attname: field for field in model._meta.concrete_fields}


def _lines(fields: Mapping[str, Any], rows: Iterable[Json]) -> Iterator[tuple[Any, ...]]:
    adapters = {name: adapt for name, field in fields.items() if (adapt := _adapter(field))}
    for line, row in enumerate(rows):
        for name, adapt in adapters.items():
            row[name] = adapt(row[name])
        yield line, *row.values()


def _adapter(field: Any) -> Callable[[Any], Any] | None:
    if isinstance(field, models.JSONField):
        return json.dumps
    if isinstance(field, models.DateTimeField):
        return connections[DEFAULT_DB_ALIAS].ops.adapt_datetimefield_value
    return None


@contextmanager
def _aside() -> Iterator[Any]:
    """The driver's own cursor, because on SQLite Django's takes the write lock for any write."""
    connection.ensure_connection()
    with connection.wrap_database_errors, closing(connection.connection.cursor()) as cursor:
        yield cursor


def _fill(cursor: Any, table: str, width: int, lines: Iterable[tuple[Any, ...]]) -> None:
    if connection.vendor == "postgresql":
        with cursor.copy(f"COPY {table} FROM STDIN") as copy:
            for line in lines:
                copy.write_row(line)
        return
    cursor.execute("SAVEPOINT staging")  # or each row would be a transaction
    try:
        cursor.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * width)})", lines)
    finally:
        if connection.connection.in_transaction:  # a full disk has ended it already
            cursor.execute("RELEASE staging")
