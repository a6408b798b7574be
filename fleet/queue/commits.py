"""The commits that must be in an entry's checkout before it starts."""

from collections.abc import Mapping
from typing import NamedTuple

from fleet.queue.rules import Spot
from ledger.models import Dependency, Dispatch, Evidence, Host, QueueEntry, Todo


class Need(NamedTuple):
    """What one predecessor committed."""

    host: Host
    folder: str
    began_at: Mapping[str, str]  # the checkout's tips at acceptance
    state: str  # of its evidence
    commits: tuple[str, ...]

    @property
    def comes_soon(self) -> bool:
        return self.state == Evidence.State.PENDING and self.host.reachable


Needs = dict[int, Need]


def needs_of(entry: QueueEntry, spot: Spot) -> Needs:
    """By todo. A predecessor that made no commits in the project passes on what it came after."""
    needs: Needs = {}
    followers, met = {entry.todo_id}, set[int]()
    while followers:
        before = Dependency.objects.filter(todo__in=followers)
        earlier = set(before.values_list("predecessor", flat=True)) - met
        met |= earlier
        needs |= _made_by(earlier, entry, spot)
        followers = earlier - needs.keys()
    return needs


def _made_by(todo_ids: set[int], entry: QueueEntry, spot: Spot) -> Needs:
    """Of a todo that was finished several times, the last round with commits."""
    results = Evidence.objects.filter(
        dispatch__todo__in=todo_ids,
        dispatch__todo__outcome=Todo.Outcome.COMPLETED,
        dispatch__project=entry.project_id,
        dispatch__state__in=[Dispatch.State.RESOLVED, Dispatch.State.CLOSED],
        dispatch__changes=True,
    ).select_related("dispatch__session__host", "dispatch__pull_request")
    needs: Needs = {}
    for evidence in results.defer("diff", "counted", "sighting").order_by("id"):
        dispatch, commits = evidence.dispatch, _of_the_result(evidence)
        host = dispatch.session.host
        # What could not be read is at least in the checkout where it was made.
        lost = evidence.state == Evidence.State.MISSING and (host.name, dispatch.folder) != spot
        if commits or lost or evidence.state == Evidence.State.PENDING:
            where = (host, dispatch.folder, dispatch.git_tips)
            needs[dispatch.todo_id] = Need(*where, evidence.state, commits)
    return needs


def _of_the_result(evidence: Evidence) -> tuple[str, ...]:
    """Where it worked alone, a commit that its script made is part of its work too."""
    if (pull := evidence.dispatch.pull_request) and pull.merge_commit:
        return (pull.merge_commit,)  # which stands for them, however it was merged
    return tuple(each["id"] for each in evidence.commits if each["own"] or not evidence.shared)
