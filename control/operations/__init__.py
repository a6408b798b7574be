"""The explicit list of what the operator's API, the workspace and the admin can do."""

from typing import Any

from control.operations import (
    access,
    activity,
    chief,
    corrections,
    handoff,
    places,
    queue,
    review,
    setup,
    telegram,
    todos,
    transfer,
)
from control.operations.declaration import Command, Read
from ledger.commands.core import Origin
from ledger.wire.facade import digest
from ledger.wire.fields import Json, normalise, quoted
from ledger.wire.refusals import NotFound

_AREAS = (
    todos,
    transfer,
    handoff,
    places,
    corrections,
    setup,
    telegram,
    access,
    activity,
    chief,
    review,
    queue,
)
COMMANDS: dict[str, Command] = {n: c for area in _AREAS for n, c in area.COMMANDS.items()}
READS: dict[str, Read] = {path: read for area in _AREAS for path, read in area.READS.items()}


def command_named(name: str) -> Command:
    if name not in COMMANDS:
        raise NotFound(f"There is no command {quoted(name)}. /api/schema lists them.")
    return COMMANDS[name]


def perform(name: str, params: Any, origin: Origin, key: str) -> Json:
    """Check a command's fields and run it, once for each key."""
    command = command_named(name)
    values = normalise(command.fields, params, name)
    answer, replayed = command.run(origin, values, f"command:{key}", digest([name, values]))
    return {**answer, "replayed": replayed}
