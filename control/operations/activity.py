"""What needs the owner, and whether notifications reach him."""

from activity.notify import inbox
from control.operations.declaration import Command, Read
from ledger.commands import notifications
from ledger.commands.core import Origin
from ledger.queries.notifications import channels, not_passed
from ledger.wire import terms
from ledger.wire.fields import Json, flag, many, number
from ledger.wire.refusals import Refused


def seen(origin: Origin, all: bool, ids: list[int] | None = None, todo: int | None = None) -> Json:
    if [all, ids is not None, todo is not None].count(True) != 1:
        raise Refused("Say what you have seen with exactly one of ids, todo and all.")
    rows = not_passed(*(inbox.NEWS if ids is None else inbox.DISMISSIBLE))
    if ids is not None:
        rows = rows.filter(pk__in=ids)
    elif todo:
        rows = rows.filter(todo_id=todo)
    return {"seen": notifications.mark_seen(origin, rows)}


COMMANDS = {
    "inbox.seen": Command(
        "Take results and failures out of the inbox, or an escalation by its id.",
        {
            "ids": many("The items' notification_id.", number("")),
            "todo": terms.TODO._replace(help="Every result and failure of this todo.").optional(),
            "all": flag("Every result and failure.").optional(False),
        },
        seen,
    )
}

READS = {
    "inbox": Read(
        "What needs you now. An item goes when its cause has passed.",
        {},
        lambda: {"items": [item.as_json() for item in inbox.items()]},
    ),
    "channels": Read(
        "Where notifications are sent, and how that goes.", {}, lambda: {"items": channels()}
    ),
}
