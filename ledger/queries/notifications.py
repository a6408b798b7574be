"""Which notifications still have their cause. The inbox and the outbox both go by this."""

from datetime import timedelta

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery

from ledger import clock
from ledger.models import (
    ACTIVE_STATES,
    Assignment,
    Dispatch,
    Entry,
    Event,
    Message,
    Notification,
    Outbox,
    RateLimit,
    Session,
)
from ledger.queries.questions import is_answered
from ledger.wire.fields import Json

Type = Notification.Type
Cause = Notification.Cause

ALARMS = (Type.WAITING, Type.ESCALATION)
# An acceptance is news for this long, even of a todo that was finished at once.
FRESH = timedelta(seconds=15)
# A notice whose event is in one of these is about the queue, and only hangs on a todo.
QUEUE_TABLES = ("queue", "queueentry")


def is_of_whole_queue(event: Event) -> bool:
    return event.table == "queue"


def not_passed(*types: Type) -> QuerySet[Notification]:
    return Notification.objects.filter(passed_at=None, type__in=types)


def standing(*types: Type) -> QuerySet[Notification]:
    return not_passed(*types).filter(has_cause(*types))


def told_of(limit: RateLimit) -> QuerySet[Notification]:
    """Each retry that fails is a new error of the chat's, but no news to the owner."""
    met = Event.objects.filter(table="ratelimit", row=limit.pk).order_by("id").values("id")[:1]
    since = Notification.objects.filter(event_id__gt=Subquery(met), type__in=ALARMS)
    return since.filter(session__vendor=limit.vendor, event__data__activity="error")


def channels() -> list[Json]:
    return [
        {
            "name": outbox.channel,
            "unsent": Notification.objects.filter(id__gt=outbox.handled_to).count(),
            "problem": outbox.problem or None,
        }
        for outbox in Outbox.objects.order_by("channel")
    ]


def has_cause(*types: Type) -> Q:
    return Q(*(Q(_CAUSES[kind](), type=kind) for kind in types), _connector=Q.OR)


def _followed_by(*kinds: str) -> Exists:
    later = Event.objects.filter(todo=OuterRef("todo"), id__gt=OuterRef("event"))
    return Exists(later.filter(kind__in=kinds))


def _acceptance_holds() -> Q:
    binding = Dispatch.objects.filter(pk=OuterRef("event__row"), ended_at=None)
    return Q(Exists(binding)) | Q(created_at__gt=clock.now() - FRESH)


def _result_is_untouched() -> Q:
    return Q(event__table__in=QUEUE_TABLES) | ~Q(_followed_by("entry.reply", "todo.opened"))


def _question_is_open() -> Q:
    asked = Entry.objects.filter(pk=OuterRef("event__row"), dispatch__question__isnull=False)
    return Q(Exists(asked.filter(~is_answered("pk"))))


def _failure_is_unmended() -> Q:
    arrived = Message.objects.filter(
        Q(state=Message.State.DELIVERED) | Q(entry__delivered_at__isnull=False),
        pk=OuterRef("event__row"),
    )
    moved_on = _followed_by("assignment.prepared", "dispatch.accepted", "todo.closed")
    # Processes that a stopped chat left are there whatever becomes of its todo.
    return Q(event__table="session") | ~Q(Q(moved_on) | Q(Exists(arrived), event__table="message"))


def _alarm_holds() -> Q:
    work = {"todo": OuterRef("todo"), "session": OuterRef("session")}
    has_todo = Q(Exists(Dispatch.objects.filter(ended_at=None, **work))) | Q(
        Exists(Assignment.objects.filter(state__in=ACTIVE_STATES, **work))
    )
    same_episode = has_todo & Q(session__episode=F("episode"))
    on_host = Dispatch.objects.filter(state=Dispatch.State.ACCEPTED, session__host=OuterRef("host"))
    failing = on_host.filter(
        session__episode_activity=Session.Activity.ERROR,
        session__vendor=OuterRef("session__vendor"),
    )
    return (
        Q(same_episode, cause=Cause.EPISODE)
        | Q(same_episode, cause=Cause.SILENCE, session__moved_at__lte=F("created_at"))
        | Q(has_todo, ~Q(_followed_by("entry.reply", "dispatch.accepted")), cause=Cause.BINDING)
        | Q(
            Exists(on_host.filter(session__activity=Session.Activity.UNKNOWN)),
            cause=Cause.HOST_UNKNOWN,
        )
        | Q(Exists(failing), cause=Cause.HOST_ERROR)
    )


_CAUSES = {
    Type.ACCEPTED: _acceptance_holds,
    Type.RESULT: _result_is_untouched,
    Type.QUESTION: _question_is_open,
    Type.FAILURE: _failure_is_unmended,
    Type.ESCALATION: _alarm_holds,
    Type.WAITING: _alarm_holds,
}
