"""Coop's messages in a page."""

import re

from django import template
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

register = template.Library()


@register.filter
def with_code(message: object) -> SafeString:
    """Messages are written for terminals too, with commands in backticks."""
    return mark_safe(re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(str(message))))
