from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.db.models import F

from ledger.commands import todos
from ledger.models import Dispatch, Todo
from ledger.queries.prepared import prepared
from tests.support.ledger import OWNER, a_todo, accepted, invited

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
        ([*range(third, third + 7), first], "닭 %s", {}),
    ]:
        assert described(rows(ids, title, **shape)) == described(among(ids, title, **shape)) != []
    assert built == [{}, {"order": "-id"}]
    assert [todo.pk for todo in rows([*range(third, third + 8), second], "닭 %s")] == [second]


def whole(row):
    """Every loaded value, and the same of each row that came with it."""
    loaded = {name: value for name, value in vars(row).items() if name != "_state"}
    related = {
        name: other and vars(other) | {"_state": None}
        for name, other in row._state.fields_cache.items()
    }
    return type(row), loaded, related, row._state.adding, row._state.db


def test_related_rows_are_those_of_the_orm():
    def dispatches(ids):
        rows = Dispatch.objects.select_related("session__host", "obligation", "question")
        return rows.filter(todo__in=ids).order_by("id")

    ids = [accepted().todo_id, invited().todo_id, accepted().todo_id]
    ours = prepared(dispatches)(ids)
    assert list(map(whole, ours)) == list(map(whole, dispatches(ids)))
    assert [hasattr(each, "obligation") for each in ours] == [True, False, True]


def test_lists_of_values_are_converted_and_other_kinds_are_refused():
    todo = a_todo()
    pairs = prepared(lambda: Todo.objects.values_list("source", "created_at"))
    assert pairs() == [(todo.source, todo.created_at)]
    assert prepared(lambda: Todo.objects.values_list("source", flat=True))() == [todo.source]
    rows = Todo.objects
    for queryset in (rows.values(), rows.prefetch_related("thread"), rows.annotate(n=F("id"))):
        with pytest.raises(TypeError, match="A prepared query"):
            prepared(queryset.all)()


@pytest.mark.parametrize(
    "misuse",
    [
        lambda title: title or "",
        lambda title: "" if title == "x" else title,
        lambda title: "" if title != "x" else title,
        lambda title: "" if title in ("x", "y") else title,
        lambda title: "" if title > "x" else title,
        lambda title: f"{title}",
        lambda title: title + "!",
        str,
        len,
    ],
)
def test_a_function_that_looks_at_an_argument_raises(misuse):
    with pytest.raises(TypeError):
        prepared(lambda title: Todo.objects.filter(title=misuse(title)))(a_todo().title)


@pytest.mark.parametrize("ids", [None, (1,), {1}, [None], [True], [Todo(pk=1)], [1.5]])
def test_an_argument_of_another_kind_raises(ids):
    with pytest.raises(TypeError, match="takes numbers and texts"):
        prepared(among)(ids, "Title")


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
