"""Gathering from the ledger what the rules decide on. The queries do not grow with the queue."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery

from fleet.queue import budgets, rate_limits, seats, times
from fleet.queue.rules import Asker, Facts, Fate, Limits, Place, Wait, Worker
from ledger.models import (
    ACTIVE_STATES,
    LIVE_STATES,
    UNSETTLED_STATES,
    Assignment,
    Child,
    Dependency,
    Dispatch,
    Evidence,
    Host,
    Limit,
    Message,
    Project,
    PullRequest,
    QueueEntry,
    Shelf,
    Todo,
)
from ledger.queries.evidence import to_review
from ledger.queries.order import unmet
from ledger.queries.pull_requests import SWITCHED, leaving
from ledger.queries.queue import (
    AT_REST,
    on_standby,
    pending_messages,
    resting,
    the_queue,
    unsettled_shelves,
)

_PLACE_OF_DISPATCH = ("session__host__name", "project__name", "folder", "changes")
_UNMERGED: dict[str, Fate] = {
    PullRequest.State.OPEN: "unmerged",
    PullRequest.State.CLOSED: "closed",
}


def gather(waiting: Sequence[QueueEntry]) -> Facts:
    """`waiting` is every entry that waits, in order."""
    askers, workers = _askers(), _workers()
    busy = {worker.todo_id for worker in workers} | {entry.todo_id for entry in waiting}
    blockers = _blockers(busy)
    early = {
        entry.todo_id: Wait("time", f"Waits until {times.shown(entry.not_before)}.")
        for entry in waiting
        if entry.not_before and entry.is_early
    }
    return Facts(
        requests=[
            r._replace(blockers=blockers.get(r.todo_id, {}), hold=r.hold or early.get(r.todo_id))
            for r in seats.requests(waiting)
        ],
        workers=_with_a_place(workers, askers),
        askers=askers,
        limits=limits(),
        paused=bool(the_queue().paused),
        hosts_away=frozenset(Host.objects.filter(reachable=False).values_list("name", flat=True)),
        vendors_held=rate_limits.waits() | budgets.waits(),
    )


def _blockers(busy: set[int]) -> dict[int, dict[int, Fate]]:
    def newest(model: type[Assignment | Dispatch]) -> Subquery:
        rows = model.objects.filter(todo=OuterRef("predecessor")).order_by("-id")
        return Subquery(rows.values("state")[:1])

    waits = QueueEntry.objects.filter(state=QueueEntry.State.WAITING).values("todo")
    # What comes after a finished plan comes after each of its parts.
    parts = Child.objects.filter(
        kind=Child.Kind.PART,
        parent__outcome=Todo.Outcome.COMPLETED,
        todo__outcome=Todo.Outcome.COMPLETED,
    )
    through = list(
        parts.filter(parent__dependents__todo__in=waits).values_list(
            "parent__dependents__todo", "parent", "todo"
        )
    )
    followers = Q(todo__in=waits) | Q(todo__in={parent for _, parent, _ in through})
    # Such a todo stays done until its worker accepts the invitation.
    sent_back = Dispatch.objects.filter(
        state=Dispatch.State.INVITED, todo__closed_by__evidence__verdict=Evidence.Verdict.SENT_BACK
    )
    rejected = to_review().exclude(reviewed_at=None).values("dispatch__todo")
    unfinished = unmet() | Dependency.objects.filter(
        Q(predecessor__in=sent_back.values("todo")) | Q(predecessor__in=rejected)
    )
    rows = unfinished.filter(followers).order_by("predecessor")
    found: dict[int, dict[int, Fate]] = defaultdict(dict)
    ending = ("predecessor__outcome", "predecessor__closed_by")
    for todo_id, predecessor_id, *history in rows.values_list(
        "todo", "predecessor", *ending, newest(Assignment), newest(Dispatch)
    ):
        found[todo_id][predecessor_id] = "coming" if predecessor_id in busy else _fate(*history)
    completed = Dependency.objects.filter(
        followers, predecessor__outcome=Todo.Outcome.COMPLETED
    ).exclude(predecessor__in=sent_back.values("todo"))
    unmerged = completed.filter(predecessor__pull_requests__state__in=_UNMERGED)
    for todo_id, predecessor_id, state in unmerged.values_list(
        "todo", "predecessor", "predecessor__pull_requests__state"
    ):
        found[todo_id][predecessor_id] = _UNMERGED[state]
    for todo_id, parent_id, part_id in through:
        if fate := found[parent_id].get(part_id):
            found[todo_id][part_id] = fate
    return found


def _fate(outcome: str, result: int | None, assignment: str | None, dispatch: str | None) -> Fate:
    if outcome:
        return "dropped" if outcome == Todo.Outcome.DROPPED else "rejected"
    if result:
        return "coming"  # by the parts of its plan
    if assignment in ("failed", "expired"):
        return "failed"
    if assignment == "declined" or dispatch == "released":
        return "given_back"
    return "taken_back" if dispatch == "stolen" else "idle"


def _workers() -> list[Worker]:
    """Everyone who has or is being given a todo, whether or not through the queue."""
    assigned = Assignment.objects.filter(state__in=ACTIVE_STATES)
    others = Dispatch.objects.filter(state__in=LIVE_STATES, assignment=None)
    rows = [
        *assigned.values_list("todo", "host__name", "project__name", "folder", "changes"),
        *others.values_list("todo", *_PLACE_OF_DISPATCH),
    ]
    return [Worker(todo_id, Place(*place)) for todo_id, *place in rows]


def _out_of_their_checkouts() -> QuerySet[Dispatch]:
    return on_standby().exclude(shelves__state__in=UNSETTLED_STATES).exclude(SWITCHED)


def _with_a_place(workers: list[Worker], askers: list[Asker]) -> list[Worker]:
    """Less those on standby, and with the former ones whose work is still in a checkout."""
    aside = {asker.todo_id for asker in askers}
    former = Dispatch.objects.filter(
        Q(pk__in=unsettled_shelves().values("dispatch")) | Q(pk__in=leaving())
    )
    rows = former.exclude(ended_at=None).values_list("todo", *_PLACE_OF_DISPATCH)
    placed = [worker for worker in workers if worker.todo_id not in aside]
    return placed + [Worker(todo_id, Place(*place)) for todo_id, *place in rows]


def _askers() -> list[Asker]:
    invited = Q(state=Dispatch.State.INVITED)
    rows = _out_of_their_checkouts().annotate(
        answered=Exists(pending_messages().exclude(kind=Message.Kind.NEWCOMER)),
        stirring=~Exists(Dispatch.objects.filter(AT_REST | invited, pk=OuterRef("pk"))),
        from_queue=invited
        | Q(pull_request__isnull=False)
        | Exists(QueueEntry.objects.filter(assignment=OuterRef("assignment")))
        | Exists(Shelf.objects.filter(dispatch=OuterRef("pk"), state=Shelf.State.KEPT)),
    )
    columns = ("todo", "answered", "stirring", "from_queue", *_PLACE_OF_DISPATCH)
    return [
        Asker(todo_id, Place(*place), answered, stirring, from_queue)
        for todo_id, answered, stirring, from_queue, *place in rows.order_by(
            "-todo__priority", "id"
        ).values_list(*columns)
    ]


def resting_askers() -> QuerySet[Dispatch]:
    """The workers that would give up their place if their checkout were clean.

    Not one that Coop asks for: its checkout fails the check, and would fail the next worker's too.
    """
    asking = resting().filter(question__dispatch=F("pk"))
    read_since = Q(session__moved_at__gte=F("question__created_at"))
    return asking.filter(read_since).exclude(shelves__state__in=UNSETTLED_STATES)


def is_in_use(host: str, folder: str) -> bool:
    return any((place.host, place.folder) == (host, folder) for place in places_taken())


def places_taken() -> list[Place]:
    return [worker.place for worker in _with_a_place(_workers(), _askers())]


def limits() -> Limits:
    rows = list(Limit.objects.values_list("host__name", "project__name", "workers", "per_checkout"))
    on_own_branches = Project.objects.filter(delivers_by_pull_request=True)
    return Limits(
        hosts={host: most for host, _, most, _ in rows if host and most is not None},
        projects={project: most for _, project, most, _ in rows if project and most is not None},
        checkouts={project: most for _, project, _, most in rows if most is not None}
        | dict.fromkeys(on_own_branches.values_list("name", flat=True), 1),
    )
