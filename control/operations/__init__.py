"""The handler of each operation in `ledger.wire.operations`, and how a door calls one."""

from collections import Counter
from typing import Any

from control.operations import (  # noqa: F401 (each binds its handlers)
    access,
    activity,
    chief,
    corrections,
    handoff,
    places,
    planning,
    queue,
    review,
    second_thoughts,
    setup,
    todos,
    transfer,
)
from control.operations.binding import HANDLERS as HANDLERS
from ledger.commands.core import Origin
from ledger.wire.facade import digest
from ledger.wire.fields import Json, as_keyed, normalise
from ledger.wire.operations import DECLARED, READS, command_named

_declared, _handled = Counter(each.name for each in DECLARED), Counter(list(HANDLERS))
if _unpaired := (_declared - _handled) + (_handled - _declared):
    raise LookupError(f"Each needs one declaration and one handler: {', '.join(_unpaired)}.")


def perform(name: str, params: Any, origin: Origin, key: str) -> Json:
    """Check a command's fields and run it, once for each key."""
    fields = command_named(name, origin.door).fields
    values = normalise(fields, params, name)
    asked = digest([name, as_keyed(fields, values)])
    answer, replayed = HANDLERS[name].run(origin, values, f"command:{key}", asked)
    return {**answer, "replayed": replayed}


def look_up(path: str, params: Json) -> Json:
    """Check a read's fields and answer it."""
    return dict(HANDLERS[path].answer(**normalise(READS[path].fields, params, "This read")))
