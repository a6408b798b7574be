"""Which chats there are, and whose an id is."""

from fleet.links.link import Link
from fleet.vendors.claude.records import read_registry, running
from fleet.vendors.claude.transcripts import first_prompt, transcripts_of
from fleet.vendors.claude.whereabouts import Whereabouts, locate
from fleet.vendors.interface import Chat, Identity
from fleet.vendors.patience import FLUSH_SECONDS, awaited

ACTIVITIES = {"busy": "working", "shell": "working", "idle": "idle", "waiting": "needs_input"}


def chats(link: Link) -> list[Chat]:
    entries = {entry.native_id: entry for entry in running(link, read_registry(link))}
    return [
        Chat(native_id, entry.folder, entry.name, ACTIVITIES.get(entry.status, "unknown"))
        for native_id, entry in entries.items()
        if native_id
    ]


def identify(link: Link, native_id: str) -> Identity | None:
    """A subagent's commands already carry its parent's id."""
    chat = locate(link, native_id)
    record = chat.entry or chat.origin
    if record is None and chat.transcript is None:
        return None
    return Identity(
        native_id,
        folder=record.folder if record else "",
        title=record.name if record else "",
        first_prompt=_first_prompt(link, chat),
        continues=chat.other_ids if chat.job else (),
    )


def _first_prompt(link: Link, chat: Whereabouts) -> str:
    if chat.origin and chat.origin.is_copy:
        return ""
    prompt = first_prompt(link, chat.transcript) if chat.transcript else None
    if prompt is not None:
        return prompt
    if chat.job and chat.job.ids[0] == chat.native_id:
        return chat.job.intent
    if not (chat.entry and chat.entry.status == "busy"):
        return ""
    return awaited(lambda: _written_prompt(link, chat.native_id), FLUSH_SECONDS) or ""


def _written_prompt(link: Link, native_id: str) -> str | None:
    file = transcripts_of(link, [native_id]).get(native_id)
    return first_prompt(link, file) if file else None
