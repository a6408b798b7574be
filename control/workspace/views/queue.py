"""The queue's page, and the dialogs that set a limit."""

from itertools import pairwise

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from control.workspace.views.pages import query_of, workspace
from fleet.queue import budgets, overview, rate_limits
from ledger.models import Host, Project, QueueEntry
from ledger.queries.lookups import in_use
from ledger.wire import terms
from ledger.wire.operations import OPERATIONS

ENTRIES_SHOWN = 200


@workspace
def queue(request: HttpRequest) -> HttpResponse:
    shown = overview.overview()
    waiting = [entry for entry in shown["items"] if entry["state"] == QueueEntry.State.WAITING]
    for ahead, entry in pairwise(waiting):
        entry["ahead"] = ahead["todo_id"]
    context = {
        **shown,
        "started": [
            entry for entry in shown["items"] if entry["state"] == QueueEntry.State.STARTED
        ],
        "waiting": waiting[:ENTRIES_SHOWN],
        "count": len(waiting),
        "rate_limits": sorted(rate_limits.holding().items()),
    }
    return render(request, "workspace/queue/page.html", context)


@workspace
def limit_dialog(request: HttpRequest, kind: str) -> HttpResponse:
    wanted = query_of(request, {"name": terms.HOST.needed()})["name"]
    name = (in_use(Host, wanted) if kind == "host" else in_use(Project, wanted)).name
    [place] = [each for each in overview.limits()[f"{kind}s"] if each["name"] == name]
    return render(request, "workspace/queue/limit.html", {"kind": kind, "place": place})


@workspace
def budget_dialog(request: HttpRequest) -> HttpResponse:
    field = OPERATIONS["queue.limit"].fields["vendor"]
    vendor = query_of(request, {"vendor": field.needed()})["vendor"]
    [budget] = [each for each in budgets.overview() if each["name"] == vendor]
    return render(request, "workspace/queue/budget.html", {"budget": budget})
