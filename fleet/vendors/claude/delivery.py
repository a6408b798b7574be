"""Handing a message to a chat, once.

The socket acknowledges nothing. So a message begins with a tag that the transcript repeats, and
a note on the host covers the moment between sending and the transcript's first word of it.
"""

import glob
import json
import re
import time

from fleet.links.link import Link
from fleet.vendors.claude.events import Event
from fleet.vendors.claude.program import claude, words_of
from fleet.vendors.claude.records import START_SECONDS, Entry, Job
from fleet.vendors.claude.transcripts import as_written, search, transcripts_of
from fleet.vendors.claude.whereabouts import Whereabouts, follow, locate
from fleet.vendors.interface import ChatGone, Receipt, VendorError
from fleet.vendors.note import Note
from fleet.vendors.values import number

MAX_LINE_BYTES = 1_000_000  # the vendor drops a longer line without a word
TRANSIT_SECONDS = 10  # a message that has left no row by then was dropped


def deliver(link: Link, native_id: str, message_id: str, text: str, wake: bool) -> None:
    line = _line(message_id, text)
    chat = follow(link, native_id)
    entry = listening(link, chat, wake)
    note = _sent_note(link, message_id)
    note.write(pid=entry.pid, at=link.now())
    try:
        link.send(entry.socket, line)
    except OSError as error:
        note.remove()
        raise VendorError(f"The chat on {link.host} takes no messages now: {error}") from error


def receipt(link: Link, native_id: str, message_id: str) -> Receipt:
    # The process is looked at first: if it was dead then, its transcript is complete.
    chat = follow(link, native_id)
    mentions = _mentions(link, chat, _tag(message_id))
    if any(event.kind in ("prompt", "absorbed") for event in mentions):
        _sent_note(link, message_id).remove()
        return "delivered"
    if chat.entry is None:
        return "held" if chat.in_doubt else "absent"
    queued = any(event.kind == "queued" and event.at >= chat.entry.started_at for event in mentions)
    return "held" if queued or _in_transit(link, chat.entry, message_id) else "absent"


def had_read(link: Link, native_id: str, message_id: str, called_at: float) -> bool:
    """No message is read between a call's writing and its result."""
    mentions = _mentions(link, follow(link, native_id), _tag(message_id))
    was_read = any(event.kind in ("prompt", "absorbed") for event in mentions)
    # An absorbed message's own row bears the time at which it was queued.
    steps = [event for event in mentions if event.kind in ("prompt", "absorbed", "unqueued")]
    return was_read and all(event.at < called_at for event in steps)


def _tag(message_id: str) -> str:
    """It also keeps the vendor from dropping a second "yes" as a repeat."""
    return f"coop:{message_id}"


def _line(message_id: str, text: str) -> bytes:
    message = {"role": "user", "content": f"[{_tag(message_id)}]\n{text}"}
    envelope = {"type": "user", "from": "coop", "msg_id": message_id, "message": message}
    line = json.dumps(envelope, ensure_ascii=False).encode(errors="replace") + b"\n"
    if len(line) > MAX_LINE_BYTES:
        raise VendorError("Claude Code takes no message over 1 MB. Send it in parts.")
    return line


def _sent_note(link: Link, message_id: str) -> Note:
    return Note(link, "sent/message", message_id)


def _in_transit(link: Link, entry: Entry, message_id: str) -> bool:
    sent = _sent_note(link, message_id).read()
    is_recent = sent is not None and abs(link.now() - number(sent, "at")) < TRANSIT_SECONDS
    return is_recent and number(sent, "pid") == entry.pid


def _mentions(link: Link, chat: Whereabouts, tag: str) -> list[Event]:
    files = transcripts_of(link, [chat.native_id, *chat.other_ids]).values()
    events = [event for file in files for event in search(link, file.path, as_written(tag))]
    whole_tag = re.compile(f"{re.escape(tag)}[]»]")  # a held message's preview changes the brackets
    return [event for event in events if whole_tag.search(event.words)]


def listening(link: Link, chat: Whereabouts, wake: bool) -> Entry:
    if chat.in_doubt:
        raise VendorError(f"Claude Code's records on {link.host} cannot be read just now.")
    if chat.entry and not (wake and chat.job and _lost_its_socket(link, chat.entry)):
        return chat.entry
    if chat.job is None:
        raise ChatGone(f"The chat was closed. Open it on {link.host} with `claude --resume`.")
    if chat.entry or not chat.job.is_starting(link.now()):
        if not wake:
            raise ChatGone(f"The chat on {link.host} is not running.")
        _wake(link, chat.job)
    return _await_process(link, chat)


def _lost_its_socket(link: Link, entry: Entry) -> bool:
    """The socket is in a temporary folder, which systems empty. An idle chat can be restarted."""
    return entry.status == "idle" and not link.glob(glob.escape(entry.socket))


def _wake(link: Link, job: Job) -> None:
    # Not `--bg --resume`: that copies a chat which the daemon is about to restart, and forgets
    # the flags of one that was cleared.
    try:
        # Only from the chat's own folder does the vendor pass on a gateway's address.
        ran = claude(link, "respawn", job.id, folder=job.folder)
    except OSError as error:
        # Without its folder it never can be. The program may only be in the middle of an upgrade.
        failure = VendorError if link.glob(glob.escape(job.folder) + "/") else ChatGone
        raise failure(f"The chat cannot be woken on {link.host}: {error}") from error
    if ran.code:
        raise VendorError(f"Claude Code did not wake the chat on {link.host}: {words_of(ran)}")


def _await_process(link: Link, before: Whereabouts) -> Entry:
    deadline = time.monotonic() + START_SECONDS
    while time.monotonic() < deadline:
        chat = locate(link, before.native_id)
        is_new = chat.entry and (before.entry is None or chat.entry.pid != before.entry.pid)
        if is_new and chat.entry and chat.entry.socket and chat.entry.status:
            return chat.entry
        if chat.job and chat.job.state == "failed" and chat.job != before.job:
            raise ChatGone(f"The chat on {link.host} could not be woken: {chat.job.detail}")
        time.sleep(0.1)
    raise VendorError(f"The chat on {link.host} did not wake within {START_SECONDS} s.")
