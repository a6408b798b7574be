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
        self._other_places: dict[str, list[int]] = defaultdict(list)
        self._followers: list[tuple[int, str]] = []
        self._count = 0

    def add(self, id: str, name: str, after: list[str], before: list[str], other_id: str) -> None:
        self._places[_reference(id)].append(len(self.names))
        if other_id:
            self._other_places[_reference(other_id)].append(len(self.names))
        self._followers += [(len(self.names), written) for written in before]
        self.names.append(name)
        self._references.append(after)
        self._count += len(after)
        check_limit("dependencies", max(self._count, len(self._followers)))

    def retire(self, id: str, other_id: str) -> None:
        """Give up the newest todo's claim to its ids, if another has them too."""
        for places in (self._places[_reference(id)], self._other_places[_reference(other_id)]):
            if len(places) > 1:
                places.pop()

    def resolved(self) -> list[list[int]]:
        """For each todo, the places of its predecessors."""
        after = [self._predecessors(place) for place in range(len(self.names))]
        for place, written in self._followers:
            for follower in self._found(written, f"{written} after {self.names[place]}"):
                after[follower].append(place)
        after = [list(dict.fromkeys(places)) for places in after]
        kept: dict[int, list[int]] = {}
        for start in range(len(after)):
            if start not in kept:
                self._walk(start, after, kept)
        return [kept[place] for place in range(len(after))]

    def _predecessors(self, place: int) -> list[int]:
        name, references = self.names[place], self._references[place]
        return [p for each in references for p in self._found(each, f"{name} after {each}")]

    def _found(self, written: str, link: str) -> list[int]:
        reference = _reference(written)
        places = self._places.get(reference) or self._other_places.get(reference, [])
        if len(places) == 1:
            return places
        why = "an id that several have" if places else "something that is not imported"
        self._lose(f"a dependency on {why}", link)
        return []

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
