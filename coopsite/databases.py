"""How Django connects to the ledger."""

from pathlib import Path
from typing import Any

import dj_database_url

LEDGER_FILE = "ledger.sqlite3"
PRAGMAS = (
    "journal_mode=WAL",
    "synchronous=FULL",
    "fullfsync=ON",  # on macOS a plain fsync leaves a commit in the drive's cache
    "journal_size_limit=16777216",
)


def described(database_url: str, home: Path) -> dict[str, Any]:
    return _postgres(database_url) if database_url else sqlite(home / LEDGER_FILE)


def sqlite(path: Path) -> dict[str, Any]:
    return {
        "ENGINE": "ledger.sqlite",
        "NAME": path,
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            "init_command": ";".join(f"PRAGMA {pragma}" for pragma in PRAGMAS),
        },
    }


def _postgres(url: str) -> dict[str, Any]:
    # The health check replaces a kept connection after the database has restarted.
    database = dj_database_url.parse(url, conn_max_age=None, conn_health_checks=True)
    return {**database, "OPTIONS": {"connect_timeout": 10, **(database.get("OPTIONS") or {})}}
