"""Todos that come back: at each of its times, a repeat puts a copy of its todo in the queue."""

from datetime import datetime
from itertools import islice

from django.db import transaction
from django.db.models import QuerySet

from fleet.launch.plans import plan_for, request_of
from fleet.queue import times
from fleet.scheduler import Beat, woken_by
from ledger import clock
from ledger.commands import queue, todos
from ledger.commands.assignments import Plan
from ledger.commands.core import COOP, Origin, command, record, update
from ledger.commands.notifications import notify
from ledger.models import Notification, Repeat, Todo
from ledger.queries.lookups import todo_numbered
from ledger.queries.queue import queued
from ledger.queries.shapes import moment, title_of
from ledger.wire.fields import Json
from ledger.wire.refusals import Conflict, Refused

TIMES_SHOWN = 3


def repeats() -> QuerySet[Repeat]:
    rows = Repeat.objects.select_related("todo", "newest", "project", "host")
    return rows.order_by("todo")


def listed() -> list[Json]:
    return [described(repeat) for repeat in repeats()]


def described(repeat: Repeat) -> Json:
    coming = list(islice(times.times_after(repeat.cron, repeat.due_after), TIMES_SHOWN))
    return {
        "todo_id": repeat.todo_id,
        "title": title_of(repeat.todo),
        "when": repeat.when,
        "cron": repeat.cron,
        "next": [moment(each) for each in coming],
        "next_in_words": ", ".join(map(times.shown, coming)),
        "model": repeat.model,
        **request_of(repeat),
        "newest_id": repeat.newest_id,
        "skipped": repeat.skipped or None,
    }


@command
def add(origin: Origin, todo_id: int, when: str, plan: Plan) -> Repeat:
    if earlier := Repeat.objects.filter(todo=todo_id).first():
        raise Conflict(
            f"#{todo_id} already repeats: {earlier.when}. To change that, "
            f"first run `coop repeat remove {todo_id}`."
        )
    repeat = Repeat.objects.create(
        todo=todo_numbered(todo_id),
        when=when,
        cron=times.cron_of(when),
        due_after=clock.now(),
        source=origin.source,
        **plan.options._asdict(),
        **{name: getattr(plan, name) for name in ("project", "host", "any_host", "any_vendor")},
    )
    record(origin, "added", repeat, when=when)
    return repeat


@command
def remove(origin: Origin, todo_id: int) -> None:
    """The copies that it has made stay."""
    if not (repeat := Repeat.objects.filter(todo=todo_numbered(todo_id)).first()):
        raise Conflict(f"#{todo_id} does not repeat. `coop repeat list` shows those that do.")
    record(origin, "removed", repeat, when=repeat.when)
    repeat.delete()


@woken_by("repeat.*")
def make_due(beat: Beat) -> None:
    for repeat_id, cron, due_after in Repeat.objects.values_list("id", "cron", "due_after"):
        if (due_at := next(times.times_after(cron, due_after))) <= beat.now:
            _take_turn(repeat_id, due_after)
        else:
            beat.again_in((due_at - beat.now).total_seconds())


@command
def _take_turn(repeat_id: int, due_after: datetime) -> None:
    """One turn stands for every time that has passed, and commits with the todo that it makes."""
    if not (repeat := repeats().filter(pk=repeat_id, due_after=due_after).first()):
        return
    update(repeat, due_after=clock.now())
    if unfinished := _unfinished(repeat):
        _skip(repeat, f"#{unfinished.pk} was still open.")
        return
    try:
        with transaction.atomic():
            made = _queue_copy(repeat)
    except Refused as refusal:
        _skip(repeat, refusal.message, tell_owner=refusal.message != repeat.skipped)
    else:
        update(repeat, newest=made, skipped="")
        record(COOP, "made", repeat, made=made.pk)


def _unfinished(repeat: Repeat) -> Todo | None:
    """The todo itself is only the pattern, unless it is being run too."""
    if repeat.newest and repeat.newest.status != Todo.Status.DONE:
        return repeat.newest
    is_run = repeat.todo.status == Todo.Status.TAKEN or queued().filter(todo=repeat.todo).exists()
    return repeat.todo if is_run else None


def _queue_copy(repeat: Repeat) -> Todo:
    todo, origin = repeat.todo, Origin(COOP.actor, COOP.door, {"repeat_of": repeat.todo_id})
    plan = plan_for(todo.pk, **request_of(repeat))
    made = todos.add(
        origin, todo.title, todo.body, todo.scope.name, todo.priority_name, plan.project.name
    )
    queue.enqueue(origin, {made.pk: plan})
    return made


def _skip(repeat: Repeat, why: str, tell_owner: bool = False) -> None:
    update(repeat, skipped=why)
    event = record(COOP, "skipped", repeat, reason=why)
    if tell_owner:
        text = f"Its repeat made no todo. {why}"
        notify(event, Notification.Type.FAILURE, repeat.todo, repeat.host, text)
