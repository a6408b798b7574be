"""The workspace's template tags."""

import functools
import secrets

from django import template
from django.template.context import RequestContext
from django.templatetags.static import static
from django.utils.html import format_html
from django.utils.safestring import SafeString

from activity.words import command_to_open
from control.signin.guard import device_of
from control.workspace import times
from control.workspace.markdown import rendered
from control.workspace.navigation import navigation_for
from ledger.models import Session
from ledger.queries.shapes import title_of
from ledger.wire.fields import Json
from ledger.wire.masking import excerpt
from ledger.wire.run_options import ANY
from ledger.wire.terms import NO_PROJECT
from ledger.wire.vendors import ANY_TITLE, REGISTRY

register = template.Library()
register.filter("markdown", rendered)
register.filter("chat_command", command_to_open)
register.filter("excerpt", excerpt)
register.filter("title_of", title_of)
register.filter("age", times.age)
register.filter("when", times.when)
register.filter("lasted", times.lasted)

DOORS = {
    "workspace": "in the workspace",
    "admin": "in the admin",
    "cli": "on the command line",
    "api": "through the API",
    "telegram": "on Telegram",
    "pippa": "in a Pippa conversation",
}
CHAT_SCHEMES = ("https://", *(vendor.link_scheme for vendor in REGISTRY.values()))


@register.simple_tag(takes_context=True)
def navigation(context: RequestContext) -> Json | None:
    """None when signed out."""
    request = context.get("request")
    if not (request and device_of(request)):
        return None
    return navigation_for(request, context.get("navigation_path") or request.path)


@functools.cache
def _symbol(kind: str, sprite: str, name: str) -> SafeString:
    return format_html(
        '<svg class="{}" aria-hidden="true"><use href="{}#{}"/></svg>', kind, static(sprite), name
    )


@register.simple_tag
def icon(name: str) -> SafeString:
    return _symbol("icon", "workspace/vendor/lucide/icons.svg", name)


@register.simple_tag
def glyph(name: str) -> SafeString:
    return _symbol("glyph", "workspace/glyphs.svg", name)


@register.simple_tag
def form_key() -> SafeString:
    """Live updates leave it alone, and the script renews it once its form has succeeded."""
    return format_html('<input type="hidden" name="key" value="{}">', secrets.token_hex(16))


@register.filter
def project_title(name: str) -> str:
    return "No repository" if name == NO_PROJECT else name


@register.filter
def vendor_title(name: str) -> str:
    return "Any vendor" if name == ANY else REGISTRY[name].title


@register.simple_tag
def any_vendor() -> str:
    return ANY_TITLE


@register.filter
def door(source: Json) -> str:
    return DOORS.get(source.get("surface", ""), "")


@register.filter
def chat_link(session: Session) -> str:
    """A link is a host's word, so only the vendors' own schemes are followed."""
    return session.link if session.link.startswith(CHAT_SCHEMES) else ""


@register.filter
def chat_verb(session: Session) -> str:
    return "Answer" if session.activity == Session.Activity.NEEDS_INPUT else "Open"
