from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from ledger.commands import todos
from ledger.models import Todo
from ledger.queries.prepared import prepared
from tests.support.ledger import OWNER, a_todo

pytestmark = pytest.mark.django_db


def among(ids, title, *, order="id"):
    rows = Todo.objects.select_related("scope").defer("body")
    return rows.filter(title=title, status="open", pk__in=ids).order_by(order)


def described(rows):
    return [(todo.pk, todo.scope.name, todo.created_at, todo.source, todo.body) for todo in rows]


def test_it_gives_what_the_queryset_gives_and_builds_each_shape_once():
    built = []
    rows = prepared(lambda *given, **shape: built.append(shape) or among(*given, **shape))
    first, second, third = (a_todo(title, body="Why").pk for title in ("닭 %s", "닭 %s", "It's"))
    for ids, title, shape in [
        ([first, second], "닭 %s", {}),
        ([second, third], "It's", {}),
        ([first, second], "닭 %s", {"order": "-id"}),
        ([third, first, first], "닭 %s", {}),
    ]:
        assert described(rows(ids, title, **shape)) == described(among(ids, title, **shape)) != []
    assert built == [{}, {"order": "-id"}, {}]


def test_it_keeps_no_rows():
    rows, todo = prepared(among), a_todo("Before")
    assert rows([todo.pk], "Before") == [todo]
    todos.edit(OWNER, todo.pk, title="After")
    assert rows([todo.pk], "Before") == []


@pytest.mark.parametrize("ids", [[], [10**30]])
def test_no_row_is_among_no_ids_or_impossible_ones(ids):
    assert prepared(among)(ids, a_todo().title) == []


def test_each_thread_asks_its_own_connection():
    rows, uncommitted = prepared(among), a_todo()

    def elsewhere():
        try:
            return rows([uncommitted.pk], uncommitted.title)
        finally:
            connection.close()

    assert rows([uncommitted.pk], uncommitted.title) == [uncommitted]
    with ThreadPoolExecutor() as thread:
        assert thread.submit(elsewhere).result() == []
