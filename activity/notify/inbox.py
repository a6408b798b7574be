"""What needs the owner now, which follows from the present state, and sweeping what has passed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from django.db.models import Q, QuerySet
from django.db.models.expressions import RawSQL

from activity import words
from fleet.queue import holdups
from fleet.scheduler import Beat, woken_by
from ledger.commands.notifications import mark_passed, short_title
from ledger.models import LIVE_STATES, Dispatch, Entry, Notification, Session, Todo
from ledger.queries.lookups import starting_assignments
from ledger.queries.notifications import (
    ALARMS,
    QUEUE_TABLES,
    is_of_whole_queue,
    not_passed,
    standing,
)
from ledger.queries.shapes import moment, session_json
from ledger.queries.standing import STOPPED, STOPPING, Facts, Standing, derive, facts_of
from ledger.wire.fields import Json
from ledger.wire.masking import mask

Type = Notification.Type
Cause = Notification.Cause
Episode = tuple[int | None, int]  # a session, and its number for one wait

# What holds a worker up comes first, oldest first; then news, newest first.
BLOCKING = (Type.ESCALATION, Type.WAITING, Type.QUESTION)
NEWS = (Type.FAILURE, Type.RESULT)
DISMISSIBLE = (Type.ESCALATION, *NEWS)
MOST_NEWS = 50  # of each type


@dataclass(frozen=True)
class Item:
    type: str
    todo: Todo
    text: str  # masked, and complete: it says where to answer
    since: datetime
    host: str
    session: Session | None
    notification_id: int | None = None  # a wait has none in its first minute
    about_queue: bool = False  # its todo is only where the queue stands
    queue_heading: str = ""  # for news of the whole queue, which is about no one todo
    question_id: int | None = None
    options: tuple[str, ...] = ()  # the question's
    holds_up: holdups.Holdup | None = None
    standing: Standing | None = None  # where that, and no notification, is what needs him

    @property
    def dismissible(self) -> bool:
        return self.type in DISMISSIBLE and self.notification_id is not None

    def as_json(self) -> Json:
        return {
            "type": self.type,
            "about": "queue" if self.queue_heading else "todo",
            "todo_id": self.todo.pk,
            "title": self.queue_heading or short_title(self.todo),
            "text": self.text,
            "since": moment(self.since),
            "host": self.host,
            "answer_at": (self.session.answer_at if self.session else "") or None,
            "session": session_json(self.session) if self.session else None,
            "notification_id": self.notification_id,
            "question_id": self.question_id,
            "options": list(self.options),
            "holds_up": self.holds_up,
            "dismissible": self.dismissible,
        }


def items() -> list[Item]:
    rows, held_up = list(_with_cause()), _held_up()
    # What a stopped chat asked can no longer be answered.
    ended = {f.todo.pk for f, stands in held_up if stands.name in (STOPPING.name, STOPPED.name)}
    blocking = [
        each
        for each in rows
        if each.type in BLOCKING and not (each.todo_id in ended and _is_of_its_chat(each))
    ]
    escalated = {
        _episode(each) for each in blocking if each.type == Type.ESCALATION and _is_new(each)
    }
    shown = [
        each
        for each in blocking
        if _is_new(each) and not (each.type == Type.WAITING and _episode(each) in escalated)
    ]
    news = [each for kind in NEWS for each in reversed(rows) if each.type == kind]
    workers = _workers([each for each in shown + news if not each.session])
    found = [_item(each, each.session or workers.get(each.todo_id)) for each in shown]
    found += _untold(held_up, {_episode(each) for each in shown})
    found.sort(key=lambda item: item.since)
    return _completed(found) + [_item(each, workers.get(each.todo_id)) for each in news]


def _completed(found: list[Item]) -> list[Item]:
    asked = Entry.objects.filter(pk__in=[item.question_id for item in found if item.question_id])
    offered = {pk: tuple(map(mask, options)) for pk, options in asked.values_list("pk", "options")}
    held = holdups.of_todos([item.todo for item in found])
    return [
        replace(
            item, options=offered.get(item.question_id or 0, ()), holds_up=held.get(item.todo.pk)
        )
        for item in found
    ]


def _with_cause() -> QuerySet[Notification]:
    parts = [standing(*BLOCKING), *(standing(kind).order_by("-id")[:MOST_NEWS] for kind in NEWS)]
    # SQLite takes no LIMIT in a part of a UNION, unless that part is a subquery.
    compiled = [part.values("pk").query.sql_with_params() for part in parts]
    union = " UNION ALL ".join(f"SELECT * FROM ({sql}) AS part" for sql, _ in compiled)
    ids = RawSQL(union, [value for _, values in compiled for value in values])
    rows = Notification.objects.filter(pk__in=ids).order_by("id")
    related = rows.select_related("todo", "host", "session__host", "event")
    return related.defer("todo__body", "todo__search_text")


def _is_of_its_chat(notification: Notification) -> bool:
    of_host = notification.cause in (Cause.HOST_UNKNOWN, Cause.HOST_ERROR)
    return not of_host and notification.event.table not in QUEUE_TABLES


def _is_new(notification: Notification) -> bool:
    return notification.seen_at is None


def _episode(notification: Notification) -> Episode:
    return notification.session_id, notification.episode


def _workers(notifications: list[Notification]) -> dict[int, Session]:
    """The chat that last had each todo. A failure's todo may since have had none."""
    todo_ids = {each.todo_id for each in notifications if each.type != Type.FAILURE}
    dispatches = Dispatch.objects.filter(todo__in=todo_ids).select_related("session__host")
    return {dispatch.todo_id: dispatch.session for dispatch in dispatches.order_by("id")}


