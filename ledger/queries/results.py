"""From a compiled query's rows to what its queryset gives, with the plan worked out once.

Instances are made as unpickling makes them, without `__init__`, which takes five times as long.
"""

from collections.abc import Callable
from typing import Any

from django.db import DEFAULT_DB_ALIAS
from django.db.models import Model
from django.db.models.base import ModelState
from django.db.models.query import FlatValuesListIterable, ModelIterable, ValuesListIterable

Rows = list[tuple[Any, ...]]


def reader_for(queryset: Any, compiler: Any) -> Callable[[Rows], list[Any]]:
    """`compiler` has made the SQL of `queryset`."""
    converters = compiler.get_converters([column for column, *_ in compiler.select])
    kind = queryset._iterable_class
    if kind is ValuesListIterable:
        return lambda rows: list(map(tuple, compiler.apply_converters(rows, converters)))
    if kind is FlatValuesListIterable:
        return lambda rows: [row[0] for row in compiler.apply_converters(rows, converters)]
    if (
        kind is not ModelIterable
        or queryset._prefetch_related_lookups
        or compiler.annotation_col_map
    ):
        raise TypeError("A prepared query gives a values_list, or instances with nothing added.")
    return _Table(compiler, converters, compiler.klass_info).read


class _Table:
    """The columns of one model, and the tables that are selected as related to it."""

    def __init__(self, compiler: Any, converters: dict[int, Any], about: Any) -> None:
        self._model: type[Model] = about["model"]
        fields = {compiler.select[at][0].target.attname: at for at in about["select_fields"]}
        self._pk_at = fields[self._model._meta.pk.attname]
        self._columns = list(fields.items())
        self._converters = [
            (name, convert, converters[at][1])
            for name, at in self._columns
            if at in converters
            for convert in converters[at][0]
        ]
        self._database = compiler.connection
        self._related = [
            (_Table(compiler, converters, each), each["local_setter"], each["remote_setter"])
            for each in about.get("related_klass_infos", ())
        ]

    def read(self, rows: Rows) -> list[Any]:
        shared: dict[Any, Model] = {}
        return [self._instance(row, shared) for row in rows]

    def _instance(self, row: tuple[Any, ...], shared: dict[Any, Model]) -> Model:
        instance = self._model.__new__(self._model)
        values = instance.__dict__ = {name: row[at] for name, at in self._columns}
        for name, convert, column in self._converters:
            values[name] = convert(values[name], column, self._database)
        state = values["_state"] = ModelState()
        state.adding, state.db = False, DEFAULT_DB_ALIAS
        for table, set_here, set_there in self._related:
            other = None
            if (pk := row[table._pk_at]) is not None:
                if (other := shared.get((table, pk))) is None:
                    other = shared[table, pk] = table._instance(row, shared)
                set_there(other, instance)
            set_here(instance, other)
        return instance
