"""What a vendor's records say of one chat, in words that belong to no vendor.

Times are by the host's clock, so they are compared only with each other.
"""

import hashlib
from dataclasses import dataclass
from typing import Literal, NamedTuple

Status = Literal["busy", "idle", "waiting", "failed", "gone", "unknown"]
RECENT_STEPS = 8
WAIT_SLACK = 10  # seconds between a call and the status that it caused


@dataclass(frozen=True)
class PendingCall:
    """A tool call that has no result yet."""

    words: str  # what a person would be asked, with the call's input quoted
    issued_at: float
    running: bool = False  # its command runs now, under the chat's process


@dataclass(frozen=True)
class Step:
    """Something that the chat said or did."""

    kind: Literal["said", "called"]
    words: str


@dataclass(frozen=True)
class Question:
    """One that the vendor marks as such, and that opened no dialog."""

    words: str
    messages_since: tuple[str, ...] = ()  # Coop's, by id. Only the ledger knows which were replies.


class Window(NamedTuple):
    """One of a subscription's allowances."""

    minutes: int  # its length
    percent: int  # how much of it is used
    resets_at: int  # by the vendor's clock


def known(*windows: Window) -> tuple[Window, ...]:
    """Less those that a record lacks, or has malformed."""
    return tuple(each for each in windows if each.minutes and 0 < each.resets_at < 2**33)


@dataclass(frozen=True)
class Snapshot:
    status: Status  # the vendor's claim, which is a hypothesis
    status_at: float | None = None
    detail: str = ""  # the vendor's words for a failure, or why the chat is gone or unknown
    prompt: str = ""  # a dialog that the vendor's other records show as open now, in words
    prompt_id: str = ""  # tells it from another dialog under the same status; empty until known
    pending: tuple[PendingCall, ...] = ()
    moved_at: float | None = None  # the newest event in the transcript
    turn_ended: bool = False  # the newest event ended the turn
    last_words: str = ""
    model: str = ""  # that of the newest answer
    questions: tuple[Question, ...] = ()  # asked since a person last wrote in the chat itself
    background: str = ""  # the jobs that the chat started and that still run, in words
    rate_limited: bool = False
    resets_in: float | None = None  # seconds until a rate limit ends, if the vendor says
    windows: tuple[Window, ...] = ()
    windows_at: float = 0  # the time of the model's answer that they came with
    link: str = ""  # where a browser or an app opens the chat
    continued_as: str = ""  # the id under which the vendor's records show the same chat going on
    wakeable: bool = True  # False for a chat that has ended and that `deliver` could not wake
    recent: tuple[Step, ...] = ()  # the newest few, oldest first


def mark_of(*parts: object) -> str:
    """A short value that is the same for the same parts."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]
