"""Something that Coop writes down on a host, so that a crash of Coop does not forget it."""

import hashlib
import json

from fleet.links.link import Link
from fleet.vendors.values import parsed


class Note:
    def __init__(self, link: Link, kind: str, about: str) -> None:
        """`kind` begins its path in Coop's home."""
        self._link = link
        name = hashlib.sha256(about.encode()).hexdigest()[:32]
        self._path = f"{link.facts.coop_home}/{kind}-{name}.json"

    def read(self) -> object:
        try:
            return parsed(self._link.read(self._path))
        except FileNotFoundError:
            return None

    def write(self, **values: object) -> None:
        self._link.write(self._path, json.dumps(values).encode())

    def remove(self) -> None:
        self._link.remove(self._path)
