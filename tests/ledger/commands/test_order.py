import pytest

from ledger import clock
from ledger.commands import order, todos
from ledger.commands.core import COOP
from ledger.models import Dependency, Todo
from ledger.wire.refusals import Conflict, NotFound

pytestmark = pytest.mark.django_db


def pairs():
    return set(Dependency.objects.values_list("todo", "predecessor"))


def chain(length):
    first = todos.add(COOP, "First")
    rest = Todo.objects.bulk_create(
        Todo(scope=first.scope, title="Next", priority=1, created_at=clock.now())
        for _ in range(length - 1)
    )
    ids = [first.pk, *(todo.pk for todo in rest)]
    order.link(zip(ids[1:], ids, strict=False))
    return ids


def test_a_cycle_is_refused_by_name_and_nothing_is_saved():
    a, b, c = chain(3)
    with pytest.raises(Conflict) as refusal:
        todos.edit(COOP, a, title="Renamed", after=[c])
    assert f"#{a} after #{c} after #{b} after #{a}." in refusal.value.message
    assert pairs() == {(b, a), (c, b)}
    assert Todo.objects.get(pk=a).title == "First"


def test_a_todo_cannot_come_after_itself():
    [a] = chain(1)
    with pytest.raises(Conflict, match=f"#{a} after #{a}"):
        todos.edit(COOP, a, after=[a])


def test_a_cycle_through_a_long_chain_is_named_by_its_ends():
    ids = chain(3000)
    with pytest.raises(Conflict) as refusal:
        todos.edit(COOP, ids[0], after=[ids[-1]])
    assert "after 2,981 others after" in refusal.value.message
    assert refusal.value.details["cycle"] == [ids[0], *reversed(ids)]


def test_a_diamond_is_no_cycle_and_an_edit_keeps_what_it_does_not_name():
    a, b, c = chain(3)
    d = todos.add(COOP, "Last", after=[a, b]).pk
    todos.edit(COOP, d, after=[c, b], not_after=[a])
    assert pairs() == {(b, a), (c, b), (d, b), (d, c)}


def test_an_unknown_predecessor_adds_no_todo():
    with pytest.raises(NotFound, match="#999999"):
        todos.add(COOP, "Orphan", after=[999999])
    assert not Todo.objects.exists()
