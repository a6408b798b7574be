"""What Coop writes down on a host about threads."""

from fleet.links.link import Link
from fleet.vendors.note import Note


def launch_note(link: Link, source: str) -> Note:
    """A launch's `settings`, which Codex forgets when it unloads the thread, and its `thread`."""
    return Note(link, "codex/launch", source)


def message_note(link: Link, native_id: str, message_id: str) -> Note:
    """That a message may be on its way, and the `turn` that it was to join."""
    return Note(link, "codex/message", f"{native_id} {message_id}")
