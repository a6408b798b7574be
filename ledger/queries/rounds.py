"""A todo's work over all its rounds, and the later work that builds on it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from django.db.models import Q

from ledger.models import Child, Dependency, Evidence, Todo
from ledger.queries.evidence import evidence
from ledger.queries.shapes import mention_json
from ledger.wire.fields import Json
from ledger.wire.refusals import Conflict

SETTLED = (Evidence.Verdict.GOOD, Evidence.Verdict.REVERTED)
FILES_NAMED = 3


def rounds_of(todo_ids: Iterable[int]) -> dict[int, list[Evidence]]:
    """Each todo's evidence, oldest first."""
    found = defaultdict(list)
    for row in evidence().filter(dispatch__todo__in=todo_ids).order_by("id"):
        found[row.dispatch.todo_id].append(row)
    return found


def unreviewed_before(result: Evidence, rounds: Sequence[Evidence]) -> list[Evidence]:
    """The rounds that a verdict on it also covers: those since the last that was accepted."""
    earlier = [row for row in rounds if row.pk < result.pk]
    settled = max((row.pk for row in earlier if row.verdict in SETTLED), default=0)
    return [row for row in earlier if row.pk > settled]


def commits_of(todo_id: int) -> list[Json]:
    """Oldest first, over the rounds since it was last reverted. All of them, or it refuses."""
    rounds = rounds_of([todo_id])[todo_id]
    undone = max((r.pk for r in rounds[:-1] if r.verdict == Evidence.Verdict.REVERTED), default=0)
    rounds = [row for row in rounds if row.pk > undone and row.dispatch.changes_a_checkout]
    for row in rounds:
        if row.state == Evidence.State.PENDING:
            raise Conflict(
                f"Coop has yet to read the commits of #{todo_id} on {row.dispatch.session.host}. "
                "Try again when its evidence is in."
            )
        if row.state == Evidence.State.MISSING:
            raise Conflict(f"Coop could not read the commits of #{todo_id}. {row.problem}")
    return list({commit["id"]: commit for row in rounds for commit in row.commits}.values())


def built_on(result: Evidence, commits: Sequence[Json]) -> list[Json]:
    """The todos that come after its todo, and those that have changed its files since."""
    dispatch, paths = result.dispatch, _paths(commits)
    why = dict.fromkeys(_downstream(dispatch.todo_id), "comes after it")
    first = Evidence.objects.filter(dispatch__todo=dispatch.todo_id).earliest("id")
    later = Evidence.objects.filter(pk__gt=first.pk, dispatch__project=dispatch.project_id)
    for todo_id, made in later.values_list("dispatch__todo", "commits").iterator():
        if shared := sorted(paths & _paths(made)):
            more = " and more" if shared[FILES_NAMED:] else ""
            why[todo_id] = f"also changed {', '.join(shared[:FILES_NAMED])}{more}"
    its_own = Q(pk=dispatch.todo_id) | Q(children__todo=dispatch.todo_id)
    reverts = Q(as_child__parent=dispatch.todo_id, as_child__kind=Child.Kind.REVERT)
    todos = Todo.objects.filter(pk__in=why).exclude(its_own).exclude(reverts)
    kept = todos.exclude(outcome=Todo.Outcome.DROPPED).defer("body", "search_text")
    return [{**mention_json(todo), "why": why[todo.pk]} for todo in kept.order_by("id")]


def _paths(commits: Iterable[Json]) -> set[str]:
    return {file["path"] for commit in commits if commit["own"] for file in commit["files"]}


def _downstream(todo_id: int) -> set[int]:
    found, edge = set[int](), {todo_id}
    while edge:
        followers = Dependency.objects.filter(predecessor__in=edge).values_list("todo", flat=True)
        edge = set(followers) - found
        found |= edge
    return found
