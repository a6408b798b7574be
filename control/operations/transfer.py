"""Importing. An import that is larger than a request is first uploaded in parts."""

import io
import time
from contextlib import suppress
from pathlib import Path

from django.conf import settings

from control.operations.binding import HANDLERS, Handler, handles
from ledger.commands.core import Origin, Provisional
from ledger.models import Project
from ledger.queries.lookups import in_use
from ledger.transfer import arrivals, importing
from ledger.transfer.shape import check_limit, hashed
from ledger.wire.fields import Json
from ledger.wire.refusals import Busy, Conflict

ABANDONED_SECONDS = 3600


def _path(upload: str) -> Path:
    return Path(settings.COOP_HOME, "uploads", hashed(upload))


def _store_part(upload: str, offset: int, lines: str) -> Json:
    path, part = _path(upload), lines.encode()
    check_limit("bytes of text", offset + len(part))
    try:
        path.parent.mkdir(0o700, exist_ok=True)
        _clear_abandoned(path.parent)
        path.touch(0o600)
        with path.open("r+b") as file:
            if (size := file.seek(0, io.SEEK_END)) < offset:
                raise Conflict(f"That upload has {size:,} bytes. Send the part from there.")
            file.seek(offset)
            file.write(part)
    except OSError as error:
        raise Busy(f"The upload cannot be stored in Coop's home: {error.strerror}.") from None
    return {"size": offset + len(part)}


@handles("import_part", _store_part)
def _stored(origin: Origin, size: int) -> Json:
    return Provisional(size=size)


def _clear_abandoned(folder: Path) -> None:
    for path in folder.iterdir():
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - ABANDONED_SECONDS:
                path.unlink()


def _uploaded(upload: str) -> list[Json]:
    try:
        with _path(upload).open(encoding="utf-8", errors="surrogateescape") as file:
            return arrivals.checked(file)
    except FileNotFoundError:
        raise Conflict(
            "There is no such upload. It is used up by one import: send it again."
        ) from None
    finally:
        _path(upload).unlink(missing_ok=True)


class _Import(Handler):
    """Its rows are made ready before the transaction, and cleared away however that ends."""

    def run(self, origin: Origin, values: Json, key: str, digest: str = "") -> tuple[Json, bool]:
        try:
            return super().run(origin, {**values, "origin": origin}, key, digest)
        finally:
            importing.clear_away()


def _gather(
    origin: Origin, upload: str, format: str, name: str, dry_run: bool, project: str = ""
) -> Json:
    todos = _uploaded(upload)
    if project:
        project = in_use(Project, project).name
        todos = [todo | {"project": project} for todo in todos]
    ready = arrivals.planned(todos) if dry_run else importing.prepare(origin, format, todos)
    return {"name": name, "ready": ready}


def _import(origin: Origin, name: str, ready: arrivals.Plan | importing.Prepared) -> Json:
    if isinstance(ready, arrivals.Plan):
        return Provisional(ready.summary())
    return importing.bring_in(origin, name, ready).summary()


HANDLERS["import"] = _Import(_import, _gather)
