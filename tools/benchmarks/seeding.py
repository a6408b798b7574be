"""A ledger of any size, with threads and history. It needs Django set up and no server running.

The real commands make one todo for each kind of life. Its rows, in every table, are then copied
with new ids, times and texts, which is a hundred times as quick and follows any new column.
"""

import json
import random
import uuid
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from unittest import mock

from django.apps import apps
from django.db import connection, models

from coopsite.storage import schema
from ledger.commands import bindings, evidence, messages, notifications, overrides, places, todos
from ledger.commands.core import once, writing
from ledger.commands.readings import Observation, observe
from ledger.models import Entry, Event, Evidence, Notification, Session, Todo
from ledger.queries.shapes import todo_json
from ledger.search import index
from ledger.search.text import search_text
from ledger.wire.terms import PRIORITIES
from tests.support import ledger
from tests.support.ledger import OWNER, WORKER
from tools.benchmarks.texts import SCOPES, Texts

# A ledger grows by staying in use, at this many todos a day.
A_DAY = 50


def _untouched(todo):
    pass


def _discussed(todo):
    todos.reply(OWNER, todo.pk, "One more thing.")
    todos.edit(OWNER, todo.pk, body="Rewritten.")


def _closed_by_hand(todo):
    overrides.close(OWNER, todo.pk, "No longer needed.", dropped=True)


def _worked(todo):
    dispatch = ledger.accepted(todo)
    observe({ledger.fresh(dispatch.session): Observation("working", "", "at work")})
    bindings.note(WORKER, dispatch.pk, "Halfway.")
    bindings.ask(WORKER, dispatch.pk, "Which way?")
    messages.mark_delivered(todos.reply(OWNER, todo.pk, "That way.")[1].pk)
    bindings.resolve(WORKER, bindings.keep_report(WORKER, dispatch.pk, "Done."), "Done.")
    observe({ledger.fresh(dispatch.session): Observation("stopped", "", "ended")})
    found = {"state": "recorded", "input_tokens": 90_000, "cached_tokens": 0, "output_tokens": 4000}
    evidence.keep(Evidence.objects.get(dispatch=dispatch), None, **found)
    evidence.judge(OWNER, todo.pk, Evidence.Verdict.GOOD, None)
    notifications.mark_passed(Notification.objects.all())
    Session.objects.update(watched=False)


# By the last digit of a todo's number, so that a benchmark can ask every size for the same mix.
LIVES = (*[_untouched, _worked] * 3, _closed_by_hand, _untouched, _closed_by_hand, _discussed)


def fill(count, seed):
    """Bring an empty ledger to `count` todos."""
    schema.migrate()
    if connection.vendor == "sqlite":
        for pragma in ("synchronous=OFF", "cache_size=-500000"):  # for this connection only
            connection.cursor().execute(f"PRAGMA {pragma}")
    texts, start = Texts(seed), datetime.now(UTC) - timedelta(days=count / A_DAY + 1)
    with mock.patch("ledger.clock.now", return_value=start), writing():
        scopes = {name: places.scope_for(OWNER, name).pk for name in SCOPES}
        ledger.a_plan()
        patterns = [_rows_of(life) for life in LIVES]
    copier = Copier(texts, scopes)
    for number in range(len(patterns), count):
        copier.copy(patterns[number % len(patterns)], timedelta(days=number / A_DAY))
        if number % 20_000 == 0:
            copier.write()
    copier.write()
    while index.is_behind():
        index.catch_up()


def _tables():
    return list(apps.get_app_config("ledger").get_models())


def _newest_ids():
    return Counter({m: m.objects.aggregate(id=models.Max("pk"))["id"] or 0 for m in _tables()})


def _rows_of(life):
    before = _newest_ids()
    added, _ = once(uuid.uuid4().hex, lambda: {"todo": todo_json(ledger.a_todo())})
    life(Todo.objects.get(pk=added["todo"]["id"]))
    return [
        (model, row, {f.attname: f.get_db_prep_save(row[f.attname], connection) for f in fields})
        for model in _tables()
        if (fields := model._meta.concrete_fields)
        for row in model.objects.filter(pk__gt=before[model]).order_by("pk").values()
    ]


class Copier:
    def __init__(self, texts, scopes):
        self._texts, self._scopes = texts, scopes
        self._newest = _newest_ids()
        self._rows = defaultdict(list)
        self._named = {model._meta.model_name: model for model in _tables()}
        self._varying = {model: _varying_fields(model) for model in _tables()}

    def copy(self, pattern, later):
        ids = {}
        self._thread = [self._texts.body() for model, *_ in pattern if model is Entry]
        for model, row, _ in pattern:
            self._newest[model] += 1
            ids[model, row["id"]] = self._newest[model]
        for model, row, stored in pattern:
            copy = dict(stored)
            for name, change in self._varying[model]:
                if value := row[name]:
                    copy[name] = change(value, ids, later)
            self._rows[model].append(tuple((copy | self._own_values(model, row, ids)).values()))

    def _own_values(self, model, row, ids):
        if model is Todo:
            todo = self._texts.todo()
            return {
                "title": todo["title"],
                "body": todo["body"],
                "search_text": search_text(todo["title"], todo["body"], self._thread),
                "scope_id": self._scopes[todo["scope"]],
                "priority": PRIORITIES.index(todo["priority"]),
            }
        if model is Entry:
            return {"body": self._thread.pop()}
        if model is Event:
            return {"row": ids.get((self._named[row["table"]], row["row"]), row["row"])}
        return {"body": self._texts.body()} if isinstance(row.get("body"), str) else {}

    def write(self):
        """Keys are not checked: SQLite would scan a table for each row that another has named."""
        with connection.constraint_checks_disabled(), writing(), connection.cursor() as cursor:
            for model, rows in self._rows.items():
                columns = [json.dumps(field.column) for field in model._meta.concrete_fields]
                into = f"{model._meta.db_table} ({', '.join(columns)})"
                cursor.executemany(
                    f"INSERT INTO {into} VALUES ({', '.join(['%s'] * len(columns))})", rows
                )
        self._rows.clear()


def _varying_fields(model):
    return [(f.attname, change) for f in model._meta.concrete_fields if (change := _change_of(f))]


def _change_of(field):
    if field.primary_key or field.is_relation:
        target = field.related_model or field.model
        return lambda value, ids, later: ids.get((target, value), value)
    if isinstance(field, models.DateTimeField):
        return lambda value, ids, later: str((value + later).replace(tzinfo=None))
    if field.unique or field.name in ("native_id", "key"):
        return lambda value, ids, later: f"{random.getrandbits(128):032x}"
    return None
