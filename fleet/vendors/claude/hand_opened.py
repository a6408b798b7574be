"""The dialog of a chat that was opened by hand. No job names it, so it is worked out."""

from typing import NamedTuple

from fleet.links.link import Link
from fleet.vendors.claude.dialogs import asking, doing, hooked_call
from fleet.vendors.claude.events import Event
from fleet.vendors.claude.records import Entry, under_home
from fleet.vendors.claude.shells import Shells
from fleet.vendors.claude.transcripts import MOVES, Tail, read_tail, subagents_pattern
from fleet.vendors.snapshot import WAIT_SLACK
from fleet.vendors.values import parsed

AT_ONCE = 2  # seconds between a request and the status that it sets
DELEGATING = ("Agent", "Task")  # such a call stays open while its subagent works


class Candidate(NamedTuple):
    call: Event
    since: float  # a call can ask only once those before it have ended


def saved_request_pattern(link: Link, native_id: str) -> str:
    """Where a hook in the owner's own settings, if he has added it, saves each request."""
    return under_home(link, f"coop-dialogs/{native_id}.json")


def dialog(link: Link, entry: Entry, tail: Tail, shells: Shells) -> tuple[str, str]:
    """Its words, where the chat's own transcript would mislead, and what tells it from the next."""
    running = [call for call in tail.pending() if shells.of(call)]
    if running and entry.waiting_for == "sandbox request":
        return f"Permission to reach the network from {doing(running[0])}", ""
    if call := _subagents_call(link, entry, tail, shells):
        return asking(call), call.call_id
    if call := _beside_a_command(entry, tail, shells) or _saved_request(link, entry, tail):
        return asking(call), ""
    own = _candidate(tail, shells)
    return "", asking(own.call) if own else ""


def _subagents_call(link: Link, entry: Entry, tail: Tail, shells: Shells) -> Event | None:
    """The status keeps its time while one subagent's dialog follows another's."""
    files = link.glob(subagents_pattern(link, entry.native_id))
    recent = [file for file in files if file.modified >= entry.status_at - WAIT_SLACK]
    tails = [read_tail(link, file, needs_words=False) for file in recent]
    theirs = [found for each in tails if (found := _candidate(each, shells))]
    if _may_hold_a_call_back(entry, tail):
        theirs = [each for each in theirs if abs(each.since - entry.status_at) <= AT_ONCE]
    everybodys = filter(None, [_candidate(tail, shells), *theirs])
    nearest = min(everybodys, key=lambda each: abs(each.since - entry.status_at), default=None)
    return nearest.call if nearest and nearest in theirs else None


def _candidate(tail: Tail, shells: Shells) -> Candidate | None:
    call = next((call for call in tail.pending() if call.tool not in DELEGATING), None)
    if call is None or shells.of(call):
        return None
    return Candidate(call, max(event.at for event in (call, *tail.of("result"))))


def _may_hold_a_call_back(entry: Entry, tail: Tail) -> bool:
    """A reply that opens a dialog while it streams stays off the disk until the answer."""
    newest = tail.newest(*MOVES)
    awaits_reply = newest is None or newest.kind in ("prompt", "absorbed", "result")
    return awaits_reply and not tail.pending() and (not newest or newest.at <= entry.status_at)


def _beside_a_command(entry: Entry, tail: Tail, shells: Shells) -> Event | None:
    """Calls that only read run side by side. One that ran before the wait did not end it."""
    starts = [shell.started for call in tail.pending() if (shell := shells.of(call))]
    if not starts or max(starts) > entry.status_at + 1:
        return None
    others = (call for call in tail.pending() if not shells.of(call))
    return next((call for call in others if abs(call.at - entry.status_at) <= WAIT_SLACK), None)


def _saved_request(link: Link, entry: Entry, tail: Tail) -> Event | None:
    if not _may_hold_a_call_back(entry, tail):
        return None
    for file in link.glob(saved_request_pattern(link, entry.native_id)):
        if abs(file.modified - entry.status_at) <= AT_ONCE:
            return hooked_call(parsed(link.read(file.path)))
    return None
