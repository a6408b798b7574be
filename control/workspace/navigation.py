"""What the sidebar holds, on the workspace's pages and the admin's alike."""

from typing import NamedTuple

from django.http import HttpRequest
from django.urls import reverse

from control.workspace.needs import items_for, needs_of
from ledger.models import Scope
from ledger.wire.fields import Json, fold
from ledger.wire.terms import PRIORITIES

SCOPES_SHOWN = 12
SCOPES_OFFERED = 200


class Place(NamedTuple):
    name: str
    label: str
    icon: str
    key: str
    on_phone: bool = True  # in the tab bar; the others are in the palette

    @property
    def path(self) -> str:
        return reverse(f"workspace:{self.name}")


PLACES = (
    Place("home", "Needs you", "inbox", "g n"),
    Place("todos", "Todos", "list-todo", "g t"),
    Place("board", "Board", "square-kanban", "g b"),
    Place("queue", "Queue", "list-ordered", "g q", on_phone=False),
    Place("review", "Review", "eye", "g r"),
    Place("morning", "Morning", "clock", "g m", on_phone=False),
    Place("fleet", "Fleet", "server", "g f", on_phone=False),
    Place("timeline", "Timeline", "chart-gantt", "g d", on_phone=False),
    Place("usage", "Usage", "chart-column", "g u", on_phone=False),
)


def navigation_for(request: HttpRequest, path: str) -> Json:
    names = list(
        Scope.objects.filter(archived=False).values_list("name", flat=True)[:SCOPES_OFFERED]
    )
    filtered = fold(request.GET.get("scope", "")) if path == reverse("workspace:todos") else ""
    scope = next((name for name in names[:SCOPES_SHOWN] if fold(name) == filtered), None)
    return {
        "places": PLACES,
        "here": None if scope else "/" + path.split("/")[1],
        "scopes": names,
        "listed_scopes": names[:SCOPES_SHOWN],
        "scope": scope,
        "priorities": PRIORITIES,
        "count": len(needs_of(items_for(request))),
    }
