"""What every view of the workspace has in common."""

import functools
from typing import Any

from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.shortcuts import render

from control.signin.guard import View, owner_only
from ledger.models import Todo
from ledger.queries.lookups import todo_numbered
from ledger.wire import terms
from ledger.wire.fields import Json, Shape, many, normalise
from ledger.wire.refusals import Refused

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
