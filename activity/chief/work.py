"""Gathering from the ledger what the rules decide on."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.db.models import Count, Max, Q
from django.db.models.functions import Coalesce

from activity.chief.rules import Case
from ledger import clock
from ledger.commands.bindings import ASKED
from ledger.models import (
    LIVE_STATES,
    PENDING_STATES,
    Assignment,
    Check,
    Dispatch,
    Event,
    Landing,
    Message,
    Notification,
    Obligation,
    RateLimit,
    Session,
    Todo,
)
from ledger.queries.notifications import ALARMS, not_passed, told_of

Type = Notification.Type
Cause = Notification.Cause

REMINDERS_OF_A_RESULT = 2
REMINDERS_OF_AN_INVITATION = 1
BEING_CHECKED = "Its result is being checked."
AT_ITS_LIMIT = "It was stopped at its limit, and the owner was told."
_BULKY = ("todo__body", "todo__search_text", "session__recent")


@dataclass(frozen=True)
class Work:
    """A chat's part in one todo: an assignment until it has enrolled, and then a dispatch."""

    row: Assignment | Dispatch
    session: Session
    obligation: Obligation | None
    case: Case

    @property
    def todo(self) -> Todo:
        return self.row.todo


class Mail(NamedTuple):
    pending: bool = False
    newest: datetime | None = None


class Alarm(NamedTuple):
    type: str
    cause: str
    session_id: int | None
    episode: int
    vendor: str | None
    of_limit: bool  # it told of a rate limit that Coop is still waiting out


class Facts(NamedTuple):
    mail: dict[int, Mail]  # by session
    alarms: dict[int, list[Alarm]]  # by host
    checking: set[int]  # the dispatches whose result is being checked or published
    awake_seconds: float


def work_of(session_ids: Collection[int], awake_seconds: float) -> list[Work]:
    """The same few queries for any number of chats. Passed alarms must have been swept."""
    if not session_ids:
        return []
    dispatches = Dispatch.objects.filter(state__in=LIVE_STATES).select_related("obligation")
    enrolling = Assignment.objects.filter(state=Assignment.State.ENROLLING)
    rows: list[Assignment | Dispatch] = []
    for table in (dispatches, enrolling):
        related = table.filter(session_id__in=session_ids).select_related("todo", "session__host")
        rows += related.defer(*_BULKY).order_by("id")
    checks = Check.objects.filter(on_host=True, state=Check.State.RUNNING)
    checking = set(checks.values_list("dispatch_id", flat=True))
    checking.update(
        Landing.objects.filter(due_at__isnull=False).values_list("dispatch_id", flat=True)
    )
    facts = Facts(_mail(session_ids), _alarms_by_host(), checking, awake_seconds)
    return [_work(row, facts) for row in rows]


def _mail(session_ids: Collection[int]) -> dict[int, Mail]:
    by_session = Message.objects.filter(session_id__in=session_ids).values("session_id")
    summaries = by_session.annotate(
        pending=Count("id", filter=Q(state__in=PENDING_STATES)),
        newest=Max(Coalesce("sent_at", "created_at")),
    )
    return {row["session_id"]: Mail(bool(row["pending"]), row["newest"]) for row in summaries}


def _alarms_by_host() -> dict[int, list[Alarm]]:
    fields = ("host_id", "type", "cause", "session_id", "episode", "session__vendor")
    sources = [(not_passed(*ALARMS), False)]
    sources += [(told_of(limit), True) for limit in RateLimit.objects.all()]
    alarms = defaultdict(list)
    for notifications, of_limit in sources:
        for host_id, *alarm in notifications.values_list(*fields):
            alarms[host_id].append(Alarm._make([*alarm, of_limit]))
    return alarms


def _work(row: Assignment | Dispatch, facts: Facts) -> Work:
    session = row.session
    assert session
    owed = row.obligation if isinstance(row, Dispatch) and row.holds else None
    pending, newest_message = facts.mail.get(session.pk, Mail())
    told = [alarm for alarm in facts.alarms[session.host_id] if _covers(alarm, session)]
    moved_at = session.moved_at or session.activity_since
    case = Case(
        activity=session.activity,
        lasted=_since(session.activity_since),
        silent=_since(moved_at),
        quiet=_since(max(filter(None, [moved_at, newest_message, row.accepted_at]))),
        awake=facts.awake_seconds,
        asks_in_words=session.asks_in_words,
        beside_a_job=session.activity == Session.Activity.WORKING
        and bool(session.activity_waiting),
        excuse=_excuse(row, facts.checking) if isinstance(row, Dispatch) else "",
        reachable=session.can_be_reached,
        message_pending=pending,
        reminders_left=_reminders_left(row, owed),
        woken=owed is not None and owed.was_woken,
        escalated=frozenset(alarm.cause for alarm in told if alarm.type == Type.ESCALATION),
        noticed=any(_is_of_episode(alarm, session) for alarm in told),
    )
    return Work(row, session, owed, case)


def _excuse(dispatch: Dispatch, checking: set[int]) -> str:
    if dispatch.question_id:
        return ASKED
    if dispatch.session.stopped_because:
        return AT_ITS_LIMIT
    return BEING_CHECKED if dispatch.pk in checking else ""


def _since(moment: datetime) -> float:
    return (clock.now() - moment).total_seconds()


def _is_of_episode(alarm: Alarm, session: Session) -> bool:
    is_same = session.rate_limited if alarm.of_limit else alarm.episode == session.episode
    return is_same and alarm.session_id == session.pk and alarm.cause != Cause.HOST_UNKNOWN


def _covers(alarm: Alarm, session: Session) -> bool:
    if alarm.cause == Cause.HOST_ERROR:
        return alarm.vendor == session.vendor and (session.rate_limited or not alarm.of_limit)
    return alarm.cause == Cause.HOST_UNKNOWN or _is_of_episode(alarm, session)


def _reminders_left(row: Assignment | Dispatch, owed: Obligation | None) -> int:
    if owed:
        return REMINDERS_OF_A_RESULT - owed.reminders_sent
    table = str(row._meta.model_name)
    sent = Event.objects.filter(table=table, row=row.pk, kind=f"{table}.reminded")
    return REMINDERS_OF_AN_INVITATION - sent.count()
