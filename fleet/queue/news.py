"""What the owner is told of the queue: a hold, a pause, and one summary."""

from collections import defaultdict
from collections.abc import Sequence

from fleet.queue import rules
from fleet.queue.rules import Decision, Ending, numbers
from ledger import clock
from ledger.commands import queue
from ledger.commands.core import COOP, command, record, update
from ledger.commands.notifications import notify, short_title
from ledger.commands.queue_entries import withdraw_notices
from ledger.models import Notification, QueueEntry
from ledger.queries.queue import entries, queued, the_queue, waiting
from ledger.wire.masking import excerpt

State = QueueEntry.State
# More than this many endings back, a failure is no part of a row.
RECENT = 100
LINES_IN_A_SUMMARY = 12


def tell_of_holds(entries: Sequence[QueueEntry], decision: Decision) -> None:
    """One notice for each cause, on the oldest entry that it holds. It passes with its cause."""
    held: dict[str, list[QueueEntry]] = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: entry.pk):
        for wait in (decision.waits.get(entry.todo_id), decision.obstacles.get(entry.todo_id)):
            if wait and wait.needs_owner:
                held[wait.text].append(entry)
                break
    wanted = {group[0].pk: cause for cause, group in held.items()}
    for entry in entries:
        if (cause := wanted.get(entry.pk, "")) != entry.told:
            _tell(entry.pk, cause, [other.todo_id for other in held.get(cause, [])[1:]])


@command
def _tell(entry_id: int, cause: str, others: list[int]) -> None:
    if not (entry := waiting().filter(pk=entry_id).first()):
        return
    withdraw_notices(entry)
    update(entry, told=cause)
    event = record(COOP, "held" if cause else "freed", entry)
    if cause:
        also = f" The same holds {numbers(others)}." if others else ""
        text = f"It cannot start from the queue. {cause}{also}"
        notify(event, Notification.Type.FAILURE, entry.todo, entry.host, text)


def pause_if_failing() -> None:
    whole = the_queue()
    if whole.paused:
        return
    ended = QueueEntry.objects.filter(summarised=False, state__in=[State.COMPLETED, State.FAILED])
    if whole.resumed_at:
        ended = ended.filter(ended_at__gt=whole.resumed_at)
    recent = ended.select_related("host", "assignment__host").order_by("-ended_at", "-id")[:RECENT]
    oldest_first = list(recent)[::-1]
    endings = [
        Ending(e.todo_id, e.placed.host.name, e.placed.vendor, e.state == QueueEntry.State.FAILED)
        for e in oldest_first
    ]
    if failed := rules.repeated_failures(endings):
        last = {entry.todo_id: entry for entry in oldest_first}[failed[-1]]
        reason = f"{numbers(set(failed))} failed in a row. The last: {excerpt(last.reason, 600)}"
        queue.pause(COOP, reason, tell_owner=True)


@command
def summarise() -> None:
    """Once nothing runs or is due. Entries that were all cancelled unstarted are worth no word."""
    if queued().exclude(not_before__gt=clock.now()).exists():
        return
    ended = entries().filter(summarised=False, ended_at__isnull=False)
    batch = list(ended.order_by("ended_at", "id"))
    ended.update(summarised=True)
    if started := [entry for entry in batch if entry.assignment_id]:
        last = started[-1]
        event = record(COOP, "drained", the_queue(), todo_id=last.todo_id)
        newest = {entry.todo_id: entry for entry in batch}
        text = _summary(list(newest.values()))
        notify(event, Notification.Type.RESULT, last.todo, last.placed.host, text)


def _summary(batch: Sequence[QueueEntry]) -> str:
    """What went wrong comes first, since a long summary is cut."""
    order = (State.FAILED, State.CANCELLED, State.COMPLETED)
    groups = {state: [entry for entry in batch if entry.state == state] for state in order}
    counts = ", ".join(f"{len(groups[state])} {state}" for state in order[::-1] if groups[state])
    lines = [_line(entry) for group in groups.values() for entry in group]
    if len(lines) > LINES_IN_A_SUMMARY + 1:
        lines[LINES_IN_A_SUMMARY:] = [f"- and {len(lines) - LINES_IN_A_SUMMARY:,} more"]
    return "\n".join([f"The queue has drained: {counts}.", "", *lines])


def _line(entry: QueueEntry) -> str:
    line = f"- #{entry.todo_id} {excerpt(short_title(entry.todo), 60)}: {entry.state}."
    return f"{line} {excerpt(' '.join(entry.reason.split()), 100)}".rstrip()
