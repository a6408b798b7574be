"""What every view of the workspace has in common."""

import functools
from typing import Any

from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.shortcuts import render

from control.signin.guard import View, owner_only
from ledger.models import Todo
from ledger.queries.lookups import todo_numbered
from ledger.queries.standing import derive, facts_of
from ledger.wire import terms
from ledger.wire.fields import Json, Shape, many, normalise
from ledger.wire.refusals import Conflict, Refused

TODOS = many("The chosen todos.", terms.TODO)


def workspace(view: View) -> View:
    """For the owner only. A refusal is a page, or for a script the API's error."""

    @functools.wraps(view)
    def answering(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        try:
            return view(request, **kwargs)
        except Refused as refusal:
            if "HX-Request" in request.headers:
                return JsonResponse(refusal.as_json(), status=refusal.status)
            context = {"message": refusal.message}
            return render(request, "workspace/refused.html", context, status=refusal.status)

    return owner_only(answering)


def query_of(request: HttpRequest, shape: Shape) -> Json:
    return normalise(shape, {name: request.GET.get(name) or None for name in shape}, "The address")


def chosen_todos(request: HttpRequest) -> list[Todo]:
    """One, or a list's selection."""
    if not (ids := TODOS.parse("id", request.GET.getlist("id"))):
        raise Refused("Select a todo first.")
    todos = Todo.objects.select_related("scope", "project").defer("body", "search_text")
    found = todos.in_bulk(ids)
    return [found.get(todo_id) or todo_numbered(todo_id) for todo_id in ids]


def as_they_stand(todos: list[Todo], action: str) -> Json:
    """What a dialog says of its todos, and the marks by which it is refused once it is stale."""
    facts = list(facts_of(todos).values())
    standings = list(map(derive, facts))
    if not any(action in standing.actions for standing in standings):
        raise Conflict(f"That cannot be done now. #{todos[0].pk} reads: {standings[0].label}.")
    return {
        "todos": todos,
        "seen": " ".join(standing.mark for standing in standings),
        "held": sum(todo.status == Todo.Status.TAKEN for todo in todos),
        "session": facts[0].session if len(facts) == 1 else None,
    }
