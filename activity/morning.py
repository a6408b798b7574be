"""The night in one report: what finished, what it cost, what waits, and why."""

from collections import Counter, defaultdict
from datetime import date, datetime, time, timedelta

from django.conf import settings
from django.db.models import Q

from activity.notify import inbox
from fleet.queue import budgets, overview, repeats
from fleet.queue.rules import numbers
from fleet.scheduler import Beat, woken_by
from ledger import clock
from ledger.commands.core import COOP, command, record
from ledger.commands.notifications import notify, short_title
from ledger.models import Dispatch, Event, Evidence, Notification, QueueEntry, Todo
from ledger.queries.queue import the_queue
from ledger.wire.fields import Json
from ledger.wire.masking import excerpt
from ledger.wire.wording import counted

EVENING, MORNING, NOON = time(18), time(7), time(12)
LINES_OF_A_PART = 5
Pile = dict[str, list[Todo]]  # by cause


def evening(nights: int = 1) -> datetime:
    """When the last so many nights began."""
    now = clock.now().astimezone(settings.COOP.zone)
    days_back = nights if now.time() < EVENING else nights - 1
    return datetime.combine(now.date() - timedelta(days_back), EVENING, now.tzinfo)


def report(since: datetime, items: list[inbox.Item] | None = None) -> Json:
    """`items` are the inbox's, for a caller that has read them already."""
    items = inbox.items() if items is None else items
    rows = Evidence.objects.filter(result_at__gte=since).order_by("result_at")
    rows = rows.select_related("dispatch__todo", "dispatch__session__host")
    ended = list(rows.defer("diff", "counted", "dispatch__todo__body", "dispatch__session__recent"))
    results = {e.dispatch.todo_id: e for e in ended if e.dispatch.state == Dispatch.State.RESOLVED}
    finished = [each for each in results.values() if each.dispatch.todo.status == Todo.Status.DONE]
    needs = [item for item in items if item.type != Notification.Type.RESULT]
    needs_owner = {item.todo.pk: item for item in reversed(needs) if not item.about_queue}
    waits = _waits(beside=set(needs_owner))
    told = {*needs_owner, *(todo.pk for todos in waits.values() for todo in todos)}
    held = Dispatch.objects.filter(state=Dispatch.State.ACCEPTED).select_related("todo")
    working = [each.todo for each in held if each.todo_id not in told]
    return {
        "since": since.isoformat(),
        "finished": [_result(each) for each in finished],
        "needs_you": [
            {**_named(item.todo), "text": _gist(item.text)}
            for item in reversed(needs_owner.values())
        ],
        "under_way": [_named(todo) for todo in working],
        "waiting": [{"text": why, "todos": list(map(_named, waits[why]))} for why in waits],
        "tokens": sum(map(_tokens, ended)),
        "tokens_by_vendor": _by_vendor(ended),
        "budgets": budgets.overview(),
    }


def _named(todo: Todo) -> Json:
    return {"todo_id": todo.pk, "title": short_title(todo)}


def _gist(text: str) -> str:
    return excerpt(" ".join(text.split()), 240)


def _tokens(result: Evidence) -> int:
    return sum(filter(None, (result.input_tokens, result.cached_tokens, result.output_tokens)))


def _result(result: Evidence) -> Json:
    session, is_recorded = result.dispatch.session, result.state == Evidence.State.RECORDED
    return {
        **_named(result.dispatch.todo),
        "result_id": result.pk,
        "vendor": session.vendor,
        "host": session.host.name,
        "commits": sum(commit["own"] for commit in result.commits) if is_recorded else None,
        "tokens": None if result.output_tokens is None else _tokens(result),
        "to_review": result.verdict == Evidence.Verdict.AWAITED,
    }


def _by_vendor(ended: list[Evidence]) -> dict[str, int]:
    tokens: Counter[str] = Counter()
    for each in ended:
        tokens[each.dispatch.session.vendor] += _tokens(each)
    return dict((+tokens).most_common())


def _waits(beside: set[int]) -> Pile:
    """What the queue holds, with what only the owner can free first; then the skipped repeats."""
    waits = {todo_id: wait for todo_id, wait in overview.waits().items() if todo_id not in beside}
    todos = Todo.objects.defer("body", "search_text").in_bulk(waits)
    pile: Pile = defaultdict(list)
    for todo_id in sorted(waits, key=lambda each: not waits[each].needs_owner):
        pile[waits[todo_id].text].append(todos[todo_id])
    for repeat in repeats.repeats().exclude(skipped="").exclude(todo__in=beside):
        pile[f"Its repeat skipped its last time. {repeat.skipped}"].append(repeat.todo)
    return pile


def headline(night: Json) -> str:
    waiting = sum(len(group["todos"]) for group in night["waiting"])
    counts = [
        (len(night["needs_you"]), "waiting for you"),
        (len(night["under_way"]), "under way"),
        (waiting, "held in the queue"),
    ]
    parts = [f"{counted(len(night['finished']), 'todo')} finished"]
    return f"{', '.join(parts + [f'{count:,} {what}' for count, what in counts if count])}."


def message(night: Json, in_digest: bool = False) -> str:
    """Short enough for a phone. A digest has its own counts, and lists what needs the owner."""
    cost = [f"The results took {night['tokens']:,} tokens."] if night["tokens"] else []
    cost += [f"{b['title']}: {window['text']}" for b in night["budgets"] for window in b["windows"]]
    done = numbers(each["todo_id"] for each in night["finished"])
    needs = [f"#{each['todo_id']}: {each['text']}" for each in night["needs_you"]]
    waits = [
        f"{numbers(todo['todo_id'] for todo in group['todos'])}: {group['text']}"
        for group in night["waiting"]
    ]
    page = settings.COOP.public_url and f"{settings.COOP.public_url}/morning"
    parts = [] if in_digest else [headline(night), _few(needs)]
    parts += [f"Finished: {done}." if done else "", _few(waits), "\n".join(cost), page]
    return "\n\n".join(filter(None, parts))


def _few(lines: list[str]) -> str:
    more = [f"And {len(lines) - LINES_OF_A_PART:,} more."] if lines[LINES_OF_A_PART:] else []
    return "\n".join([*(excerpt(line, 160) for line in lines[:LINES_OF_A_PART]), *more])


@woken_by()
class Morning:
    """The heartbeat's duty. With quiet hours, the digest at their end is the morning's message."""

    def __init__(self) -> None:
        self._tended: date | None = None

    def __call__(self, beat: Beat) -> None:
        now = beat.now.astimezone(settings.COOP.zone)
        is_due = MORNING <= now.time() < NOON and self._tended != now.date()
        if is_due and beat.has_caught_up and not settings.COOP.quiet_hours:
            _tell(datetime.combine(now.date(), MORNING, now.tzinfo))
            self._tended = now.date()


@command
def _tell(morning: datetime) -> None:
    """Once, and only after a night in which the queue had work."""
    since, whole = evening(), the_queue()
    told = Event.objects.filter(table="queue", row=whole.pk, kind="queue.reported", at__gte=since)
    of_night = Q(created_at__gte=since) | Q(assignment__created_at__gte=since)
    entries = QueueEntry.objects.filter(of_night, created_at__lt=morning)
    last = entries.exclude(state="cancelled").exclude(not_before__gt=morning).order_by("id").last()
    if last and not told.exists():
        event = record(COOP, "reported", whole, todo_id=last.todo_id)
        notify(event, Notification.Type.RESULT, last.todo, last.placed.host, message(report(since)))
