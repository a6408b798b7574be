"""The version of the default database, and bringing it up to this Coop's."""

from django.core.management import call_command
from django.core.management.sql import emit_post_migrate_signal
from django.db import DEFAULT_DB_ALIAS, connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder

from ledger.wire.refusals import Conflict


def holds_a_ledger() -> bool:
    return any(app == "ledger" for app, _ in MigrationRecorder(connection).applied_migrations())


def version() -> int:
    """How many migrations the database has had."""
    return len(MigrationRecorder(connection).applied_migrations())


def is_current() -> bool:
    """Refuses a ledger that a newer Coop has migrated."""
    executor = MigrationExecutor(connection)
    loader = executor.loader
    squashed = {name for migration in loader.replacements.values() for name in migration.replaces}
    if unknown := sorted(
        loader.applied_migrations.keys() - loader.disk_migrations.keys() - squashed
    ):
        raise Conflict(
            f"This ledger was written by a newer Coop (it has {'.'.join(unknown[-1])}), and is "
            "left as it is. Upgrade Coop, or restore a backup that this version made."
        )
    return not executor.migration_plan(loader.graph.leaf_nodes())


def migrate() -> None:
    if is_current():
        # This adds the built-in rows, which a start that was killed just then has left out.
        emit_post_migrate_signal(0, False, DEFAULT_DB_ALIAS)
    else:
        call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
