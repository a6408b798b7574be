"""Keeping each watched chat's newest reading. A reading never changes who holds a todo."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ledger import clock
from ledger.commands.core import COOP, command, record, update
from ledger.models import Session
from ledger.queries.lookups import todos_by_session
from ledger.wire.terms import NAME_FOLLOWS

Activity = Session.Activity
# A chat's every step changes the rest, and is not worth an event.
NEWSWORTHY = {"activity", "activity_waiting", "answer_at", "episode"}


@dataclass(frozen=True)
class Observation:
    activity: str
    waiting_on: str = ""
    evidence: str = ""  # tells one episode from the next of the same activity
    in_words: bool = False
    rate_limited: bool = False
    resets_in: float | None = None
    moved_mark: float | None = None
    details: Mapping[str, Any] = field(default_factory=dict)  # more of the session's fields


def observe(observed: Mapping[Session, Observation]) -> None:
    """What has not changed does not even open a transaction."""
    if changed := {each.pk: seen for each, seen in observed.items() if _changes(each, seen)}:
        _keep(changed)


@command
def _keep(observed: Mapping[int, Observation]) -> None:
    todos = todos_by_session()
    for session in Session.objects.filter(pk__in=observed.keys() & todos.keys()):
        changes = _changes(session, observed[session.pk])
        update(session, **changes)
        if NEWSWORTHY & changes.keys():
            _record(session, todos[session.pk][-1])


def _record(session: Session, todo_id: int | None) -> None:
    record(COOP, "read", session, todo_id=todo_id, activity=session.activity)


def _changes(session: Session, seen: Observation) -> dict[str, Any]:
    wanted = {"watched": True, "activity": seen.activity, "activity_waiting": seen.waiting_on}
    if seen.activity != Activity.UNKNOWN:
        wanted |= {**seen.details, **_movement(session, seen), **_episode(session, seen)}
    elif session.activity != Activity.UNKNOWN or not session.watched:
        wanted["activity_since"] = clock.now()
    return {name: value for name, value in wanted.items() if getattr(session, name) != value}


def _movement(session: Session, seen: Observation) -> dict[str, Any]:
    """The host's clock only says whether the chat has moved. Office's says when."""
    if seen.moved_mark in (None, session.moved_mark):
        return {}
    return {"moved_mark": seen.moved_mark, "moved_at": clock.now()}


def _episode(session: Session, seen: Observation) -> dict[str, Any]:
    known = session.episode_evidence
    if session.episode_activity == seen.activity and is_same_evidence(known, seen.evidence):
        fuller = max(known, seen.evidence, key=len)
        return {"activity_since": session.episode_since, "episode_evidence": fuller}
    return _new_episode(session, seen)


def is_same_evidence(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=len)
    return longer.startswith(shorter) if shorter.endswith(NAME_FOLLOWS) else one == other


def _new_episode(session: Session, seen: Observation) -> dict[str, Any]:
    now = clock.now()
    return {
        "episode": session.episode + 1,
        "episode_activity": seen.activity,
        "episode_evidence": seen.evidence,
        "episode_since": now,
        "activity_since": now,
        "activity_escalated": None,
        "moved_at": now,
        "asks_in_words": seen.in_words,
        "rate_limited": seen.rate_limited,
        "limit_ends_at": None if seen.resets_in is None else clock.after(seen.resets_in),
    }


@command
def stop_watching(session_ids: set[int]) -> None:
    """The last reading would grow stale, so it gives way to what Coop still knows."""
    for session in Session.objects.filter(pk__in=session_ids - todos_by_session().keys()):
        ended = not session.can_be_reached or session.activity == Activity.STOPPED
        update(
            session,
            watched=False,
            activity=Activity.STOPPED.value if ended else Activity.UNKNOWN.value,
            activity_waiting="",
            **_new_episode(session, Observation(activity="")),
        )
        _record(session, session.dispatches.order_by("id").values_list("todo", flat=True).last())
