"""Checking an import's todos, and telling the new from those that the ledger has."""

import json
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from django.db.models import Count, QuerySet

from ledger import numbering
from ledger.models import Provenance, Todo
from ledger.queries.order import cycle_in
from ledger.transfer.shape import TODO, check_limit
from ledger.wire.fields import Json, normalise
from ledger.wire.refusals import Refused
from ledger.wire.terms import PRIORITIES

# Older SQLites take no more values than this in one statement.
LOOKED_UP_AT_ONCE = 900
NAMED_AS_CHANGED = 10


def checked(lines: Iterable[str]) -> list[Json]:
    todos, comments, dependencies = [], 0, 0
    for count, line in enumerate(lines, 1):
        try:
            todos.append(todo := normalise(TODO, json.loads(line), "A todo"))
        except (Refused, ValueError, RecursionError) as error:
            raise Refused(f"Line {count} of the import: {error}") from None
        check_limit("todos", count)
        check_limit("comments", comments := comments + len(todo["thread"]))
        check_limit("dependencies", dependencies := dependencies + len(todo["after"]))
    names = {(kind, todo[kind]) for todo in todos for kind in ("scope", "project") if kind in todo}
    check_limit("scopes and projects", len(names))
    _check_order(todos)
    return todos


def _check_order(todos: list[Json]) -> None:
    """Todos that are here already gain no predecessor, so a cycle could only lie among these."""
    pairs = [(place, before) for place, todo in enumerate(todos) for before in todo["after"]]
    for place, before in pairs:
        if before >= len(todos):
            raise Refused(f"Line {place + 1} of the import comes after a todo that it lacks.")
    if cycle := cycle_in(pairs):
        raise Refused(f"Line {cycle[0] + 1} of the import is part of a cycle of dependencies.")


class Plan(NamedTuple):
    todos: list[Json]
    # The number that each of them has, or will have.
    numbers: list[int]
    new: list[int]
    changed: list[int]

    def arriving(self) -> Iterator[tuple[int, Json]]:
        return ((self.numbers[place], self.todos[place]) for place in self.new)

    @property
    def first(self) -> int:
        """The lowest number of the new todos, which is above those of all the others."""
        return min(self.numbers[place] for place in self.new)

    def above(self, highest: int) -> "Plan":
        """With the new todos moved up, if they have to be, past a number that has been given."""
        if (first := self.first) > highest:
            return self
        return self._replace(
            numbers=[n + (highest + 1 - first) * (n >= first) for n in self.numbers]
        )

    def summary(self) -> Json:
        numbers = [self.numbers[place] for place in self.new]
        changed = [self.numbers[place] for place in self.changed]
        return {
            "added": len(numbers),
            "first": min(numbers, default=None),
            "last": max(numbers, default=None),
            "comments": sum(len(todo["thread"]) for _, todo in self.arriving()),
            "dependencies": sum(len(set(todo["after"])) for _, todo in self.arriving()),
            "renumbered": sum(todo.get("number", n) != n for n, todo in self.arriving()),
            "already_here": len(self.todos) - len(numbers),
            "changed": {"count": len(changed), "examples": changed[:NAMED_AS_CHANGED]},
        }


def planned(todos: list[Json]) -> Plan:
    known = _Known(todos)
    known.by_number()
    known.by_provenance("mark")
    known.by_provenance("alias")
    new = [place for place in range(len(todos)) if place not in known.numbers]
    if all("created_at" in todos[place] for place in new):
        new.sort(key=lambda place: todos[place]["created_at"])  # a higher number means newer
    numbers = known.numbers | dict(zip(new, _numbers([todos[p] for p in new]), strict=True))
    return Plan(todos, [numbers[place] for place in range(len(todos))], new, known.changed())


def _numbers(todos: list[Json]) -> Sequence[int]:
    """Their own numbers if this ledger has never given any of them, or else the next ones."""
    highest = numbering.highest_given(Todo._meta.db_table)
    own = [todo.get("number", 0) for todo in todos]
    if min(own, default=0) > highest and len(set(own)) == len(own):
        return own
    return range(highest + 1, highest + 1 + len(todos))


class _Known:
    """Pairs arriving todos with the ledger's, one to one, so that twins stay two."""

    def __init__(self, todos: list[Json]) -> None:
        self.numbers: dict[int, int] = {}
        self._todos = todos
        self._paired: set[int] = set()
        self._untouched: set[int] = set()

    def by_provenance(self, key: str) -> None:
        waiting = self._waiting(key)
        rows = Provenance.objects.order_by("todo_id").values_list(key, "todo_id", "digest")
        found = [row for row in _among(rows, key, waiting) if row[1] not in self._paired]
        for value, number, digest in found:
            if waiting[value]:
                self._pair(place := waiting[value].popleft(), number)
                if digest == self._todos[place]["digest"]:
                    self._untouched.add(number)

    def by_number(self) -> None:
        """An export that has come back to the ledger that it left."""
        waiting = self._waiting("number")
        for number, created_at in _among(
            Todo.objects.values_list("id", "created_at"), "id", waiting
        ):
            place = waiting[number][0]
            if number not in self._paired and self._todos[place].get("created_at") == created_at:
                self._pair(place, number)

    def changed(self) -> list[int]:
        """Those that have moved on in their source, to something that the ledger does not say."""
        places = {n: place for place, n in self.numbers.items() if n not in self._untouched}
        rows = Todo.objects.values("id", "title", "body", "priority", "outcome").annotate(
            entries=Count("thread", distinct=True), after=Count("dependencies", distinct=True)
        )
        return sorted(
            places[row["id"]]
            for row in _among(rows, "id", places)
            if _differs(self._todos[places[row["id"]]], row)
        )

    def _waiting(self, key: str) -> dict[Any, deque[int]]:
        places: dict[Any, deque[int]] = defaultdict(deque)
        for place, todo in enumerate(self._todos):
            if todo.get(key) and place not in self.numbers:
                places[todo[key]].append(place)
        return places

    def _pair(self, place: int, number: int) -> None:
        self.numbers[place] = number
        self._paired.add(number)


def _differs(todo: Json, row: Mapping[str, Any]) -> bool:
    return (
        any(todo[name] != row[name] for name in ("title", "body", "outcome"))
        or todo["priority"] != PRIORITIES[row["priority"]]
        or len(todo["thread"]) > row["entries"]
        or len(todo["after"]) != row["after"]
    )


def _among(rows: QuerySet[Any, Any], column: str, values: Iterable[Any]) -> Iterator[Any]:
    wanted = list(values) if rows.model.objects.exists() else []
    for start in range(0, len(wanted), LOOKED_UP_AT_ONCE):
        yield from rows.filter(**{f"{column}__in": wanted[start : start + LOOKED_UP_AT_ONCE]})
