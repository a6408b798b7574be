from collections.abc import Mapping
from typing import Any

from rest_framework.renderers import JSONRenderer


class SizedJSON(JSONRenderer):
    """An answer that states its length is not sent in chunks, which Coop's client relies on."""

    def render(
        self,
        data: Any,
        accepted_media_type: str | None = None,
        renderer_context: Mapping[str, Any] | None = None,
    ) -> bytes:
        content = super().render(data, accepted_media_type, renderer_context)
        if renderer_context:
            renderer_context["response"]["Content-Length"] = len(content)
        return content
