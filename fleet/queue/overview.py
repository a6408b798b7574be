"""The queue as every door shows it."""

from collections.abc import Collection
from shlex import quote

from django.db.models import Q

from fleet.queue import budgets, facts, rate_limits, rules
from fleet.queue.rules import Wait
from ledger.models import Dependency, Host, Project, PullRequest, QueueEntry
from ledger.queries.queue import on_standby, queued, queued_for, the_queue, waiting
from ledger.queries.shapes import moment, queue_entry_json
from ledger.queries.standing import derive, facts_of
from ledger.wire.fields import Json, fold
from ledger.wire.terms import OFFICE

_NEXT = Wait("next", "It is next to start.")
_STANDBY = Wait("answer", "Its worker waits for your answer, and has given up its place.")


def waits() -> dict[int, Wait]:
    """For each todo that the queue holds up, what it waits for."""
    entries = list(waiting())
    decision = rules.decide(facts.gather(entries))
    found = dict.fromkeys(on_standby().values_list("todo", flat=True), _STANDBY)
    for entry in entries:
        found[entry.todo_id] = (
            decision.waits.get(entry.todo_id) or decision.obstacles.get(entry.todo_id) or _NEXT
        )
    for todo_id in decision.waits.keys() - {entry.todo_id for entry in entries}:
        found[todo_id] = Wait(
            "return", f"Its worker gets your answer when it is back. {decision.waits[todo_id].text}"
        )
    return found


def described(entries: list[QueueEntry]) -> list[Json]:
    found = waits() if any(not entry.ended_at for entry in entries) else {}
    known = facts_of(entry.todo for entry in entries)
    shown = []
    for entry in entries:
        stands = derive(known[entry.todo_id])
        # A worker that gave up its place and was then stopped waits for nothing.
        is_waiting = entry.state == QueueEntry.State.WAITING or "reply" in stands.actions
        wait = found.get(entry.todo_id) if is_waiting and not entry.ended_at else None
        more = {"standing": stands.as_json(), "waits_for": wait._asdict() if wait else None}
        shown.append({**queue_entry_json(entry), **more})
    return shown


def why_not_spread(project: Project, host: str | None) -> str:
    """For todos that may start on that host, or with None on any."""
    if project.syncs_on_office or (host and fold(host) != OFFICE):
        return ""
    checkouts = list(project.checkouts.filter(host__archived=False).select_related("host"))
    on_office = [checkout for checkout in checkouts if checkout.host.is_office]
    if len(on_office) < (2 if host else 1):
        return ""
    left = (
        f"only {on_office[0]} is used" if host or on_office == checkouts else "office is left out"
    )
    return (
        f"Spreading needs a project that syncs. {project} neither pulls nor pushes on office, so "
        f"{left}. `coop project set {quote(project.name)} --sync` changes that."
    )


def unsynced_chains(todo_ids: Collection[int]) -> list[str]:
    """For each project, a warning if commits have to pass office, which does not sync."""
    rows, added = (
        queued().filter(project__syncs_on_office=False, project__delivers_by_pull_request=False),
        set(todo_ids),
    )
    among = {"todo__in": rows.values("todo"), "predecessor__in": rows.values("todo")}
    pairs = Dependency.objects.filter(**among).values_list("predecessor", "todo")
    touched = [pair for pair in pairs.order_by("-id") if added.intersection(pair)]
    entries = {entry.todo_id: entry for entry in rows} if touched else {}
    return list(
        {
            before.project: f"#{after.todo_id} on {after.host} needs the commits of "
            f"#{before.todo_id} on {before.host}, and will wait until you bring them: office "
            "neither pulls nor pushes. To have that done, run "
            f"`coop project set {quote(before.project.name)} --sync` now."
            for before, after in ((entries[first], entries[second]) for first, second in touched)
            if _crosses_office(before, after)
        }.values()
    )


def awaited_merges(todo_ids: Collection[int]) -> list[str]:
    """A warning, since such a chain does not finish while the owner is away."""
    to_come = queued().filter(project__delivers_by_pull_request=True, changes=True).values("todo")
    open_now = PullRequest.objects.filter(state__in=["unopened", "open"]).values("todo")
    pairs = Dependency.objects.filter(
        Q(predecessor__in=to_come) | Q(predecessor__in=open_now), todo__in=waiting().values("todo")
    ).values_list("todo", "predecessor")
    added = set(todo_ids)
    if not (touched := [pair for pair in pairs if added.intersection(pair)]):
        return []
    later, earlier = (set(side) for side in zip(*touched, strict=True))
    return [
        f"{rules.numbers(later)} {'starts' if len(later) == 1 else 'start'} only once you have "
        f"merged the pull request of {rules.numbers(earlier)}. Coop never merges."
    ]


def _crosses_office(before: QueueEntry, after: QueueEntry) -> bool:
    has_commits = before.changes and before.project == after.project and not after.project.is_none
    is_fixed = not (before.any_host or after.any_host)
    return has_commits and is_fixed and before.host.is_office != after.host.is_office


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
    most, places = facts.limits(), facts.places_taken()
    hosts, projects = (
        model.objects.filter(archived=False).values_list("name", flat=True)
        for model in (Host, Project)
    )
    return {
        "vendors": budgets.overview(),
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
