"""What needs the owner, and whether notifications reach him."""

from activity.conversation import Conversation, conversation_of
from activity.notify import inbox
from control.operations.binding import handles
from ledger.commands import notifications
from ledger.commands.core import Origin
from ledger.queries.lookups import todo_numbered
from ledger.queries.notifications import channels, not_passed
from ledger.wire.fields import Json
from ledger.wire.refusals import Refused


@handles("inbox.seen")
def seen(
    origin: Origin,
    all: bool,
    ids: list[int] | None = None,
    todo: int | None = None,
    up_to: int | None = None,
) -> Json:
    if [all, ids is not None, todo is not None].count(True) != 1:
        raise Refused("Say what you have seen with exactly one of ids, todo and all.")
    rows = not_passed(*(inbox.NEWS if ids is None else inbox.DISMISSIBLE))
    if ids is not None:
        rows = rows.filter(pk__in=ids)
    elif todo:
        rows = rows.filter(todo_id=todo)
    if up_to:
        rows = rows.filter(pk__lte=up_to)
    return {"seen": notifications.mark_seen(origin, rows)}


@handles("inbox")
def list_inbox() -> Json:
    return {"items": [item.as_json() for item in inbox.items()]}


@handles("control/inbox")
def short_inbox() -> Json:
    """The one read beside the facade that the control token has: what `/coop` alone shows."""
    shown = ("type", "about", "todo_id", "title", "text")
    return {"items": [{name: item[name] for name in shown} for item in list_inbox()["items"]]}


@handles("todos/{id}/conversation")
def conversation(id: int, files: bool, before: str = "") -> Conversation:
    return conversation_of(todo_numbered(id), before, files)


@handles("channels")
def list_channels() -> Json:
    return {"items": channels()}
