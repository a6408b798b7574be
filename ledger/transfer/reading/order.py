"""Turning a source's references into dependencies. Those that cannot be kept are named."""

from collections import defaultdict
from collections.abc import Callable

from ledger.transfer.shape import check_limit
from ledger.wire.fields import fold

NAMED_IN_A_CYCLE = 8


def _reference(written: str) -> str:
    return fold(written).removeprefix("#")


class Order:
    def __init__(self, lose: Callable[[str, str], None]) -> None:
        self._lose = lose
        self.names: list[str] = []
        self._references: list[list[str]] = []
        self._places: dict[str, list[int]] = defaultdict(list)
        self._count = 0

    def add(self, id: str, name: str, after: list[str]) -> None:
        self._places[_reference(id)].append(len(self.names))
        self.names.append(name)
        self._references.append(after)
        self._count += len(after)
        check_limit("dependencies", self._count)

    def retire(self, id: str) -> None:
        """Give up the newest todo's claim to its id, if another has it too."""
        if len(places := self._places[_reference(id)]) > 1:
            places.pop()

    def resolved(self) -> list[list[int]]:
        """For each todo, the places of its predecessors."""
        after = [self._found(place) for place in range(len(self.names))]
        kept: dict[int, list[int]] = {}
        for start in range(len(after)):
            if start not in kept:
                self._walk(start, after, kept)
        return [kept[place] for place in range(len(after))]

    def _found(self, place: int) -> list[int]:
        found = []
        for written in self._references[place]:
            places = self._places.get(_reference(written), [])
            if len(places) == 1:
                found += places
            else:
                why = "an id that several have" if places else "something that is not imported"
                self._lose(f"a dependency on {why}", f"{self.names[place]} after {written}")
        return list(dict.fromkeys(found))

    def _walk(self, start: int, after: list[list[int]], kept: dict[int, list[int]]) -> None:
        """Depth first, keeping every dependency but those that lead back onto the path."""
        path, depths, unseen = [start], {start: 0}, [iter(after[start])]
        kept[start] = []
        while path:
            if (before := next(unseen[-1], None)) is None:
                del depths[path.pop()], unseen[-1]
            elif before in depths:
                self._lose_cycle(path, depths[before])
            else:
                kept[path[-1]].append(before)
                if before not in kept:
                    kept[before], depths[before] = [], len(path)
                    path.append(before)
                    unseen.append(iter(after[before]))

    def _lose_cycle(self, path: list[int], start: int) -> None:
        end = min(len(path) - 1, start + NAMED_IN_A_CYCLE)
        between = [self.names[place] for place in path[start:end]]
        between += ["others"] * (end < len(path) - 1)
        cycle = [self.names[path[-1]], *between, self.names[path[-1]]]
        self._lose("the first dependency of a cycle", " after ".join(cycle))
