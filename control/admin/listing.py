"""A page of a table's rows, at a cost that does not grow with the table."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import Any

from django.contrib import admin
from django.contrib.admin.views.main import ChangeList
from django.db import models
from django.db.models import Max, Q
from django.http import HttpRequest

from control.admin.cells import Column, is_named
from ledger.models import Dispatch, Session
from ledger.wire.fields import fold, storable

# A search or a filter reads every row that it passes over, so one page looks at this many.
WINDOW = 100_000
SAMPLE = 1_000
CURSOR = "id__lt"
SEARCH_LIMIT = 200
NUMBER = re.compile(r"(#?)([0-9]{1,18})")


class Listing(ChangeList):
    """Newest first, paged by id, and never counted."""

    formset = None  # no row can be edited in the list
    older: int | None
    stopped_early: bool

    def get_results(self, request: HttpRequest) -> None:
        floor = self._floor(request) if self._scans() else 0
        rows = self.queryset.filter(pk__gt=floor) if floor else self.queryset
        found = list(rows[: self.list_per_page + 1])
        self.result_list = found[: self.list_per_page]
        is_full = len(found) > self.list_per_page
        self.stopped_early = bool(floor) and not is_full
        self.older = self.result_list[-1].pk if is_full else floor and floor + 1

    def get_query_string(self, new_params: Any = None, remove: Any = None) -> str:
        """Another filter starts again from the newest row."""
        return super().get_query_string(new_params, [*(remove or ()), CURSOR])

    @property
    def links(self) -> dict[str, str]:
        """The filters that name another row, as that row's page links here."""
        names = {f.name for f in self.opts.fields if f.is_relation and not is_named(f)} | {"row"}
        return {name: value for name, value in self.params.items() if name in names}

    def _scans(self) -> bool:
        by_number = self.query.startswith("#") and NUMBER.fullmatch(self.query.strip())
        if by_number or self.links:
            return False
        return bool(self.params.keys() - {CURSOR})

    def _floor(self, request: HttpRequest) -> int:
        newest = self.model._base_manager.aggregate(id=Max("pk"))["id"] or 0
        top = min(int(request.GET.get(CURSOR, newest + 1)), newest + 1)
        return max(top - 1 - WINDOW, 0)


class RecentValues(admin.AllValuesFieldListFilter):
    """The values in the newest rows. Finding them all would read the whole table."""

    def __init__(
        self, field: Column, request: Any, params: Any, model: Any, *rest: Any, **more: Any
    ):
        super().__init__(field, request, params, model, *rest, **more)
        newest = model._base_manager.order_by("-pk").values_list(field.name, flat=True)[:SAMPLE]
        self.lookup_choices: Any = sorted({*filter(None, newest), *(self.lookup_val or ())})


def matching(model: type[models.Model], typed: str, holding: Callable[[list[str]], Q]) -> Q:
    """Rows that hold every word. `#12` is row 12 and the rows of todo 12."""
    typed = storable(typed.strip()[:SEARCH_LIMIT])
    if not (number := NUMBER.fullmatch(typed)):
        return holding(typed.split())
    numbered = Q(pk=number[2]) | _of_todo(model, int(number[2]))
    return numbered if number[1] else numbered | holding([typed])


def _of_todo(model: type[models.Model], todo_id: int) -> Q:
    names = {field.name for field in model._meta.fields}
    dispatches = Dispatch.objects.filter(todo=todo_id)
    if "todo" in names:
        return Q(todo=todo_id)
    if "dispatch" in names:
        return Q(dispatch__in=dispatches)
    return Q(pk__in=dispatches.values("session")) if model is Session else Q()


def in_any(columns: list[Column], words: list[str]) -> Q:
    return Q(*(Q(*_holds(columns, word), _connector=Q.OR) for word in words))


def _holds(columns: list[Column], word: str) -> Iterator[tuple[str, Any]]:
    word = unicodedata.normalize("NFC", word)
    yield "pk__in", []  # so that a table without text matches nothing
    for column in columns:
        if is_named(column):
            named = column.related_model._base_manager.filter(folded_name__contains=fold(word))  # type: ignore[union-attr]
            yield f"{column.name}__in", named
        elif column.name in ("search_text", "folded_name"):
            yield f"{column.name}__contains", fold(word)
        elif isinstance(column, models.JSONField):  # SQLite keeps its Korean as escapes
            yield from ((f"{column.name}__icontains", w) for w in {word, json.dumps(word)[1:-1]})
        elif isinstance(column, models.CharField | models.TextField):
            yield f"{column.name}__icontains", word
