"""Evidence, checks and the results that wait for review."""

from collections.abc import Sequence

from django.db.models import F, QuerySet

from ledger.models import Check, Dispatch, Evidence, Todo
from ledger.queries.lookups import dispatches, todo_numbered
from ledger.queries.pull_requests import pull_request_json
from ledger.queries.shapes import moment
from ledger.wire.fields import Json
from ledger.wire.masking import mask
from ledger.wire.refusals import Conflict, NotFound

TOKEN_KINDS = ("input", "cached", "output")


def evidence() -> QuerySet[Evidence]:
    related = (
        "dispatch__session__host",
        "dispatch__project",
        "dispatch__pull_request",
        "dispatch__todo",
    )
    bulky = ("counted", "diff", "dispatch__todo__body", "dispatch__todo__search_text")
    return Evidence.objects.select_related(*related).defer(*bulky)


def to_review() -> QuerySet[Evidence]:
    """Oldest first. A result whose todo has been reopened is no longer one."""
    awaited = evidence().filter(verdict=Evidence.Verdict.AWAITED)
    return awaited.filter(dispatch__todo__closed_by=F("dispatch")).order_by("id")


def result_numbered(result_id: int) -> Evidence:
    if found := evidence().filter(pk=result_id).first():
        return found
    raise NotFound(f"There is no result {result_id}. A todo's evidence lists its results.")


def newest_result(todo_id: int, seen: int | None = None) -> Evidence:
    todo = todo_numbered(todo_id)
    if todo.closed_by_id and (found := evidence().filter(dispatch=todo.closed_by_id).first()):
        if seen not in (None, found.pk):
            raise Conflict(f"#{todo_id} has a newer result than the one that you saw. Look again.")
        return found
    why = "no worker closed it" if todo.status == Todo.Status.DONE else f"it is {todo.status}"
    raise Conflict(f"#{todo_id} has no result to review: {why}.")


def checkout_mates(dispatch: Dispatch) -> list[Dispatch]:
    """The other bindings that had the same checkout at some time while this one did."""
    here = dispatches().filter(session__host=dispatch.session.host_id, folder=dispatch.folder)
    others = here.exclude(pk=dispatch.pk)
    mates = [
        *others.filter(state=Dispatch.State.ACCEPTED),
        *others.filter(ended_at__gte=dispatch.accepted_at),
    ]
    return [
        mate
        for mate in mates
        if mate.accepted_at and not (dispatch.ended_at and mate.accepted_at > dispatch.ended_at)
    ]


def check_json(check: Check) -> Json:
    return {
        "id": check.pk,
        "state": check.state,
        "command": mask(check.command),
        "started_at": moment(check.created_at),
        "ended_at": moment(check.ended_at),
        "ending": check.ending or None,
        "output": check.output,
    }


def evidence_json(row: Evidence, earlier: Sequence[Evidence] = ()) -> Json:
    """With `earlier` rounds, its commits and files are theirs too."""
    dispatch, rounds = row.dispatch, [*earlier, row]
    commits = {commit["id"]: commit for each in rounds for commit in each.commits}.values()
    own = [commit for commit in commits if commit["own"]]
    return {
        "id": row.pk,
        "todo_id": dispatch.todo_id,
        "ended": dispatch.state,
        "ended_at": moment(row.result_at),
        "vendor": dispatch.session.vendor,
        "model": row.model or None,
        "host": dispatch.session.host.name,
        "project": dispatch.project.name if dispatch.project else None,
        "state": row.state,
        "problem": _problem(row) or None,
        "in_repository": row.sighting.get("in_repository"),
        "branch": row.sighting.get("branch") or None,
        "pull_request": pull_request_json(dispatch.pull_request),
        "changed_nothing": all(each.sighting.get("changed_nothing") for each in rounds),
        "seen_at": moment(row.sighted_at),
        "seen_late": row.was_sighted_late,
        "shared_checkout": row.shared,
        "commits": own,
        "unattributed_commits": [commit for commit in commits if not commit["own"]],
        "other_commits": row.other_commits,
        "files": _files(own),
        "pushed": all(commit["pushed"] for commit in own) if own else None,
        "uncommitted": row.sighting.get("uncommitted"),
        "uncommitted_count": row.sighting.get("uncommitted_count"),
        "tokens": _tokens(row),
        "review": {"verdict": row.verdict, "at": moment(row.reviewed_at)} if row.verdict else None,
        "came_back_unchanged": row.came_back_unchanged,
    }


def _problem(row: Evidence) -> str:
    host = row.dispatch.session.host
    if row.state == Evidence.State.PENDING and not host.reachable:
        return f"{host} is away. Coop gathers the evidence when it is back."
    return row.problem


def _files(commits: list[Json]) -> list[Json]:
    """Each file once, with the lines of all its commits. A binary file has no count."""
    files: dict[str, Json] = {}
    for file in (file for commit in commits for file in commit["files"]):
        total = files.setdefault(file["path"], {**file, "added": 0, "removed": 0})
        total["added"] += file["added"]
        total["removed"] += file["removed"]
    return list(files.values())


def _tokens(row: Evidence) -> Json | None:
    counts = {kind: getattr(row, f"{kind}_tokens") for kind in TOKEN_KINDS}
    return None if row.output_tokens is None else {**counts, "total": sum(counts.values())}
