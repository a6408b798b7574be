import pytest

from ledger.commands import bindings, overrides, redaction, todos
from ledger.models import Project
from ledger.queries.todos import listing
from tests.support.ledger import OWNER, WORKER, a_todo, accepted

pytestmark = pytest.mark.django_db


def found(q, **filters):
    return [(item["id"], item["match"]) for item in listing(q=q, **filters)["items"]]


def test_the_matching_line_is_shown_from_the_body_or_the_thread():
    todo = a_todo("Fix the gate", body=f"First.\nDie Straße {'ß ' * 90}is Wet today\nLast.")
    todos.reply(OWNER, todo.pk, "Thanks.\n  Use the 경첩을 of brass")
    todos.edit(OWNER, todo.pk, title="Mend the gate")
    assert found("gate") == [(todo.pk, None)]
    assert found("gate WET") == [(todo.pk, "…ß ß ß ß is Wet today")]
    assert found("경첩 gate") == [(todo.pk, "Reply: Use the 경첩을 of brass")]


def test_no_search_spells_out_a_secret_of_a_thread():
    token, held = "ghp_" + "a1B2" * 9, accepted()
    bindings.note(WORKER, held.pk, f"Pushed with {token}")
    [(_, line)] = found("pushed")
    assert line.startswith("Note: Pushed with")
    assert token not in line
    assert found(token[:20]) == []
    todos.reply(OWNER, held.todo_id, "Pushed? The phrase is pushed zebra quagga")
    redaction.redact(OWNER, "pushed zebra quagga")
    assert (found("quagga"), len(found("phrase"))) == ([], 1)


@pytest.mark.parametrize("limit", [1, 2, 40])
def test_a_number_finds_its_todo_first_and_any_status_is_paged_through(limit):
    wanted = a_todo(priority="low")
    others = [a_todo(f"See #{wanted.pk}").pk for _ in range(4)]
    todos.edit(OWNER, wanted.pk, body=f"This is #{wanted.pk}")
    for todo_id in others[2:]:
        overrides.close(OWNER, todo_id, "Done")
    seen, page = [], {"next": None, "more": True}
    while page["more"]:
        page = listing(page["next"], limit, status="any", q=f"#{wanted.pk}")
        seen += [item["id"] for item in page["items"]]
    assert seen == [wanted.pk, others[1], others[0], others[3], others[2]]


def test_matches_in_another_status_are_counted():
    todo = a_todo("Oil the gate")
    assert listing(q="gate", status="done")["elsewhere"] == {"open": 1}
    overrides.close(OWNER, todo.pk, "Done")
    for q in ("gate", f"#{todo.pk}"):
        assert listing(q=q)["elsewhere"] == listing(q=q, status="taken")["elsewhere"] == {"done": 1}
    assert listing(q="fence")["elsewhere"] == {}


def test_a_list_is_filtered_by_project():
    Project.objects.create(name="Hens", folded_name="hens")
    ours, _ = todos.add(OWNER, "Oil the gate", project="hens"), a_todo("Oil the gate")
    assert found("", project="HENS") == found("gate", project="hens") == [(ours.pk, None)]
