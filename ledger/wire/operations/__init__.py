"""Every operation that a door offers. `control.operations` binds a handler to each."""

from ledger.wire.fields import quoted
from ledger.wire.operations import activity, handoff, places, planning, queue, review, todos, upkeep
from ledger.wire.operations.declaration import Operation
from ledger.wire.refusals import NotFound

DECLARED: list[Operation] = [
    operation
    for area in (todos, handoff, places, upkeep, activity, review, planning, queue)
    for operation in area.OPERATIONS
]
OPERATIONS = {operation.name: operation for operation in DECLARED}
COMMANDS = {name: operation for name, operation in OPERATIONS.items() if operation.writes}
READS = {path: operation for path, operation in OPERATIONS.items() if not operation.writes}


def command_named(name: str, door: str) -> Operation:
    if name not in COMMANDS or door not in COMMANDS[name].doors:
        raise NotFound(f"There is no command {quoted(name)}. /api/schema lists them.")
    return COMMANDS[name]
