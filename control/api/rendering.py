"""The API answers only in JSON."""

from collections.abc import Iterable
from typing import Any

import msgspec
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.renderers import BaseRenderer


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
