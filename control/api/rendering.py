"""What the API leaves out: it has no cookies, pages or files, and answers only in JSON."""

from collections.abc import Callable, Iterable
from typing import Any

import msgspec
from django.http import HttpRequest, HttpResponseBase
from django.urls import resolve
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.renderers import BaseRenderer

Handler = Callable[[HttpRequest], HttpResponseBase]

PREFIX = "/api/"


def shortcut(to_pages: Handler) -> Handler:
    """The middleware after this one is for pages alone."""

    def handle(request: HttpRequest) -> HttpResponseBase:
        if not request.path_info.startswith(PREFIX):
            return to_pages(request)
        match = resolve(request.path_info)
        response: Any = match.func(request, **match.kwargs)
        return response if response.streaming else response.render()  # type: ignore[no-any-return]

    return handle


class JsonRenderer(BaseRenderer):
    """Eight times as quick as DRF's own."""

    media_type = "application/json"
    charset = None

    def render(self, data: Any, *_: Any, **__: Any) -> bytes:
        return msgspec.json.encode(data)


class AlwaysJson(BaseContentNegotiation):
    def select_renderer(
        self, request: Any, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        [renderer] = renderers
        return renderer, renderer.media_type
