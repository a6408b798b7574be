"""Todos as a list, as a board, and in the palette."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from control.workspace.cards import STAGE_FILTERS, cards_of, in_stage
from control.workspace.views.pages import query_of, workspace
from ledger.models import Project, Scope
from ledger.queries.lookups import find_named
from ledger.queries.standing import BLOCKED, DONE, OPEN, STARTING, WORKING
from ledger.queries.todos import PAGE, elsewhere
from ledger.wire import terms
from ledger.wire.fields import Json, choice, fold, line
from ledger.wire.wording import other_matches

STAGES = (OPEN._replace(label="Ready"), BLOCKED, STARTING, WORKING, DONE)
WHOLE = ("active", "done", "any")
COLUMN = 15
IN_PALETTE = 6
STATUSES = tuple(STAGE_FILTERS)
FILTERS = {
    "scope": terms.SCOPE,
    "project": terms.PROJECT,
    "q": terms.WORDS.optional(""),
    "status": choice("A column of the board, or active.", STATUSES).optional("active"),
    "cursor": line("Where the page begins.", 40),
}


def _filters(request: HttpRequest) -> Json:
    """The scope is spelt as the ledger has it."""
    filters = {"scope": None, "project": None, "cursor": None, **query_of(request, FILTERS)}
    if name := filters["scope"]:
        filters["scope"] = known.name if (known := find_named(Scope, name)) else name
    projects = Project.objects.filter(archived=False).values_list("name", flat=True)
    return {**filters, "in_scope": bool(name), "projects": list(projects)}


@workspace
def todos(request: HttpRequest) -> HttpResponse:
    filters = _filters(request)
    narrowed = {name: filters[name] for name in ("scope", "project", "q")}
    page, more = in_stage(stage := filters["status"], PAGE, cursor=filters["cursor"], **narrowed)
    # Ready and the like are parts of a status, so the rest is counted only when they are empty.
    counts = (
        elsewhere(stage if stage in WHOLE else "", **narrowed) if stage in WHOLE or not page else {}
    )
    context = {
        "cards": cards_of(page, filters["q"]),
        "more": more,
        "statuses": STATUSES,
        "elsewhere": counts and other_matches(counts),
    }
    return render(request, "workspace/list.html", {**filters, **context})


@workspace
def board(request: HttpRequest) -> HttpResponse:
    filters = _filters(request)
    pages = {
        head: in_stage(
            head.stage, COLUMN, scope=filters["scope"], project=filters["project"], q=filters["q"]
        )
        for head in STAGES
    }
    # A todo that moves between two of these reads is drawn once, where it now stands.
    cards = cards_of(
        {todo.pk: todo for page, _ in pages.values() for todo in page}.values(), filters["q"]
    )
    columns = [
        {"head": head, "cards": [c for c in cards if c.standing.stage == head.stage], "more": more}
        for head, (page, more) in pages.items()
        if page or head != BLOCKED
    ]
    return render(request, "workspace/board.html", {**filters, "columns": columns})


@workspace
def palette(request: HttpRequest) -> HttpResponse:
    q = query_of(request, FILTERS)["q"]
    found, more = in_stage("any", IN_PALETTE, q=q)
    scopes = Scope.objects.filter(archived=False)
    for word in fold(q).replace("#", " ").removeprefix("scope:").split():
        scopes = scopes.filter(folded_name__contains=word)
    names = scopes.values_list("name", flat=True)[:IN_PALETTE]
    context = {"cards": cards_of(found, q), "more": more, "q": q, "scopes": names}
    return render(request, "workspace/parts/found.html", context)
