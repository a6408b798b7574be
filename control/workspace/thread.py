"""A todo's entries, and how far each reply has got."""

import functools
from typing import NamedTuple

from ledger.models import Entry, Message
from ledger.wire.masking import excerpt, mask

ENTRIES = 30
END = 2**62  # past every entry
# Each type's verb, icon and tone.
LOOKS = {
    "reply": ("replied", "corner-down-left", "plain"),
    "note": ("noted", "message-square", "plain"),
    "question": ("asked", "message-circle-question-mark", "waiting"),
    "report": ("reported", "check", "done"),
}
# A page is drawn again at every event, and its long reports have not changed.
_masked = functools.lru_cache(maxsize=256)(mask)


class Delivery(NamedTuple):
    words: str
    icon: str
    tone: str = "plain"


class Shown(NamedTuple):
    entry: Entry
    body: str
    delivery: Delivery | None
    verb: str
    icon: str
    tone: str


def thread_of(todo_id: int, before: int | None) -> tuple[list[Shown], int | None]:
    """The newest entries, oldest first, and the id before which there are more."""
    entries = Entry.objects.filter(todo=todo_id, id__lt=before or END).select_related("message")
    found = list(entries.order_by("-id")[: ENTRIES + 1])
    earlier = found[ENTRIES - 1].pk if len(found) > ENTRIES else None
    return [_shown(entry) for entry in reversed(found[:ENTRIES])], earlier


def _shown(entry: Entry) -> Shown:
    body = _masked(entry.body) if entry.dispatch_id else entry.body
    delivery = _delivery(entry) if entry.type == Entry.Type.REPLY else None
    return Shown(entry, body, delivery, *LOOKS[entry.type])


def _delivery(reply: Entry) -> Delivery:
    if reply.delivered_at:
        return Delivery("Delivered", "check-check")
    message: Message | None = getattr(reply, "message", None)
    if not message:
        return Delivery("Recorded only. The next invitation shows it.", "check")
    problem = excerpt(message.problem, 300)
    if message.state == Message.State.DROPPED:
        return Delivery(f"Not delivered. {problem}", "x", "trouble")
    words = "Queued" if message.state == Message.State.QUEUED else "Sent, not yet read"
    return (
        Delivery(f"{words}. {problem}", "clock", "waiting") if problem else Delivery(words, "clock")
    )
