"""The task that reads the chats of one host whose fingerprints have changed."""

import json
from dataclasses import replace
from pathlib import Path

from django.conf import settings
from django.db.models import Q

from activity import words
from activity.readings.decide import Reading, decide
from activity.readings.watcher import cause_of
from fleet.links.shapes import LinkError
from fleet.queue import budgets
from fleet.reach import link_for
from fleet.vendors import vendor_named
from fleet.vendors.snapshot import Snapshot
from fleet.worker import whereabouts
from ledger.commands import readings
from ledger.commands.readings import Observation
from ledger.models import Message, Session
from ledger.wire.facade import digest
from ledger.wire.fields import storable
from ledger.wire.masking import excerpt

Activity = Session.Activity
KEPT_WORDS = 20_000
KEPT_OF_A_STEP = 600
# The messages after which a chat's earlier questions are over: the owner's words, or other work.
ANSWERS = Q(entry__isnull=False) | Q(kind=Message.Kind.SET_UP)


def read(host_id: int, session_ids: tuple[int, ...], ticket: str) -> None:
    """Leaves its ticket when it has finished. Until then the heartbeat asks again."""
    chats = list(Session.objects.filter(pk__in=session_ids).select_related("host"))
    failed = []
    for vendor in {chat.vendor for chat in chats}:
        failed += _read_together([chat for chat in chats if chat.vendor == vendor])
    path = _ticket_file(host_id)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({ticket: failed}))


def failures(host_id: int, ticket: str) -> list[int] | None:
    """The sessions that a finished task could not read; None until it has finished."""
    try:
        failed: list[int] = json.loads(_ticket_file(host_id).read_text())[ticket]
    except (FileNotFoundError, ValueError, KeyError):
        return None
    return failed


def _ticket_file(host_id: int) -> Path:
    """A file, because a reading that finds nothing new writes nothing to the ledger."""
    return Path(settings.COOP_HOME, "run", "readings", str(host_id))


def _read_together(chats: list[Session]) -> list[int]:
    try:
        vendor, link = vendor_named(chats[0].vendor), link_for(chats[0].host)
        found = vendor.snapshots(link, [chat.native_id for chat in chats])
        snapshots = {chat: found[chat.native_id] for chat in chats}
    except Exception as trouble:
        if len(chats) > 1 and not isinstance(trouble, LinkError):
            # One chat's broken records must not hide its neighbours.
            return [failed for chat in chats for failed in _read_together([chat])]
        cause = cause_of(trouble, known=[chats[0].activity_waiting])
        readings.observe(dict.fromkeys(chats, Observation(Activity.UNKNOWN.value, cause)))
        return [chat.pk for chat in chats]
    keep(snapshots)
    return []


def keep(snapshots: dict[Session, Snapshot]) -> None:
    """Each session must have been loaded before its snapshot was taken."""
    observed = {}
    for session, snapshot in snapshots.items():
        if snapshot.windows:
            budgets.note_windows(session.vendor, snapshot.windows, snapshot.windows_at)
        reading = decide(_without_answered(session, snapshot))
        if whereabouts.track(session, snapshot, _has_returned(session, reading)):
            continue  # it is read next under its new id
        observed[session] = _observation(session, snapshot, reading)
    readings.observe(observed)


def _without_answered(session: Session, snapshot: Snapshot) -> Snapshot:
    if not any(question.messages_since for question in snapshot.questions):
        return snapshot
    replies = {str(uid) for uid in session.messages.filter(ANSWERS).values_list("uid", flat=True)}
    unanswered = (each for each in snapshot.questions if replies.isdisjoint(each.messages_since))
    return replace(snapshot, questions=tuple(unanswered))


def _has_returned(session: Session, reading: Reading) -> bool:
    runs = reading.activity not in (Activity.STOPPED, Activity.UNKNOWN)
    if session.can_be_reached or session.stop_due_at or not runs:
        return False
    # A chat can take a moment to die, and that is no return.
    began_again = session.episode_activity == Activity.IDLE and reading.activity == Activity.WORKING
    return session.gone or session.episode_activity == Activity.STOPPED or began_again


def _observation(session: Session, snapshot: Snapshot, reading: Reading) -> Observation:
    limited = reading.activity == Activity.ERROR and snapshot.rate_limited
    return Observation(
        activity=reading.activity,
        waiting_on=_kept(reading.waiting_on),
        evidence=_evidence(reading),
        in_words=reading.in_words,
        rate_limited=limited,
        resets_in=snapshot.resets_in if limited else None,
        moved_mark=snapshot.moved_at,
        details=_details(session, snapshot),
    )


def _evidence(reading: Reading) -> str:
    if reading.activity == Activity.IDLE:
        return digest(_kept(reading.last_words))  # a whole turn can pass between two readings
    return "" if reading.activity == Activity.STOPPED else reading.evidence


def _details(session: Session, snapshot: Snapshot) -> dict[str, object]:
    link = storable(snapshot.link)
    steps = [
        {"kind": step.kind, "words": excerpt(storable(step.words), KEPT_OF_A_STEP)}
        for step in snapshot.recent
    ]
    found = {
        "link": link,
        "answer_at": link or words.place_to_answer(session),
        "last_words": _kept(snapshot.last_words),
        "model": storable(snapshot.model),
        "recent": steps,
    }
    return {name: value for name, value in found.items() if value}


def _kept(text: str) -> str:
    """Text that has to be cut is masked first, like any excerpt."""
    return storable(text if len(text) <= KEPT_WORDS else excerpt(text, KEPT_WORDS))
