"""What every table's pages do: list, search, filter, show a row and its history, correct it."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlencode

from django.contrib import admin, messages
from django.contrib.admin.options import IncorrectLookupParameters
from django.core.exceptions import BadRequest
from django.db import models
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import URLPattern, path
from django.utils.text import capfirst
from django.views.decorators.http import require_safe

from control.admin import cells
from control.admin.cells import Column, is_named, url_of
from control.admin.corrections import Correction, CorrectionForm
from control.admin.listing import CURSOR, Listing, RecentValues, in_any, matching
from control.api.errors import as_refusal
from control.signin.guard import origin_of
from ledger.models import Event, Todo

HISTORY_TAIL = 20
LABEL_WIDTH = 40


class Table(admin.ModelAdmin[Any]):
    """It has no page that adds, saves or deletes. Any model gets useful pages from it as it is."""

    about = ""
    list_display: Sequence[str] = ()  # type: ignore[assignment]
    corrections: Sequence[Correction] = ()
    actions = None
    ordering = ("-pk",)
    list_per_page = 50
    preserve_filters = False
    empty_value_display = ""
    show_facets = admin.ShowFacets.NEVER

    def get_urls(self) -> list[URLPattern]:
        pages: dict[str, tuple[str, Any]] = {
            "changelist": ("", require_safe(self.list_page)),
            "change": ("<int:pk>/change/", require_safe(self.row_page)),
            "correct": ("<int:pk>/correct/<command>/", self.correction_page),
        }
        prefix = f"{self.opts.app_label}_{self.opts.model_name}"
        return [
            path(route, self.admin_site.admin_view(view), name=f"{prefix}_{name}")
            for name, (route, view) in pages.items()
        ]

    @property
    def title(self) -> str:
        return str(capfirst(self.opts.verbose_name_plural))

    @property
    def url(self) -> str:
        return url_of(self.model, "changelist")

    @property
    def shown(self) -> list[Column]:
        """Hashes and folded copies are not editable, and are left out."""
        return [field for field in self.opts.fields if field.editable and not field.primary_key]

    @property
    def listed(self) -> list[Any]:
        return [self.opts.get_field(name) for name in self.list_display] or self.shown[:6]

    def holding(self, words: list[str]) -> Q:
        return in_any([f for f in self.opts.fields if not f.name.endswith("_hash")], words)

    def history(self, row: Any) -> dict[str, Any]:
        """The filter that finds the row's events."""
        return {"table": self.opts.model_name, "row": row.pk}

    def todo_of(self, row: Any) -> Todo | None:
        return getattr(row, "todo", None) or getattr(getattr(row, "dispatch", None), "todo", None)

    # What Django's ChangeList asks.

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[Listing]:
        return Listing

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).only(*(column.name for column in self.listed))

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        return [cells.number, *map(cells.list_column, self.listed)]

    def get_list_select_related(self, request: HttpRequest) -> list[str]:
        return [column.name for column in self.listed if is_named(column)]

    def get_list_filter(self, request: HttpRequest) -> list[Any]:
        columns = [column for column in self.shown if column.choices or column in self.listed]
        return [*filter(None, map(_filter_for, columns)), *self.list_filter]

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Any], search_term: str
    ) -> tuple[QuerySet[Any], bool]:
        return queryset.filter(matching(self.model, search_term, self.holding)), False

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        name, _, rest = lookup.partition("__")
        is_plain = rest in ("", "exact", "isnull", "gte", "lt", "id__exact") and "\0" not in value
        return is_plain and name in {"id", *(column.name for column in self.shown)}

    # The pages.

    def list_page(self, request: HttpRequest) -> HttpResponse:
        try:
            listing: Any = self.get_changelist_instance(request)
        except IncorrectLookupParameters as error:
            raise BadRequest from error
        context = {
            "listing": listing,
            "opts": self.opts,
            "filters": [_menu(spec, listing) for spec in listing.filter_specs],
            "kept": [(n, v) for n, v in listing.params.items() if n not in ("q", CURSOR)],
            "older": listing.older and listing.get_query_string({CURSOR: listing.older}),
            "newest": CURSOR in listing.params and listing.get_query_string(),
        }
        return self._render(request, "list", self.title, context)

    def row_page(self, request: HttpRequest, pk: int) -> HttpResponse:
        row = get_object_or_404(self.model, pk=pk)
        history = self.history(row)
        events = list(Event.objects.filter(**history).order_by("-pk")[: HISTORY_TAIL + 1])
        context = {
            "row": row,
            "values": [(column, cells.whole(row, column)) for column in self.shown],
            "corrections": [
                (correction.label, url_of(self.model, "correct", pk, correction.command))
                for correction in self.corrections
                if correction.applies(row)
            ],
            "todo": self.todo_of(row),
            "related": self._related(row),
            "events": [
                (event, cells.moment(event.at), {**event.data, **event.message}.get("reason"))
                for event in events[:HISTORY_TAIL]
            ],
            "has_more_events": len(events) > HISTORY_TAIL,
            "history": urlencode(history),
        }
        return self._render(request, "row", str(row), context)

    def correction_page(self, request: HttpRequest, pk: int, command: str) -> HttpResponse:
        row = get_object_or_404(self.model, pk=pk)
        if not (correction := next((c for c in self.corrections if c.command == command), None)):
            raise Http404
        back, sent = url_of(self.model, "change", pk), request.method == "POST"
        if not (sent or correction.applies(row)):
            messages.warning(request, f"{correction.label} no longer applies to this row.")
            return redirect(back)
        form = CorrectionForm(correction, row, request.POST if sent else None)
        refusal = None
        if form.is_bound:
            try:
                form.submit(origin_of(request))
            except Exception as error:
                if not (refusal := as_refusal(error)):
                    raise
                form.offer_again(**correction.subject(self.model._base_manager.get(pk=pk)))
            else:
                messages.success(request, f"{correction.label}: done, and kept in the history.")
                return redirect(back)
        todo = self.todo_of(row)
        context = {"row": row, "todo": todo, "form": form, "back": back, "refusal": refusal}
        return self._render(request, "correct", correction.label, context)

    def _related(self, row: models.Model) -> list[tuple[str, str]]:
        """The lists of the rows that point at this one."""
        return [
            (table.title + _role(link.field), f"{table.url}?{_lookup(link.field)}={row.pk}")
            for link in self.opts.related_objects
            if isinstance(table := self.admin_site.get_model_admin(link.related_model), Table)
        ]

    def _render(
        self, request: HttpRequest, page: str, title: str, context: dict[str, Any]
    ) -> HttpResponse:
        status = refusal.status if (refusal := context.get("refusal")) else 200
        context = {"table": self, "title": title, **context}
        return render(request, f"admin/{page}.html", context, status=status)


def _filter_for(column: Column) -> Any:
    if column.choices or is_named(column) or isinstance(column, models.BooleanField):
        return column.name
    if 0 < (column.max_length or 0) <= LABEL_WIDTH and not column.unique:
        return column.name, RecentValues
    if isinstance(column, models.DateTimeField) and column.name in ("at", "created_at"):
        return column.name
    return None


def _role(link: Any) -> str:
    """Tells apart two links from one table."""
    return "" if link.name == link.related_model._meta.model_name else f" (as {link.verbose_name})"


def _lookup(column: Column) -> str:
    return f"{column.name}__id__exact" if is_named(column) else column.name


def _menu(spec: Any, listing: Listing) -> dict[str, Any]:
    everything, *choices = spec.choices(listing)
    chosen = next((choice["display"] for choice in choices if choice["selected"]), None)
    return {"title": spec.title, "choices": [everything, *choices], "chosen": chosen}
