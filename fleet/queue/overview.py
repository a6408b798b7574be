"""The queue as every door shows it."""

from fleet.queue import facts, rate_limits, rules
from fleet.queue.rules import Wait
from ledger.models import Host, Project, QueueEntry
from ledger.queries.queue import on_standby, queued, queued_for, the_queue, waiting
from ledger.queries.shapes import moment, queue_entry_json
from ledger.wire.fields import Json

_NEXT = Wait("next", "It is next to start.")
_STANDBY = Wait("answer", "Its worker waits for your answer, and has given up its place.")


def waits() -> dict[int, Wait]:
    """For each todo that the queue holds up, what it waits for."""
    entries = list(waiting())
    decision = rules.decide(facts.gather(entries))
    found = dict.fromkeys(on_standby().values_list("todo", flat=True), _STANDBY)
    for entry in entries:
        found[entry.todo_id] = (
            decision.waits.get(entry.todo_id) or facts.obstacle_of(entry) or _NEXT
        )
    for todo_id in decision.waits.keys() - {entry.todo_id for entry in entries}:
        found[todo_id] = Wait(
            "return", f"Its worker gets your answer when it is back. {decision.waits[todo_id].text}"
        )
    return found


def described(entries: list[QueueEntry]) -> list[Json]:
    found = waits() if any(not entry.ended_at for entry in entries) else {}
    shown = []
    for entry in entries:
        wait = None if entry.ended_at else found.get(entry.todo_id)
        shown.append({**queue_entry_json(entry), "waits_for": wait._asdict() if wait else None})
    return shown


def of_todo(todo_id: int) -> Json | None:
    return next(iter(described(queued_for(todo_id))), None)


def overview() -> Json:
    entries = sorted(queued(), key=lambda entry: entry.state == QueueEntry.State.WAITING)
    return {
        "paused": the_queue().paused or None,
        "items": described(entries),
        "rate_limits": [
            {"vendor": vendor, "retry_at": moment(retry_at)}
            for vendor, retry_at in sorted(rate_limits.holding().items())
        ],
        "limits": limits(),
    }


def limits() -> Json:
    known = facts.gather([])
    most, places = known.limits, [worker.place for worker in known.workers]
    hosts, projects = (
        model.objects.filter(archived=False).values_list("name", flat=True)
        for model in (Host, Project)
    )
    return {
        "hosts": [
            {
                "name": name,
                "workers": most.on_host(name),
                "running": sum(place.host == name for place in places),
            }
            for name in hosts
        ],
        "projects": [
            {
                "name": name,
                "workers": most.projects.get(name),
                "per_checkout": most.in_checkout(name),
                "running": sum(place.project == name for place in places),
            }
            for name in projects
        ],
    }
