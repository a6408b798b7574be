"""Quiet hours, in which nothing rings, and the one digest at their end."""

from collections.abc import Sequence
from datetime import datetime

from django.conf import settings

from activity import morning
from activity.notify.channels import Notice
from activity.notify.inbox import BLOCKING, NEWS
from ledger.models import Notification
from ledger.wire.masking import excerpt
from ledger.wire.wording import counted

MOST_LINES = 12
HEADING = "During your quiet hours"


def is_quiet(at: datetime) -> bool:
    if not settings.COOP.quiet_hours:
        return False
    (start, end), time = settings.COOP.quiet_hours, at.astimezone(settings.COOP.zone).time()
    return bool(start <= time < end if start < end else not end <= time < start)


def digest(notifications: Sequence[Notification]) -> Notice:
    """What holds a worker up comes first, since a long digest is cut."""
    order = (*BLOCKING, *NEWS)
    ranked = sorted(notifications, key=lambda each: order.index(Notification.Type(each.type)))
    counts = [
        counted(count, "wait" if kind == Notification.Type.WAITING else kind.value)
        for kind in order
        if (count := sum(each.type == kind for each in ranked))
    ]
    shown, rest = ranked[:MOST_LINES], ranked[MOST_LINES:]
    lines = [f"{each.heading}\n{excerpt(' '.join(each.text.split()), 120)}" for each in shown]
    more = [f"And {len(rest):,} more, which the inbox lists."] if rest else []
    since = min(morning.evening(), *(each.created_at for each in notifications))
    night = morning.message(morning.report(since), in_digest=True)
    text = "\n\n".join([f"{', '.join(counts)}.", night, *lines, *more])
    todo_ids = tuple(each.todo_id for each in shown if each.heading.startswith("#"))
    return Notice("digest", 0, HEADING, text, silent=False, about_queue=True, lists=todo_ids)
