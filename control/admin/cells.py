"""A column's value as HTML. Whatever people wrote stays text."""

import json
from collections.abc import Callable
from datetime import datetime
from typing import Any

from django.contrib import admin
from django.db import models
from django.urls import NoReverseMatch, reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.text import capfirst

from ledger.models import Named, Todo
from ledger.wire.wording import cut

Column = models.Field[Any, Any]
BRIEF = 120


def url_of(model: type[models.Model], page: str, *args: object) -> str:
    return reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_{page}", args=args)


def is_named(column: Column) -> bool:
    """Whether it points at a scope, project or host, of which there are few."""
    return isinstance(column, models.ForeignKey) and issubclass(column.related_model, Named)


def brief(row: models.Model, column: Column) -> SafeString:
    """For a list: one short line, and no query."""
    value = getattr(row, column.attname)
    if isinstance(column, models.ForeignKey) and value and not is_named(column):
        mark = "#" if column.related_model is Todo else ""
        return _link(column.related_model, value, f"{mark}{value}")
    if value and isinstance(value, dict | list):
        return format_html("<code>{}</code>", cut(json.dumps(value, ensure_ascii=False), BRIEF))
    if value and isinstance(value, str) and not column.choices:
        return format_html(
            '<span class="{}">{}</span>', "long" * (len(value) > 30), cut(value, BRIEF)
        )
    return whole(row, column)


def whole(row: models.Model, column: Column) -> SafeString:
    match value := getattr(row, column.name):
        case _ if value in column.empty_values:
            return SafeString("")
        case models.Model():
            return _link(type(value), value.pk, cut(str(value), BRIEF))
        case bool():
            return SafeString("yes" if value else "no")
        case datetime():
            return moment(value)
        case dict() | list():
            return format_html("<pre>{}</pre>", json.dumps(value, ensure_ascii=False, indent=2))
        case _ if column.choices:
            word = value if isinstance(value, str) else dict(column.flatchoices).get(value, value)
            return format_html('<span class="tag" data-value="{0}">{0}</span>', word)
    return format_html("{}", value)


def list_column(column: Column) -> Callable[[models.Model], str]:
    """For `list_display`. Django's own column would load the related row, and cut no text."""

    @admin.display(description=column.verbose_name)
    def cell(row: models.Model) -> str:
        label, shown = capfirst(column.verbose_name), brief(row, column)
        return shown and format_html('<span data-label="{}">{}</span>', label, shown)

    return cell


@admin.display(description="No.")
def number(row: models.Model) -> int:
    return int(row.pk)


def moment(at: datetime) -> SafeString:
    local = timezone.localtime(at)
    shown = f"{local:%Y-%m-%d %H:%M:%S}"
    return format_html(
        '<time datetime="{}" title="{}">{}</time>', at.isoformat(), local.tzinfo, shown
    )


def _link(model: type[models.Model], pk: object, words: str) -> SafeString:
    try:
        return format_html('<a href="{}">{}</a>', url_of(model, "change", pk), words)
    except NoReverseMatch:
        return format_html("{}", words)
