"""Putting a backup in the ledger's place. All is done on a draft, which replaces it in one step."""

import contextlib
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from django.db import DatabaseError, connection
from django_q.models import OrmQ

from control.models import Device, Password, Ticket, Token
from coopsite import home
from coopsite.databases import LEDGER_FILE
from coopsite.storage import backups, files, postgres, rows, schema
from fleet.host.durable import write_file
from ledger import invariants, numbering
from ledger.commands import recovery
from ledger.models import LIVE_STATES, Dispatch, Host, Todo
from ledger.wire.refusals import Refused
from ledger.wire.terms import OFFICE

Chat = dict[str, object]


@dataclass
class Restored:
    todos: int = 0
    kept: str | None = None
    unknown_chats: list[Chat] | None = None
    run_since: list[int] = field(default_factory=list)
    closed_since: list[int] = field(default_factory=list)
    violations: list[str] = field(default_factory=list)


def restore(backup: Path, confirm: Callable[[int], None]) -> Restored:
    """`confirm` is told how many todos the backup has, and may refuse."""
    if not backup.is_file():
        raise Refused(f"There is no file {backup}. Coop's own backups are in {backups.folder()}.")
    with home.held() as folder:
        if connection.vendor == "sqlite":
            with backups.draft_of(folder / LEDGER_FILE) as draft:
                restored = _prepare(backup, draft, confirm)
                connection.close()
                files.remove_companions(folder / LEDGER_FILE)
        else:
            with postgres.filled_from_draft() as draft:
                restored = _prepare(backup, draft, confirm)
        # On a new machine too, this is the Coop that the backup's hosts belong to.
        if owner := Host.objects.get(name=OFFICE).facts.get("owner"):
            write_file(backups.owner_file(), owner.encode())
    return restored


def _prepare(backup: Path, draft: Path, confirm: Callable[[int], None]) -> Restored:
    restored = Restored(todos=_check(backup, draft))
    confirm(restored.todos)
    restored.kept = _keep_replaced()
    highest, chats, run, done = _highest_numbers(), _live_chats(), set(), set()
    with contextlib.suppress(DatabaseError):
        run, done = recovery.entries_run(), recovery.todos_in("done")
    with files.opened(draft):
        restored.run_since = recovery.cancel_entries(run)
        restored.closed_since = sorted(pk for pk, _ in done & recovery.todos_in("open", "taken"))
        recovery.after_restore(highest)
        OrmQ.objects.all().delete()
        _revive_no_credential()
        restored.violations = invariants.violations()
        known = _live_chats() or {}
    files.seal(draft)
    if chats is not None:
        restored.unknown_chats = [chat for token, chat in chats.items() if token not in known]
    return restored


def _check(backup: Path, draft: Path) -> int:
    try:
        files.copy(backup, draft)
        with files.opened(draft):
            if not schema.holds_a_ledger():
                raise DatabaseError("it holds no ledger")
            schema.migrate()
            return Todo.objects.count()
    except DatabaseError as error:
        raise Refused(
            f"{backup} cannot be restored: {error}. Nothing was changed. Name a file that "
            "`coop backup` wrote; an export goes in by `coop import`."
        ) from None


def _keep_replaced() -> str | None:
    ledger = home.folder() / LEDGER_FILE
    try:
        return str(backups.keep("before-restore")) if backups.ledger_exists() else None
    except DatabaseError:
        if connection.vendor != "sqlite":
            raise
    connection.close()
    damaged = backups.new_path("damaged")
    for suffix in ("", *files.COMPANIONS):
        with contextlib.suppress(FileNotFoundError):
            shutil.copy(f"{ledger}{suffix}", f"{damaged}{suffix}")
    return str(damaged)


def _highest_numbers() -> dict[str, int]:
    """By table. The newest backups count too, since the ledger itself may be lost or damaged."""
    highest = dict.fromkeys(recovery.NUMBERED, 0)
    _raise_to_those_here(highest)
    for kind in (*backups.KEPT, "before-restore", "before-move"):
        for newest in backups.of_kind(kind)[-1:]:
            with contextlib.suppress(DatabaseError), files.copy_opened(newest):
                _raise_to_those_here(highest)
    return highest


def _raise_to_those_here(highest: dict[str, int]) -> None:
    with contextlib.suppress(DatabaseError):
        for table, number in highest.items():
            highest[table] = max(number, numbering.highest_given(table))


def _live_chats() -> dict[str, Chat] | None:
    """By their dispatch's token. None if the ledger cannot tell."""
    names = ("todo_id", "vendor", "host", "native_id", "folder")
    columns = ("todo_id", "session__vendor", "session__host__name", "session__native_id", "folder")
    try:
        live = Dispatch.objects.filter(state__in=LIVE_STATES).values_list("token", *columns)
        return {token: dict(zip(names, values, strict=True)) for token, *values in live}
    except DatabaseError:
        return None


def _revive_no_credential() -> None:
    """What was revoked or signed out since the backup stays so."""
    Device.objects.all().delete()
    Ticket.objects.all().delete()
    with contextlib.suppress(DatabaseError):  # with the ledger lost, the backup's are all there is
        rows.replace([Token, Password], files.OTHER)


def _numbers(todo_ids: list[int]) -> str:
    return ", ".join(f"#{todo_id}" for todo_id in todo_ids)


def describe(restored: Restored) -> Iterator[str]:
    yield f"Restored the ledger (todos: {restored.todos}). Start Coop again, and sign in afresh."
    yield "Work that no chat had accepted is cancelled, and unsent messages are dropped."
    yield "The queue is paused. `coop queue resume` goes on."
    if restored.run_since:
        todos = _numbers(restored.run_since)
        yield f"These have run since and are out of the queue, so close or run them: {todos}."
    if restored.closed_since:
        todos = _numbers(restored.closed_since)
        yield f"These were closed after the backup was made, so close them: {todos}."
    yield "Text that you have redacted since the backup is back."
    if restored.kept:
        yield f"What it replaced is kept as {restored.kept}"
    yield from (f"Broken in the backup: {violation}" for violation in restored.violations)
    if restored.unknown_chats is None:
        yield "No earlier ledger tells which chats are at work. `coop options` lists the open ones."
    elif restored.unknown_chats:
        yield "These chats have work that the restored ledger does not know:"
        for chat in restored.unknown_chats:
            yield "  #{todo_id}: {vendor} {native_id} on {host}, in {folder}".format_map(chat)
