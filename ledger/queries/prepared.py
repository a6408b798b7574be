"""Queries that are compiled once. The ORM takes ten times as long to build a small query as the
database takes to answer it, which matters on the paths that every request takes."""

import copy
import functools
from collections.abc import Callable
from typing import Any, NamedTuple, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, Field, QuerySet

P = ParamSpec("P")
Row = TypeVar("Row")


def prepared(build: Callable[P, QuerySet[Any, Row]]) -> Callable[P, list[Row]]:
    """Turn a function that builds a queryset into one that gives its rows.

    A positional argument is a number, a text or a list of them, and `build` may only hand it to
    a lookup or a function. Keyword arguments shape the query, so they must have few values.
    """

    @functools.lru_cache(128)
    def compiled(vendor: str, lengths: tuple[int, ...], **shape: Any) -> _Compiled:
        slots = [_Slot(argument, length) for argument, length in enumerate(lengths)]
        return _Compiled(build(*slots, **shape))  # type: ignore[arg-type]

    @functools.wraps(build)
    def rows(*arguments: Any, **shape: Any) -> list[Row]:
        lists = [each if isinstance(each, list) else [each] for each in arguments]
        if not all(lists):
            return []
        query = compiled(connections[DEFAULT_DB_ALIAS].vendor, tuple(map(len, lists)), **shape)
        try:
            return query.rows(lists)
        except OverflowError:
            return []  # no row has a number that SQLite cannot hold

    return rows


class _Place(NamedTuple):
    """Stands among the compiled query's parameters for one value of one argument."""

    argument: int
    item: int


class _Slot(Expression):
    def __init__(self, argument: int, length: int) -> None:
        super().__init__(Field())
        self._places = [_Place(argument, item) for item in range(length)]

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return f"({', '.join(['%s'] * len(self._places))})", list(self._places)


class _Compiled:
    def __init__(self, queryset: QuerySet[Any, Any]) -> None:
        self._queryset = queryset
        self._compiler = queryset.all().query.get_compiler(DEFAULT_DB_ALIAS)
        self._sql, self._params = self._compiler.as_sql()
        self._converters = self._compiler.get_converters(
            [each[0] for each in self._compiler.select]
        )

    def rows(self, lists: list[list[Any]]) -> list[Any]:
        """Django runs it and makes the rows as ever. Only its compiler has the answers at hand."""
        params = [lists[p.argument][p.item] if type(p) is _Place else p for p in self._params]
        compiler: Any = copy.copy(self._compiler)
        compiler.connection = connections[DEFAULT_DB_ALIAS]
        compiler.as_sql = lambda: (self._sql, params)
        compiler.get_converters = lambda _: self._converters
        queryset: Any = self._queryset.all()
        queryset.query.get_compiler = lambda *_, **__: compiler
        return list(queryset)
