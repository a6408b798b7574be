"""A transcript as a person would follow it."""

import re
from dataclasses import replace

from fleet.links.link import Link
from fleet.vendors.claude.dialogs import asking, subject_of
from fleet.vendors.claude.events import Event, events_of
from fleet.vendors.claude.transcripts import CONVERSATION, transcripts_of
from fleet.vendors.claude.whereabouts import follow
from fleet.vendors.conversation import (
    Part,
    Rows,
    Stretch,
    call,
    cut_off,
    heard,
    read_stretch,
)
from fleet.vendors.values import part

DIALOGS = ("AskUserQuestion", "ExitPlanMode")
TAGGED = re.compile(r"\[coop:[\w-]+\]")


def conversation(link: Link, native_id: str, before: str) -> Stretch:
    chat = follow(link, native_id)
    found = transcripts_of(link, [chat.native_id, *chat.other_ids])
    paths = [file.path for file in found.values()]
    return read_stretch(link, paths, before, [CONVERSATION], _parts)


def _parts(rows: Rows) -> list[tuple[int, Part]]:
    events = [(offset, event) for offset, row in rows for event in events_of(part(row))]
    results = {event.call_id: event for _, event in events if event.kind == "result"}
    parts: list[tuple[int, Part]] = []
    for offset, event in events:
        if event.kind in ("prompt", "ended", "error"):
            parts = cut_off(parts)
        if found := _part(event, results.get(event.call_id)):
            parts.append((offset, found))
    return parts


def _part(event: Event, result: Event | None) -> Part | None:
    if event.kind == "called":
        words = asking(event) if event.tool in DIALOGS else subject_of(event)
        made = replace(call(event.tool, words), id=f"-{event.call_id}")
        if result is None:
            return made
        return replace(made, outcome="failed" if result.failed else "ok", output=result.words)
    if event.kind in ("prompt", "absorbed"):
        return heard(event.words, from_coop=bool(TAGGED.search(event.words)))
    if event.kind == "said" or event.kind == "error":
        return Part(event.kind, event.words)
    return None
