"""INSERTs that are written once, for the rows that every request adds. `save()` takes longer to
build its statement than the database takes to run it."""

import functools
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model

Row = TypeVar("Row", bound=Model)


def insert(row: Row) -> Row:
    """Store a new row, whose values are plain ones and no expressions, and give it its id."""
    database = connections[DEFAULT_DB_ALIAS]
    sql, fields = _statement(type(row), database.vendor)
    values = [field.get_db_prep_save(getattr(row, field.attname), database) for field in fields]
    with database.cursor() as cursor:
        cursor.execute(sql, values)
        row.pk = cursor.lastrowid if database.vendor == "sqlite" else cursor.fetchone()[0]
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    return row


@functools.cache
def _statement(model: type[Model], vendor: str) -> tuple[str, list[Any]]:
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    places = ", ".join(["%s"] * len(fields))
    sql = f'INSERT INTO "{model._meta.db_table}" ({columns}) VALUES ({places})'
    return sql if vendor == "sqlite" else f"{sql} RETURNING id", fields
