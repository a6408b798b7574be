"""Markdown from anyone, as HTML that can do nothing and load nothing."""

import functools
from collections.abc import Sequence
from typing import Any

import nh3
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

_TAGS = "a blockquote br code em h3 h4 h5 h6 hr li ol p pre s strong table tbody td th thead tr ul"
_CLEANER = nh3.Cleaner(
    tags=set(_TAGS.split()),
    attributes={"a": {"href", "title"}, "ol": {"start"}},
    url_schemes={"http", "https", "mailto"},
    set_tag_attribute_values={"a": {"target": "_blank"}},
)


def _image_as_link(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    address = tokens[index].attrGet("src")
    return format_html('<a href="{}">Image: {}</a>', address, tokens[index].content or address)


def _lower_headings(state: StateCore) -> None:
    """The page has the first two levels."""
    for token in state.tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) + 2, 6)}"


_PARSER = MarkdownIt("gfm-like", {"html": False, "breaks": True})
_PARSER.add_render_rule("image", _image_as_link)
_PARSER.core.ruler.push("lower_headings", _lower_headings)
# Otherwise README.md and setup.py would be addresses in Moldova and Paraguay.
_PARSER.linkify.set({"fuzzy_link": False, "fuzzy_email": False})  # type: ignore[union-attr]


@functools.lru_cache(maxsize=256)
def rendered(text: str) -> SafeString:
    return mark_safe(_CLEANER.clean(_PARSER.render(text)))
