"""A backup is one SQLite file, whichever database holds the ledger."""

import contextlib
import logging
import shutil
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from django.db import DatabaseError, connection

from coopsite import home
from coopsite.databases import LEDGER_FILE
from coopsite.storage import files, rows, schema
from fleet.host.durable import replacing
from fleet.host.layout import Layout
from ledger.wire.refusals import Busy, Refused

logger = logging.getLogger(__name__)

KEPT = {"daily": 7, "before-migration": 5}
DAY_SECONDS = 24 * 60 * 60


def folder() -> Path:
    return home.folder() / "backups"


def ledger_exists() -> bool:
    file = home.folder() / LEDGER_FILE  # which SQLite would fill, if it were opened empty
    is_there = connection.vendor != "sqlite" or (file.exists() and file.stat().st_size > 0)
    return is_there and schema.holds_a_ledger()


def ledger_opens() -> bool:
    """Asked on a new connection, since an open one goes on reading a file that was deleted."""
    connection.close()
    try:
        return ledger_exists()
    except (DatabaseError, OSError):
        return False
    finally:
        connection.close()


def owner_file() -> Path:
    """It names this Coop to its hosts, and shows that the home has had a ledger."""
    return Path(Layout(str(home.folder())).owner)


def refuse_lost_ledger() -> None:
    """A new one would give out the old numbers again, and its backups would push out the good."""
    kept = sorted(folder().glob("[!.]*.sqlite3"), key=lambda path: path.stat().st_mtime)
    traces = [*([folder()] if kept else []), *filter(Path.exists, [owner_file()])]
    if traces and not ledger_exists():
        newest = next((path for path in reversed(kept) if "damaged" not in path.name), "FILE")
        raise Refused(
            f"The ledger of {home.folder()} is missing or empty. Bring it back from a backup with "
            f"`coop restore {newest}`. If this machine is another Coop's host, set COOP_HOME to "
            f"another folder. To start afresh instead, move {' and '.join(map(str, traces))} away."
        )


def require_ledger() -> None:
    refuse_lost_ledger()
    if not ledger_exists():
        raise Refused(f"There is no ledger in {home.folder()} yet. `coop serve` makes one.")


def back_up(path: Path, replace: bool) -> None:
    require_ledger()
    if path.is_dir():
        raise Refused(f"{path} is a folder. Name a file, such as {path / 'coop.sqlite3'}.")
    if not path.parent.is_dir():
        raise Refused(f"There is no folder {path.parent}. Make it first.")
    if path.parent.resolve() == home.folder().resolve():
        raise Refused(f"{path.parent} is Coop's own. Put the backup elsewhere, or in {folder()}.")
    if path.exists() and not replace:
        raise Refused(f"{path} exists. Name another file, or add --force to replace it.")
    try:
        write(path)
    except OSError as error:  # which would name the draft
        raise Refused(f"{path} cannot be written: {error.strerror}.") from None


def write(path: Path) -> None:
    with draft_of(path) as draft:
        if connection.vendor == "sqlite":
            files.copy(Path(connection.settings_dict["NAME"]), draft)
        else:
            schema.is_current()  # a newer Coop's tables would be left out
            with files.opened(draft):
                rows.copy_from(files.OTHER)
            files.seal(draft)


@contextlib.contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    with replacing(path) as draft:
        try:
            yield Path(draft)
        finally:
            files.remove_companions(Path(draft))


def new_path(kind: str, ending: str = "") -> Path:
    folder().mkdir(mode=0o700, exist_ok=True)
    return folder() / f"{kind}-{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}{ending}.sqlite3"


def keep(kind: str) -> Path:
    """Write one of Coop's own backups, and drop the oldest of its kind beyond those kept."""
    write(path := new_path(kind))
    _rotate(kind)
    return path


def _keep_before_migration() -> Path:
    """Of each version only the first and the newest stay, so that a failing upgrade, however
    often it is tried, cannot push out the backup from before it."""
    kind, ending = "before-migration", f"-v{schema.version()}"
    write(path := new_path(kind, ending))
    for repeated in [each for each in of_kind(kind) if each.stem.endswith(ending)][1:-1]:
        repeated.unlink()
    _rotate(kind)
    return path


def _rotate(kind: str) -> None:
    for old in of_kind(kind)[: -KEPT[kind]] if kind in KEPT else ():
        old.unlink()


def of_kind(kind: str) -> list[Path]:
    """Oldest first."""
    return sorted(folder().glob(f"{kind}-*.sqlite3"))


def keep_daily() -> None:
    """Write the daily backup if it is due. The first is due a day after the home was made."""
    newest = [home.folder() / "secret.key", *of_kind("daily")][-1]
    if time.time() - newest.stat().st_mtime < DAY_SECONDS:
        return
    for abandoned in folder().glob(".daily-*"):
        abandoned.unlink()
    ledger = home.folder() / LEDGER_FILE
    if not ledger_opens():
        logger.error("No daily backup: the ledger is gone. Stop Coop, and run `coop restore`")
    elif ledger.exists() and shutil.disk_usage(ledger).free < 2 * ledger.stat().st_size:
        logger.error("No daily backup: it would leave the ledger too little room on the disk")
    else:
        logger.info("Backed up to %s", keep("daily"))


def migrate_safely() -> None:
    """Bring the live ledger up to date, after a backup."""
    if not schema.is_current() and schema.holds_a_ledger():
        try:
            logger.info("Backed up to %s before migrating", _keep_before_migration())
        except (DatabaseError, OSError) as error:
            raise Busy(f"The ledger was not upgraded, as its backup failed: {error}") from None
    schema.migrate()
