"""What Coop writes down on a host about threads, so that a crash of Coop forgets nothing."""

import hashlib
import json

from fleet.links.link import Link
from fleet.vendors.codex.values import parsed


class Note:
    def __init__(self, link: Link, kind: str, about: str) -> None:
        self._link = link
        name = hashlib.sha256(about.encode()).hexdigest()[:32]
        self._path = f"{link.facts.coop_home}/codex/{kind}-{name}.json"

    def read(self) -> object:
        try:
            return parsed(self._link.read(self._path))
        except FileNotFoundError:
            return None

    def write(self, **values: object) -> None:
        self._link.write(self._path, json.dumps(values).encode())

    def remove(self) -> None:
        self._link.remove(self._path)


def launch_note(link: Link, source: str) -> Note:
    """A launch's `settings`, which Codex forgets when it unloads the thread, and its `thread`."""
    return Note(link, "launch", source)


def message_note(link: Link, native_id: str, message_id: str) -> Note:
    """That a message may be on its way, and the `turn` that it was to join."""
    return Note(link, "message", f"{native_id} {message_id}")
