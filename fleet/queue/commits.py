"""The commits that must be in an entry's checkout before it starts."""

from typing import NamedTuple

from ledger.models import Evidence, QueueEntry


class Need(NamedTuple):
    """What one predecessor committed."""

    host: str
    commits: tuple[str, ...] = ()
    known: bool = True  # its evidence has been gathered
    soon: bool = False  # or will be in a moment


Needs = dict[int, Need]


def needs_of(entry: QueueEntry) -> Needs:
    """By predecessor. Of one that was finished several times, the last round with commits."""
    results = Evidence.objects.filter(
        dispatch__todo__dependents__todo=entry.todo_id,
        dispatch__project=entry.project_id,
        dispatch__state__in=["resolved", "closed"],
        dispatch__changes=True,
    ).select_related("dispatch__session__host")
    needs: Needs = {}
    for evidence in results.defer("diff", "counted", "sighting").order_by("id"):
        todo_id, host = evidence.dispatch.todo_id, evidence.dispatch.session.host
        if evidence.state == Evidence.State.PENDING:
            needs[todo_id] = Need(host.name, known=False, soon=host.reachable)
        elif commits := _of_the_result(evidence):
            needs[todo_id] = Need(host.name, commits)
    return needs


def _of_the_result(evidence: Evidence) -> tuple[str, ...]:
    """Where it worked alone, a commit that its script made is part of its work too."""
    return tuple(each["id"] for each in evidence.commits if each["own"] or not evidence.shared)