def _item(notification: Notification, session: Session | None) -> Item:
    since = notification.created_at
    if session and notification.cause == Cause.EPISODE:
        since = session.episode_since or since
    return Item(
        notification.type,
        notification.todo,
        notification.text,
        since,
        notification.host.name,
        session,
        notification.pk,
        notification.event.table in QUEUE_TABLES,
        notification.heading if is_of_whole_queue(notification.event) else "",
        notification.event.row if notification.type == Type.QUESTION else None,
    )


def _held_up() -> list[tuple[Facts, Standing]]:
    """Every todo whose standing may need the owner though nothing has told him."""
    stuck = Q(session__activity__in=(Session.Activity.ERROR, Session.Activity.NEEDS_INPUT))
    out_of_reach = Q(session__stopped_by_owner=True) | Q(session__gone=True)
    live = Dispatch.objects.filter(state__in=LIVE_STATES)
    live = live.filter(stuck | out_of_reach | Q(session__host__archived=True))
    starting = starting_assignments().filter(stuck | Q(launches=False))
    todos = Todo.objects.filter(pk__in=live.values("todo").union(starting.values("todo")))
    found = facts_of(todos.defer("body", "search_text").order_by("id"))
    return [(facts, derive(facts)) for facts in found.values()]


def _untold(held_up: list[tuple[Facts, Standing]], told: set[Episode]) -> Iterator[Item]:
    """These show at once. A question in plain words waits for its notice."""
    for facts, stands in held_up:
        todo, session, since = facts.todo, facts.session, stands.since
        if session and stands.name == STOPPED.name:
            text, host = words.stopped(session), session.host.name
            yield Item(Type.ESCALATION.value, todo, text, since, host, session, standing=stands)
        elif session and session.is_stuck and session.can_be_reached:
            if (session.pk, session.episode) not in told:
                told.add((session.pk, session.episode))
                text, host = words.wait(session), session.host.name
                yield Item(Type.WAITING.value, todo, text, session.activity_since, host, session)
        elif facts.starting and stands.needs_owner:
            host = facts.starting.host.name
            yield Item(Type.WAITING.value, todo, stands.note, since, host, None, standing=stands)


ROUND = timedelta(minutes=10)
BATCH = 10_000


def sweep(*types: Type) -> None:
    if not not_passed(*types).exists():
        return
    passed = not_passed(*types).exclude(pk__in=standing(*types).values("pk"))
    if ids := list(passed.values_list("pk", flat=True)[:BATCH]):
        mark_passed(Notification.objects.filter(pk__in=ids))


def sweep_alarms() -> None:
    """Before every look: an alarm that has passed must not stand for the next trouble."""
    sweep(*ALARMS)


@woken_by()
class Tidying:
    """Only keeps the inbox's queries short, so it can wait."""

    def __init__(self) -> None:
        self._swept_at: datetime | None = None

    def __call__(self, beat: Beat) -> None:
        if not self._swept_at or beat.now - self._swept_at > ROUND:
            self._swept_at = beat.now
            sweep(*(kind for kind in Type if kind not in ALARMS))
