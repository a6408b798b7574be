"""What an operation is declared with."""

from typing import NamedTuple

from ledger.wire.fields import Shape, number

ROLES = ("control", "operator", "chief", "worker", "telegram")
OPERATOR = ("operator",)
OPERATOR_AND_CHIEF = ("operator", "chief")

# Doors have the names that the history records. The last two are the facade's.
API, CLI, WORKSPACE, ADMIN = OWN_DOORS = ("api", "cli", "workspace", "admin")
PIPPA, TELEGRAM = "pippa", "telegram"
WITH_TELEGRAM = (*OWN_DOORS, TELEGRAM)
EVERY_DOOR = (*OWN_DOORS, PIPPA, TELEGRAM)

PAGE = 40
LIMIT = number("How many at most.", 1, 1000).optional(PAGE)
AFTER = number("Only what is newer than this id: the `next` of an earlier page.", 0, 2**62)
WAIT = number("Seconds to wait if there is nothing yet.", 0, 60).optional(0)


class Action(NamedTuple):
    """An operation as the facade offers it, where that is narrower or has another name."""

    name: str
    fields: Shape
    help: str = ""


class Operation(NamedTuple):
    name: str
    help: str
    fields: Shape
    writes: bool
    roles: tuple[str, ...]  # of the API's tokens
    doors: tuple[str, ...]
    action: Action | None


def command(
    name: str,
    help: str,
    fields: Shape,
    roles: tuple[str, ...] = OPERATOR,
    doors: tuple[str, ...] = OWN_DOORS,
    action: Action | None = None,
) -> Operation:
    """A change, at POST /api/commands/`name`."""
    return Operation(name, help, fields, True, roles, doors, action)


def read(
    path: str,
    help: str,
    fields: Shape,
    roles: tuple[str, ...] = OPERATOR_AND_CHIEF,
    doors: tuple[str, ...] = OWN_DOORS,
    action: Action | None = None,
) -> Operation:
    """A question, at GET /api/`path`. Its fields are the path's {parts}, and the query's."""
    return Operation(path, help, fields, False, roles, doors, action)
