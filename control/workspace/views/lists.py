"""Todos as a list, as a board, and in the palette."""

import contextlib
import re

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from control.workspace.cards import STAGE_FILTERS, cards_of, in_stage
from control.workspace.views.pages import query_of, workspace
from ledger.models import Scope
from ledger.queries.lookups import find_named, todo_numbered
from ledger.queries.standing import BLOCKED, DONE, OPEN, STARTING, WORKING
from ledger.queries.todos import PAGE
from ledger.wire import terms
from ledger.wire.fields import Json, choice, line
from ledger.wire.refusals import NotFound

STAGES = (OPEN._replace(label="Ready"), BLOCKED, STARTING, WORKING, DONE)
COLUMN = 15
IN_PALETTE = 6
STATUSES = tuple(STAGE_FILTERS)
FILTERS = {
    "scope": terms.SCOPE,
    "q": terms.WORDS.optional(""),
    "status": choice("A column of the board, or active.", STATUSES).optional("active"),
    "cursor": line("Where the page begins.", 40),
}


def _filters(request: HttpRequest) -> Json:
    """The scope is spelt as the ledger has it."""
    filters = {"scope": None, "cursor": None, **query_of(request, FILTERS)}
    if name := filters["scope"]:
        filters["scope"] = known.name if (known := find_named(Scope, name)) else name
    return {**filters, "in_scope": bool(name)}


@workspace
def todos(request: HttpRequest) -> HttpResponse:
    filters = _filters(request)
    narrowed = {name: filters[name] for name in ("scope", "q", "cursor")}
    page, more = in_stage(filters["status"], PAGE, **narrowed)
    context = {"cards": cards_of(page), "more": more, "statuses": STATUSES}
    return render(request, "workspace/list.html", {**filters, **context})


@workspace
def board(request: HttpRequest) -> HttpResponse:
    filters = _filters(request)
    pages = {
        head: in_stage(head.stage, COLUMN, scope=filters["scope"], q=filters["q"])
        for head in STAGES
    }
    # A todo that moves between two of these reads is drawn once, where it now stands.
    cards = cards_of({todo.pk: todo for page, _ in pages.values() for todo in page}.values())
    columns = [
        {"head": head, "cards": [c for c in cards if c.standing.stage == head.stage], "more": more}
        for head, (page, more) in pages.items()
        if page or head != BLOCKED
    ]
    return render(request, "workspace/board.html", {**filters, "columns": columns})


@workspace
def palette(request: HttpRequest) -> HttpResponse:
    q = query_of(request, FILTERS)["q"]
    found, _ = in_stage("active", IN_PALETTE, q=q)
    if room := IN_PALETTE - len(found):
        found += in_stage("done", IN_PALETTE, q=q)[0][:room]
    if number := re.fullmatch(r"#?(\d{1,9})", q):
        with contextlib.suppress(NotFound):
            found = list(dict.fromkeys([todo_numbered(int(number[1])), *found]))
    return render(request, "workspace/parts/found.html", {"cards": cards_of(found)})
