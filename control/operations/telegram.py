"""The one read beside the facade that the control token has: what `/coop` alone shows."""

from activity.notify import inbox
from control.operations.declaration import Command, Read
from ledger.wire.fields import Json

SHOWN = ("type", "about", "todo_id", "title", "text")


def short_inbox() -> Json:
    items = (item.as_json() for item in inbox.items())
    return {"items": [{name: item[name] for name in SHOWN} for item in items]}


COMMANDS: dict[str, Command] = {}
READS = {"control/inbox": Read("What needs you now, for a chat.", {}, short_inbox, ("control",))}
