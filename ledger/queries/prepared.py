"""Queries that are compiled once. The ORM takes ten times as long to build a small query as the
database takes to answer it. That matters only for add, list, show and search: all else asks the
plain ORM."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, Field, QuerySet

from ledger.queries.results import reader_for

P = ParamSpec("P")
Row = TypeVar("Row")


def prepared(build: Callable[P, QuerySet[Any, Row]]) -> Callable[P, list[Row]]:
    """Turn a function that builds a queryset into one that gives its rows.

    A positional argument is a number or a text, which `build` may only hand to a lookup or a
    function, or a list of them for `__in`; anything else raises TypeError. Keyword arguments shape
    the query, so they must have few values. `build` runs once for each shape, so it must read
    neither the clock nor the ledger. Rows of one answer share the instance of a related row.
    """

    @functools.lru_cache(128)
    def compiled(vendor: str, lengths: tuple[int, ...], **shape: Any) -> _Compiled:
        slots = [_Slot(argument, length) for argument, length in enumerate(lengths)]
        return _Compiled(build(*slots, **shape))  # type: ignore[arg-type]

    @functools.wraps(build)
    def rows(*arguments: Any, **shape: Any) -> list[Row]:
        if [] in arguments:
            return []
        lists = [_padded(each) if isinstance(each, list) else [each] for each in arguments]
        if kinds := {type(value).__name__ for each in lists for value in each} - {"int", "str"}:
            raise TypeError(f"A prepared query takes numbers and texts, not {kinds.pop()}.")
        database = connections[DEFAULT_DB_ALIAS]
        try:
            return compiled(database.vendor, tuple(map(len, lists)), **shape).rows(database, lists)
        except OverflowError:
            return []  # no row has a number that SQLite cannot hold

    return rows


def _padded(values: list[Any]) -> list[Any]:
    """Each length is a query of its own, so repeats fill a list up to one of a few."""
    length = 8
    while length < len(values):
        length *= 5
    return values + values[-1:] * (length - len(values))


class _Place(NamedTuple):
    """Stands among the compiled query's parameters for one value of one argument."""

    argument: int
    item: int


class _Slot:
    """What `build` gets for an argument. It has no value, so only the ORM may look at it."""

    def __init__(self, argument: int, length: int) -> None:
        self._parameters = _Parameters(argument, length)

    def resolve_expression(self, *_: Any, **__: Any) -> Expression:
        return self._parameters

    def _refuse(self, *_: object) -> NoReturn:
        raise TypeError("A prepared query may only hand an argument to a lookup or a function.")

    # Ordering, arithmetic, `len` and loops raise by themselves.
    __bool__ = __eq__ = __ne__ = __repr__ = __format__ = _refuse
    __hash__ = object.__hash__


class _Parameters(Expression):
    def __init__(self, argument: int, length: int) -> None:
        super().__init__(Field())
        self._places = [_Place(argument, item) for item in range(length)]

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return f"({', '.join(['%s'] * len(self._places))})", list(self._places)


class _Compiled:
    def __init__(self, queryset: QuerySet[Any, Any]) -> None:
        compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        self._sql, self._params = compiler.as_sql()
        self._read = reader_for(queryset, compiler)

    def rows(self, database: Any, lists: list[list[Any]]) -> list[Any]:
        params = [lists[p.argument][p.item] if type(p) is _Place else p for p in self._params]
        with database.cursor() as cursor:
            cursor.execute(self._sql, params)
            found = cursor.fetchall()
        return self._read(found) if found else []
