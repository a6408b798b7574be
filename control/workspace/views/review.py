"""Stepping through the results that wait for review, and a project's check."""

from django.db.models import Count, Max, Min, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from control.operations.review import result_json
from control.workspace.diffs import commits_of
from control.workspace.views.pages import query_of, workspace
from ledger.models import Evidence, Project
from ledger.queries.evidence import result_numbered, to_review
from ledger.queries.lookups import in_use
from ledger.wire import terms
from ledger.wire.fields import Json
from ledger.wire.operations.places import RISK
from ledger.wire.operations.review import RESULT


@workspace
def review(request: HttpRequest) -> HttpResponse:
    """Once the result shown has been judged, the same address shows the next."""
    at, waiting = query_of(request, {"at": RESULT}).get("at", 0), to_review()
    # It never wraps round, or a result that came in would take the place of the one being read.
    if not (row := waiting.filter(id__gte=at).first()):
        context = {"stepping": True, "skipped": waiting.count()}
        return render(request, "workspace/results/review.html", context)
    place = waiting.aggregate(
        position=Count("id", filter=Q(id__lte=row.pk)),
        count=Count("id"),
        earlier=Max("id", filter=Q(id__lt=row.pk)),
        later=Min("id", filter=Q(id__gt=row.pk)),
    )
    context = {"stepping": True, **place, **_shown(row)}
    return render(request, "workspace/results/review.html", context)


@workspace
def result(request: HttpRequest, result_id: int) -> HttpResponse:
    row = result_numbered(RESULT.parse("id", result_id))
    context = {**_shown(row), "navigation_path": reverse("workspace:review")}
    return render(request, "workspace/results/review.html", context)


def _shown(row: Evidence) -> Json:
    todo = row.dispatch.todo
    return {
        "todo": todo,
        "row": row,
        "result": result_json(row),
        "commits": commits_of(row.commits, row.diff),
        "can_be_judged": todo.closed_by_id == row.dispatch_id,
    }


@workspace
def check_dialog(request: HttpRequest) -> HttpResponse:
    project = in_use(Project, query_of(request, {"name": terms.PROJECT.needed()})["name"])
    return render(
        request, "workspace/results/check_dialog.html", {"project": project, "risk": RISK}
    )
