"""What every view of the workspace has in common."""

import functools
from typing import Any

from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.shortcuts import render

from control.signin.guard import View, owner_only
from ledger.wire.fields import Json, Shape, normalise
from ledger.wire.refusals import Refused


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
            return render(request, "almanac/refused.html", context, status=refusal.status)

    return owner_only(answering)


def query_of(request: HttpRequest, shape: Shape) -> Json:
    return normalise(shape, {name: request.GET.get(name) or None for name in shape}, "The address")
