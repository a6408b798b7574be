"""Stepping through the results that wait for review, and a project's check."""

from collections.abc import Sequence

from django.db.models import Count, Max, Min, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from control.operations.review import for_review
from control.operations.second_thoughts import other_vendors, what_a_revert_undoes
from control.workspace.diffs import commit_of
from control.workspace.views.pages import chosen_todos, query_of, workspace
from ledger.models import Entry, Evidence, Project
from ledger.queries import answers
from ledger.queries.evidence import newest_result, result_numbered, to_review
from ledger.queries.lookups import in_use
from ledger.queries.rounds import rounds_of, unreviewed_before
from ledger.queries.shapes import entry_json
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
    rounds = rounds_of([todo.pk])[todo.pk]
    earlier, result = unreviewed_before(row, rounds), for_review(row, rounds)
    commits = {commit["id"]: (commit, each) for each in [*earlier, row] for commit in each.commits}
    declined = todo.thread.filter(dispatch__gt=row.dispatch_id, dispatch__state="declined")
    answer = declined.order_by("id").last() if todo.closed_by_id == row.dispatch_id else None
    return {
        "todo": todo,
        "row": row,
        "result": result,
        "story": _story(earlier, row),
        "answer": entry_json(answer) if answer else None,
        "commits": [commit_of(commit, each.diff) for commit, each in commits.values()],
        "can_be_judged": todo.closed_by_id == row.dispatch_id,
    }


def _story(earlier: Sequence[Evidence], row: Evidence) -> list[answers.Entry]:
    """The earlier rounds' reports, and the replies that led from one round to the next."""
    if not earlier:
        return []
    theirs = Q(type=Entry.Type.REPORT, dispatch__in=[each.dispatch_id for each in earlier])
    replies = Q(
        type=Entry.Type.REPLY,
        revision__gt=earlier[0].dispatch.shown_revision,
        created_at__lte=row.dispatch.ended_at,
    )
    return list(map(entry_json, row.dispatch.todo.thread.filter(theirs | replies).order_by("id")))


@workspace
def second_dialog(request: HttpRequest) -> HttpResponse:
    todos = chosen_todos(request)[:1]
    session = (row := newest_result(todos[0].pk)).dispatch.session
    vendors = [*other_vendors(session.host, session.vendor), session.vendor]
    context = {"todos": todos, "result": row, "session": session, "vendors": vendors}
    return render(request, "workspace/results/second_dialog.html", context)


@workspace
def revert_dialog(request: HttpRequest) -> HttpResponse:
    todos = chosen_todos(request)[:1]
    context = {"todos": todos, **what_a_revert_undoes(todos[0].pk)}
    return render(request, "workspace/results/revert_dialog.html", context)


@workspace
def check_dialog(request: HttpRequest) -> HttpResponse:
    project = in_use(Project, query_of(request, {"name": terms.PROJECT.needed()})["name"])
    return render(
        request, "workspace/results/check_dialog.html", {"project": project, "risk": RISK}
    )
