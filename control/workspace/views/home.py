"""The first page: what needs you, what is under way, and what is next."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from activity.notify.inbox import NEWS
from control.workspace.cards import cards_of, in_stage
from control.workspace.needs import items_for, needs_of, newest_of, with_results
from control.workspace.views.pages import query_of, workspace
from ledger.models import Assignment, Checkout, Dispatch, Host
from ledger.queries.shapes import host_json
from ledger.wire.fields import Json, number
from ledger.wire.terms import OFFICE

NEEDS = 12
UNDER_WAY = 12
NEXT = 6
BUSY = ("starting", "working")
SHOWN = {"show": number("How many items to show.", 1, 1000).optional(NEEDS)}


@workspace
def home(request: HttpRequest) -> HttpResponse:
    upcoming, _ = in_stage("open", NEXT)
    if not (Assignment.objects.exists() or Dispatch.objects.exists()):
        return render(
            request, "workspace/welcome.html", {**_first_steps(), "cards": cards_of(upcoming)}
        )
    needs, shown = needs_of(items_for(request)), query_of(request, SHOWN)["show"]
    busy = [todo for stage in BUSY for todo in in_stage(stage, UNDER_WAY + 1)[0]]
    cards = cards_of(dict.fromkeys([*busy[:UNDER_WAY], *upcoming]))
    context = {
        "needs": with_results(needs[:shown]),
        "hidden": len(needs[shown:]),
        "show_next": shown + 2 * NEEDS,
        "news": sum(need.item.type in NEWS for need in needs),
        "newest_news": newest_of(items_for(request)),
        "under_way": [card for card in cards if card.standing.stage in BUSY],
        "more_under_way": len(busy) > UNDER_WAY,
        "upcoming": [card for card in cards if card.standing.stage == "open"],
    }
    return render(request, "workspace/home.html", context)


def _first_steps() -> Json:
    return {
        "office": host_json(Host.objects.get(folded_name=OFFICE)),
        "checkout": Checkout.objects.select_related("project").first(),
    }


@workspace
def navigation(request: HttpRequest) -> HttpResponse:
    """The shell alone, from which a model page takes its sidebar."""
    path = "/" + request.GET.get("path", "").lstrip("/")
    return render(request, "workspace/page.html", {"navigation_path": path})
