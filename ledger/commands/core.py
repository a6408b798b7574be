"""The one write path: a transaction, its events, and its stored answer."""

import functools
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple, ParamSpec, TypeVar

from django.db import connection, models, transaction
from django.dispatch import Signal

from ledger import clock
from ledger.commands.inserts import insert
from ledger.models import Answer, Event, Todo
from ledger.queries.prepared import prepared
from ledger.wire.fields import Json
from ledger.wire.refusals import KeyReused

P = ParamSpec("P")
T = TypeVar("T")

# Sent once a transaction that recorded events has committed, with the set of their `kinds`.
committed = Signal()

_WRITERS_LOCK = 0x636F6F70
_kinds: ContextVar[set[str] | None] = ContextVar("kinds", default=None)


class Origin(NamedTuple):
    """Who asks, through which door, and from which message."""

    actor: str
    door: str
    message: Mapping[str, Any] = {}

    @property
    def source(self) -> Json:
        return {"surface": self.door, "actor": self.actor, **self.message}


COOP = Origin("Coop", "coop")


@contextmanager
def writing() -> Iterator[None]:
    """Begin the write transaction, or join it. Writers take turns, so checks hold until commit."""
    if _kinds.get() is not None:
        yield
        return
    kinds: set[str] = set()
    outside = _kinds.set(kinds)
    try:
        with transaction.atomic():
            if connection.vendor == "postgresql":
                # This also makes event ids commit in order, which their readers rely on.
                with connection.cursor() as cursor:
                    cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_WRITERS_LOCK])
            yield
            if kinds:
                transaction.on_commit(lambda: committed.send(None, kinds=kinds), robust=True)
    finally:
        _kinds.reset(outside)


def command(change: Callable[P, T]) -> Callable[P, T]:
    @functools.wraps(change)
    def in_transaction(*args: P.args, **kwargs: P.kwargs) -> T:
        with writing():
            return change(*args, **kwargs)

    return in_transaction


def announce(kind: str) -> None:
    """Name a change to those who listen for the commit."""
    kinds = _kinds.get()
    if kinds is None:
        raise RuntimeError("An event belongs inside a command.")
    kinds.add(kind)


def record(origin: Origin, verb: str, subject: models.Model, **data: Any) -> Event:
    """Append the event `<table>.<verb>`, filed under the subject's todo if it has one."""
    table = str(subject._meta.model_name)
    announce(kind := f"{table}.{verb}")
    todo_id = data.pop("todo_id", None) or getattr(subject, "todo_id", None)
    event = Event(
        at=clock.now(),
        kind=kind,
        table=table,
        row=subject.pk,
        todo_id=subject.pk if isinstance(subject, Todo) else todo_id,
        actor=origin.actor,
        door=origin.door,
        message=dict(origin.message),
        data=data,
    )
    return insert(event)


def update(row: models.Model, **values: Any) -> None:
    for name, value in values.items():
        setattr(row, name, value)
    row.save(update_fields=values)


class Provisional(Json):
    """An answer that is not stored, so that the same request is judged again."""


@prepared
def _answers(key: str) -> models.QuerySet[Answer, tuple[str, Json]]:
    return Answer.objects.filter(key=key).values_list("request_digest", "body")


def stored_answer(key: str, request_digest: str = "") -> Json | None:
    if not (found := _answers(key)):
        return None
    [(first_digest, body)] = found
    if first_digest != request_digest:
        raise KeyReused("This Idempotency-Key was used for another request. Send a new key.")
    return dict(body)


@command
def once(key: str, change: Callable[[], Json], request_digest: str = "") -> tuple[Json, bool]:
    """Run `change` unless its key was seen before. Gives the answer, and whether it is a replay."""
    if (answer := stored_answer(key, request_digest)) is not None:
        return answer, True
    answer = change()
    if not isinstance(answer, Provisional):
        insert(Answer(key=key, request_digest=request_digest, created_at=clock.now(), body=answer))
    return answer, False
