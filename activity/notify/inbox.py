"""What needs the owner now. It follows from the present state, so it needs no tidying."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Q, QuerySet
from django.db.models.expressions import RawSQL

from activity import words
from ledger.commands.notifications import short_title
from ledger.models import Dispatch, Notification, Session, Todo
from ledger.queries.lookups import todos_by_session
from ledger.queries.notifications import QUEUE_TABLES, is_of_whole_queue, standing
from ledger.queries.shapes import moment, session_json
from ledger.wire.fields import Json

Type = Notification.Type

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

    @property
    def dismissible(self) -> bool:
        return self.type in DISMISSIBLE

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
            "dismissible": self.dismissible,
        }


def items() -> list[Item]:
    rows = list(_standing())
    blocking = [each for each in rows if each.type in BLOCKING]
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
    found += _untold_waits({_episode(each) for each in shown})
    found.sort(key=lambda item: item.since)
    return found + [_item(each, workers.get(each.todo_id)) for each in news]


def _standing() -> QuerySet[Notification]:
    parts = [standing(*BLOCKING), *(standing(kind).order_by("-id")[:MOST_NEWS] for kind in NEWS)]
    # SQLite takes no LIMIT in a part of a UNION, unless that part is a subquery.
    compiled = [part.values("pk").query.sql_with_params() for part in parts]
    union = " UNION ALL ".join(f"SELECT * FROM ({sql}) AS part" for sql, _ in compiled)
    ids = RawSQL(union, [value for _, values in compiled for value in values])
    rows = Notification.objects.filter(pk__in=ids).order_by("id")
    related = rows.select_related("todo", "host", "session__host", "event")
    return related.defer("todo__body", "todo__search_text")


def _is_new(notification: Notification) -> bool:
    return notification.seen_at is None


def _episode(notification: Notification) -> tuple[int | None, int]:
    return notification.session_id, notification.episode


def _workers(notifications: list[Notification]) -> dict[int, Session]:
    """The chat that last had each todo. A failure's todo may since have had none."""
    todo_ids = {each.todo_id for each in notifications if each.type != Type.FAILURE}
    dispatches = Dispatch.objects.filter(todo__in=todo_ids).select_related("session__host")
    return {dispatch.todo_id: dispatch.session for dispatch in dispatches.order_by("id")}


def _item(notification: Notification, session: Session | None) -> Item:
    since = notification.created_at
    if session and notification.cause == Notification.Cause.EPISODE:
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
    )


def _stuck_sessions() -> QuerySet[Session]:
    """A dialog or an error shows at once. A question in plain words waits for its notice."""
    stuck = Q(activity="error") | Q(activity="needs_input", asks_in_words=False)
    return Session.objects.filter(stuck, watched=True).select_related("host")


def _untold_waits(told: set[tuple[int | None, int]]) -> list[Item]:
    untold = [each for each in _stuck_sessions() if (each.pk, each.episode) not in told]
    if not untold:
        return []
    todo_ids = {session_id: ids[0] for session_id, ids in todos_by_session().items()}
    wanted = [todo_ids[each.pk] for each in untold if each.pk in todo_ids]
    todos = Todo.objects.defer("body", "search_text").in_bulk(wanted)
    return [
        Item(
            Type.WAITING.value,
            todos[todo_ids[each.pk]],
            words.wait(each),
            each.activity_since,
            each.host.name,
            each,
        )
        for each in untold
        if each.pk in todo_ids
    ]
