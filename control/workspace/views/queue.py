"""The queue's page, and the dialog that sets a limit."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from control.workspace.views.pages import query_of, workspace
from fleet.queue import overview, rate_limits
from ledger.models import Host, Project, Todo
from ledger.queries.lookups import in_use
from ledger.queries.standing import derive, facts_of
from ledger.wire import terms

ENTRIES_SHOWN = 200


@workspace
def queue(request: HttpRequest) -> HttpResponse:
    shown = overview.overview()
    waiting = [entry for entry in shown["items"] if entry["state"] == "waiting"]
    started = [entry for entry in shown["items"] if entry["state"] == "started"]
    drawn = started + waiting[:ENTRIES_SHOWN]
    todos = Todo.objects.filter(pk__in=[entry["todo_id"] for entry in drawn])
    facts = facts_of(todos.defer("body", "search_text"))
    for entry in drawn:
        entry["standing"] = derive(facts[entry["todo_id"]])
    context = {
        **shown,
        "started": started,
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
