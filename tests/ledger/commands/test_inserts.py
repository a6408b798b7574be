import pytest

from ledger import clock
from ledger.commands.inserts import insert
from ledger.models import Event
from tests.support.ledger import a_todo

pytestmark = pytest.mark.django_db


def test_it_stores_what_the_orm_stores():
    todo = a_todo()
    values = {
        "at": clock.now(),
        "row": 1,
        "todo": todo,
        "actor": "닭 %s",
        "data": {"a": ["é", None]},
    }
    ours, theirs = insert(Event(**values)), Event.objects.create(**values)
    first, second = Event.objects.filter(pk__in=[ours.pk, theirs.pk]).order_by("id").values()
    assert first == {**second, "id": theirs.pk - 1}
    ours.actor = "Changed"
    ours.save()
    assert Event.objects.get(actor="Changed").pk == first["id"]
