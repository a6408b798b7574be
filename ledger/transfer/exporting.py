"""One moment of the ledger, as JSON Lines or CSV."""

import csv
import functools
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any, TextIO

from django.apps import apps
from django.db import connection, models, transaction

from ledger import clock
from ledger.models import ACTIVE_STATES, LIVE_STATES, Assignment, Dependency, Dispatch, Entry, Todo
from ledger.queries.shapes import WORKER_DOOR
from ledger.transfer.cells import COLUMNS, guarded
from ledger.transfer.shape import EXPORT_VERSION
from ledger.wire.fields import Json
from ledger.wire.masking import HIDDEN, mask
from ledger.wire.terms import PRIORITIES

# Stored answers repeat markers, and an outbox is about a notification service's address.
WITHHELD_TABLES = ("answer", "outbox")
# The keys to invitations, and copies of other columns that only serve searching.
WITHHELD_COLUMNS = ("marker", "prompt", "token", "search_text", "folded_name")
BATCH = 200


@contextmanager
def one_moment() -> Iterator[None]:
    """Reads inside see no later commit, and hold up no writer."""
    if connection.in_atomic_block:
        yield
    elif connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
    else:
        # On the driver's own connection, because Django's BEGIN takes the write lock.
        connection.ensure_connection()
        connection.connection.execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            connection.connection.rollback()


def write_jsonl(file: TextIO, unmasked: bool = False) -> None:
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_plain).encode
    with one_moment():
        hide = _hider()
        file.write(encode({"coop_export": EXPORT_VERSION, "exported_at": clock.now()}) + "\n")
        for model in apps.get_app_config("ledger").get_models():
            if (table := model._meta.model_name) not in WITHHELD_TABLES:
                for row in _rows(model):
                    shown = row if unmasked else _masked_row(model, row)
                    file.write(hide(encode({"table": table, "row": shown})) + "\n")
    file.write(encode({"end_of_export": True}) + "\n")


def _plain(value: object) -> str:
    return value.isoformat() if isinstance(value, datetime) else str(value)


def _rows(model: type[models.Model]) -> Iterator[Json]:
    names = [f.attname for f in model._meta.concrete_fields if f.name not in WITHHELD_COLUMNS]
    for row in model._base_manager.order_by("pk").values(*names).iterator(BATCH):
        yield {**row, "priority": PRIORITIES[row["priority"]]} if model is Todo else row


def _masked_row(model: type[models.Model], row: Json) -> Json:
    """The owner's own todos and replies stay as he wrote them, as at every other door."""
    if model is Todo and row["source"].get("surface") != WORKER_DOOR:
        return row
    return row if model is Entry and not row["dispatch_id"] else _masked(row)


def _masked(value: Any) -> Any:
    match value:
        case str():
            return _masked_word(value) if len(value) < 100 else mask(value)
        case list():
            return list(map(_masked, value))
        case dict():
            return {key: _masked(item) for key, item in value.items()}
    return value


_masked_word = functools.lru_cache(1024)(mask)  # states and names, which most rows repeat


def _hider() -> Callable[[str], str]:
    """A chat's words and tool calls can quote a marker or token that still works."""
    live = [
        *Assignment.objects.filter(state__in=ACTIVE_STATES).values_list("marker", flat=True),
        *Dispatch.objects.filter(state__in=LIVE_STATES).values_list("token", flat=True),
    ]
    pattern = re.compile("|".join(map(re.escape, live)))
    return lambda words: pattern.sub(HIDDEN, words) if live else words


def write_csv(file: TextIO, unmasked: bool = False) -> None:
    # The byte-order mark tells Excel that this is UTF-8.
    file.write("\ufeff" + ",".join(COLUMNS) + "\n")
    table = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL)
    with one_moment():
        hide = _hider()
        for todo in _todos():
            shown = todo if unmasked else _masked_row(Todo, todo)
            table.writerow([guarded(hide(_plain(shown[name] or ""))) for name in COLUMNS])


def _todos() -> Iterator[dict[str, Any]]:
    after = defaultdict(list)
    pairs = Dependency.objects.order_by("todo", "predecessor").values_list("todo", "predecessor")
    for todo_id, predecessor_id in pairs.iterator():
        after[todo_id].append(f"#{predecessor_id}")
    own = [name for name in COLUMNS if name != "after"]
    todos = Todo.objects.order_by("id").values(*own, "source", "scope__name", "project__name")
    for todo in todos.iterator(BATCH):
        yield {
            **todo,
            "priority": PRIORITIES[todo["priority"]],
            "scope": todo["scope__name"],
            "project": todo["project__name"],
            "after": " ".join(after.get(todo["id"], ())),
        }
