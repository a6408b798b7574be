"""Copying a whole ledger between SQLite and PostgreSQL."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.state import ProjectState
from django.db.models import AutoField, Model

from ledger import numbering

BATCH = 500


def copy_from(source: str) -> None:
    """Make the default database equal to one moment of `source`, at the version that it has."""
    with transaction.atomic(source):
        if connections[source].vendor == "postgresql":
            connections[source].cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        apps = _migrate_like(source).apps
        replace(apps.get_models(include_auto_created=True), source)


def _migrate_like(source: str) -> ProjectState:
    wanted = MigrationLoader(connections[source]).applied_migrations
    executor = MigrationExecutor(connection)
    newest = executor.loader.graph.leaf_nodes()
    plan = [
        (migration, backwards)
        for migration, backwards in executor.migration_plan(newest)
        if (migration.app_label, migration.name) in wanted
    ]
    return executor.migrate(newest, plan)


def replace(models: Iterable[type[Model]], source: str) -> None:
    """Give tables of the default database the rows that they have in `source`: all or none."""
    stored = [model for model in models if model._meta.managed and not model._meta.proxy]
    tables = [model._meta.db_table for model in stored]
    with transaction.atomic(), connection.cursor() as cursor:
        for statement in connection.ops.sql_flush(no_style(), tables):
            cursor.execute(statement)
        for model in stored:
            _copy_table(model, source, cursor)
            if isinstance(model._meta.pk, AutoField):
                table = model._meta.db_table
                numbering.skip_past(table, numbering.highest_given(table, source))


def _copy_table(model: type[Model], source: str, cursor: Any) -> None:
    # Plain inserts, because the ORM's would run each field's pre_save.
    target = connections[DEFAULT_DB_ALIAS]
    fields = [field for field in model._meta.local_concrete_fields if not field.generated]
    columns = ", ".join(target.ops.quote_name(str(field.column)) for field in fields)
    table, places = target.ops.quote_name(model._meta.db_table), ", ".join(["%s"] * len(fields))
    values = model._base_manager.using(source).order_by("pk")
    rows = (
        [field.get_db_prep_save(value, target) for field, value in zip(fields, row, strict=True)]
        for row in values.values_list(*(field.attname for field in fields)).iterator(BATCH)
    )
    while batch := list(islice(rows, BATCH)):
        cursor.executemany(f"INSERT INTO {table} ({columns}) VALUES ({places})", batch)
