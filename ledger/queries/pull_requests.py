"""Pull requests, and the checkouts that are on their branches."""

from django.db.models import Q, QuerySet

from ledger.models import Dispatch, Project, PullRequest
from ledger.wire.fields import Json

State = PullRequest.State
# For dispatches: the checkout is on its branch, or on the way there.
SWITCHED = Q(switch__in=Dispatch.Switch.values)


def unmerged(todo_id: int, project: Project) -> QuerySet[PullRequest]:
    rows = PullRequest.objects.filter(todo=todo_id, project=project)
    return rows.exclude(state=State.MERGED).order_by("-id")


def is_delivered_by_one(todo_id: int, project: Project) -> bool:
    """One that is open takes the todo's further work, also if the project has changed its way."""
    return project.delivers_by_pull_request or (
        unmerged(todo_id, project).filter(state=State.OPEN).exists()
    )


def switched_in(host_id: int, folder: str) -> QuerySet[Dispatch]:
    return Dispatch.objects.filter(SWITCHED, session__host=host_id, folder=folder)


def leaving() -> QuerySet[Dispatch]:
    """Their workers have ended or given up their places, and their checkouts are not yet back."""
    rests = Q(standby__isnull=False, switch=Dispatch.Switch.MADE)
    return Dispatch.objects.filter(SWITCHED, rests | Q(ended_at__isnull=False))


def pull_request_json(pull: PullRequest | None) -> Json | None:
    if not (pull and pull.number):
        return None
    shown = {name: getattr(pull, name) for name in ("number", "url", "state", "branch", "base")}
    return {**shown, "problem": pull.problem or None}
