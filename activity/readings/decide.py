"""From what a vendor's records claim to what a chat is really doing."""

import re
from dataclasses import dataclass, replace

from fleet.vendors.snapshot import WAIT_SLACK, PendingCall, Snapshot, mark_of
from ledger.wire.terms import NAME_FOLLOWS


@dataclass(frozen=True)
class Reading:
    activity: str  # working, idle, needs_input, error, stopped or unknown
    waiting_on: str = ""  # the question, the vendor's words for an error, or the cause
    evidence: str = ""  # tells one wait or error from the next
    in_words: bool = False  # no dialog is open, so a message can answer the question
    last_words: str = ""


WORKING = Reading("working")
TROUBLES = {
    "failed": ("error", "The vendor reported an error and gave no reason."),
    "gone": ("stopped", "The chat is not running."),
    "unknown": ("unknown", "The vendor's records are not understood."),
}


def decide(snapshot: Snapshot) -> Reading:
    return replace(_activity(snapshot), last_words=snapshot.last_words)


def _activity(snapshot: Snapshot) -> Reading:
    if snapshot.status in TROUBLES:
        activity, fallback = TROUBLES[snapshot.status]
        cause = snapshot.detail or fallback
        return Reading(activity, cause, mark_of(activity, cause))
    if snapshot.prompt:
        return _dialog(snapshot, snapshot.prompt)
    if snapshot.status == "waiting":
        return _claimed_wait(snapshot)
    return WORKING if snapshot.status == "busy" else _between_turns(snapshot)


def _claimed_wait(snapshot: Snapshot) -> Reading:
    """`waiting` can outlive its dialog, so the transcript and the processes have the last word."""
    if any(call.running for call in snapshot.pending):
        return WORKING  # a vendor asks before it runs
    if call := next((call for call in snapshot.pending if _caused_wait(call, snapshot)), None):
        return _dialog(snapshot, call.words)
    if _moved_on(snapshot):
        return _between_turns(snapshot) if snapshot.turn_ended else WORKING
    return _dialog(snapshot, snapshot.pending[0].words if snapshot.pending else _unnamed(snapshot))


def _unnamed(snapshot: Snapshot) -> str:
    """The last words may be a whole turn old, so they must not pass for the question."""
    kind = f" ({snapshot.detail})" if snapshot.detail else ""
    said = f" The last words on record: {snapshot.last_words}" if snapshot.last_words else ""
    return f"A dialog is open{kind}, and the vendor has not recorded what it asks.{said}"


def _caused_wait(call: PendingCall, snapshot: Snapshot) -> bool:
    return snapshot.status_at is None or abs(call.issued_at - snapshot.status_at) <= WAIT_SLACK


def _moved_on(snapshot: Snapshot) -> bool:
    if snapshot.moved_at is None or snapshot.status_at is None:
        return False
    return snapshot.moved_at > snapshot.status_at


def _dialog(snapshot: Snapshot, words: str) -> Reading:
    """A vendor says that a chat waits before it says on what, so the name may follow later."""
    # The words come last: they improve when the pending call reaches the transcript.
    only_words = words if snapshot.status_at is None and snapshot.pending else ""
    name = snapshot.prompt_id or snapshot.prompt or only_words
    evidence = mark_of(snapshot.status_at) + NAME_FOLLOWS + (name and mark_of(name))
    return Reading("needs_input", words, evidence)


def _between_turns(snapshot: Snapshot) -> Reading:
    marked = "\n".join(question.words for question in snapshot.questions)
    if snapshot.background and not marked:
        running = f"Its turn has ended, and this still runs: {snapshot.background}"
        return Reading("working", running, mark_of("beside a job"))
    if question := marked or closing_question(snapshot.last_words):
        return Reading("needs_input", question, mark_of(question), in_words=True)
    return Reading("idle")


SHORT = 600  # last words up to this length are quoted whole
NOT_PROSE = re.compile(
    r"^ *(```|~~~).*?(^ *\1|\Z)|`[^`\n]*`|https?://\S*[^\s?\uff1f]|^ *[#>|][^\n]*",
    re.MULTILINE | re.DOTALL,
)
QUESTION_END = re.compile(
    r"(?<=[^\s?])\?+!*[*_)]*(?=\s|$)| \?$|[\uff1f\u061f][*_)\uff09]*"
    r"|(까요|[습입합됩]니까|나요|[인은신]가요|래요)[.*_]*$",  # Korean asks without a mark, too
    re.MULTILINE,
)
# What may follow a question without answering it: options, an aside, or a request to reply.
OPTION = re.compile(r"\s*([-*•(]|\d+[.)]|[A-Za-z][.)]\s|Option\b)|\s{2,}\S")
AWAITS_REPLY = re.compile(
    r"\b(let me know|tell me|please|reply|your (call|answer)|once you|if (so|not|yes|you)"
    r"|otherwise|i('ll| will| can| recommend| suggest|'d| would))\b|주세요|주시면|주십시오",
    re.IGNORECASE,
)


def closing_question(words: str) -> str:
    """The question on which `words` end, with its options; empty if they end on none."""
    words = words.strip()
    prose = NOT_PROSE.sub(lambda found: _blanked(found[0]), words)
    ends = list(QUESTION_END.finditer(prose))
    if not ends or not _leaves_open(prose[ends[-1].end() :]):
        return ""
    if len(words) <= SHORT:
        return words
    return words[max(prose.rfind("\n\n", 0, ends[-1].start()), 0) :].strip()


def _blanked(text: str) -> str:
    """As long as `text`, so that positions in the prose are positions in the words."""
    return "_" * len(text)


def _leaves_open(rest: str) -> bool:
    lines = [line for line in rest.splitlines() if re.search(r"[^\W_]", line)]
    remarks = [line for line in lines if not OPTION.match(line)]
    return len(remarks) <= 1 and all(AWAITS_REPLY.search(line) for line in remarks)
