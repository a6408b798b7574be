"""The rules for reminders, notices and the chief's looks, as pure functions of one case."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from ledger.models import Notification, Session

Activity = Session.Activity
Cause = Notification.Cause

SILENCE_SECONDS = 2 * 3600
# A message that its chat has not taken up in this time no longer holds the chief back.
STUCK_SECONDS = 1800
WORKING = "It is working."
ESCALATED = "It has been escalated."


class Limits(Protocol):
    @property
    def idle_reminder_seconds(self) -> float: ...
    @property
    def obligation_seconds(self) -> float: ...
    @property
    def wait_notice_seconds(self) -> float: ...
    @property
    def needs_input_seconds(self) -> float: ...


@dataclass(frozen=True)
class Case:
    """One chat and one todo that it holds or is offered. Times are seconds, by office's clock."""

    activity: str
    lasted: float  # since this activity began
    silent: float  # since the transcript moved
    quiet: float  # since that, or since a message to the chat
    awake: float  # since office started or woke
    asks_in_words: bool = False
    beside_a_job: bool = False  # it reads working only because a job of its outlives its turn
    excuse: str = ""  # why it may rest: it waits for a reply, or for a check of its result
    reachable: bool = True  # neither gone nor stopped by the owner
    message_pending: bool = False
    reminders_left: int = 0
    woken: bool = False
    escalated: frozenset[str] = frozenset()  # the causes of which the owner has been told
    noticed: bool = False

    @property
    def rests(self) -> bool:
        """Its turn is over, so a message can move it."""
        return self.activity == Activity.IDLE or (
            self.activity == Activity.NEEDS_INPUT and self.asks_in_words
        )

    @property
    def is_excused(self) -> bool:
        return bool(self.excuse) and (
            self.rests or self.beside_a_job or self.activity == Activity.STOPPED
        )


class Verdict(NamedTuple):
    action: Literal["park", "wait", "remind", "wake", "escalate"]
    next_in: float
    parked: str = ""


def is_to_be_reminded(case: Case, limits: Limits) -> bool:
    may = case.rests and case.reachable and not (case.excuse or case.message_pending)
    return may and case.reminders_left > 0 and case.quiet >= limits.idle_reminder_seconds


def has_ignored_reminders(case: Case, limits: Limits) -> bool:
    if not case.reachable:
        return True
    return _has_had_its_chance(case, limits) and (case.message_pending or not case.reminders_left)


def _has_had_its_chance(case: Case, limits: Limits) -> bool:
    if case.message_pending:
        return min(case.quiet, case.awake) >= STUCK_SECONDS
    return case.quiet >= limits.idle_reminder_seconds


def is_to_be_noticed(case: Case, limits: Limits) -> bool:
    if (
        case.activity not in (Activity.NEEDS_INPUT, Activity.ERROR)
        or case.noticed
        or case.is_excused
    ):
        return False
    ripe = case.lasted >= limits.wait_notice_seconds
    return ripe and (not case.rests or has_ignored_reminders(case, limits))


def has_waited_too_long(case: Case, limits: Limits) -> bool:
    waits = case.activity == Activity.NEEDS_INPUT and not case.is_excused
    return waits and case.lasted >= limits.needs_input_seconds


def cause_of_escalation(case: Case) -> Cause:
    if case.activity == Activity.WORKING and not case.beside_a_job:
        return Cause.SILENCE if case.silent >= SILENCE_SECONDS else Cause.BINDING
    return {"unknown": Cause.HOST_UNKNOWN, "error": Cause.HOST_ERROR}.get(
        case.activity, Cause.EPISODE
    )


def is_repeat(case: Case) -> bool:
    return cause_of_escalation(case) in case.escalated


def look(case: Case, limits: Limits) -> Verdict:
    """What the chief does about an obligation that has fallen due."""
    if case.is_excused:
        return Verdict("park", limits.obligation_seconds, case.excuse)
    if is_repeat(case):
        return Verdict("park", limits.obligation_seconds, ESCALATED)
    escalation = Verdict("escalate", limits.obligation_seconds, ESCALATED)
    return _hold_back(case, limits) or escalation


def _hold_back(case: Case, limits: Limits) -> Verdict | None:
    soon = min(limits.idle_reminder_seconds, limits.obligation_seconds)
    if case.activity == Activity.WORKING:
        return _while_working(case, limits)
    if case.activity in (Activity.ERROR, Activity.UNKNOWN):
        return _while_in_trouble(case, limits)
    if case.rests and not has_ignored_reminders(case, limits):
        return Verdict("wait", soon)
    if case.activity == Activity.STOPPED and case.reachable:
        if not (case.woken or case.message_pending):
            return Verdict("wake", soon)
        if not _has_had_its_chance(case, limits):
            return Verdict("wait", soon)
    return None


def _while_working(case: Case, limits: Limits) -> Verdict | None:
    if case.beside_a_job:  # which may be a long test, or a server that never ends
        if not (case.reachable and case.reminders_left):
            return None
        return Verdict(
            "park" if case.message_pending else "remind", limits.obligation_seconds, WORKING
        )
    # A chat on office sleeps when office does, so it gets time to move again.
    left = max(SILENCE_SECONDS - case.silent, limits.obligation_seconds - case.awake)
    if left <= 0:
        return None
    return Verdict("park", min(left, limits.obligation_seconds), WORKING)


def _while_in_trouble(case: Case, limits: Limits) -> Verdict | None:
    """A link that drops for a moment, or is slow to return after sleep, is no news."""
    patience = min(limits.wait_notice_seconds, limits.obligation_seconds)
    left = patience - min(case.lasted, case.awake)
    return Verdict("wait", left) if left > 0 else None
