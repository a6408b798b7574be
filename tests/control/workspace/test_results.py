"""What the pages say of a result, a plan and their children, without a browser."""

import pytest

from ledger.commands import bindings, invitations, todos
from ledger.models import Evidence, QueueEntry
from ledger.queries.lookups import live_dispatch
from tests.support.ledger import OWNER, WORKER, a_todo, accepted
from tests.support.results import a_planner, a_result, file_part
from tests.support.signin import signed_in_client


@pytest.fixture
def client(db):
    return signed_in_client()


def test_a_result_s_card_has_the_review_s_actions_and_putting_it_away_approves_nothing(client):
    first, second = a_result({}), a_result({})
    home = client.get("/").text
    assert home.count('hx-post="/do/review.good"') == home.count('hx-post="/do/review.back"') == 2

    client.post("/do/review.good", {"key": "a", "id": first.todo_id, "result": first.evidence.pk})
    client.post("/do/inbox.seen", {"key": "b", "todo": second.todo_id})

    assert "Nothing needs you" in client.get("/").text
    assert [row.verdict for row in Evidence.objects.order_by("id")] == ["good", "awaited"]


def test_the_review_shows_every_unreviewed_round_with_the_replies_between(client):
    first = a_result({"a1": "cart.py"}, report="The first report.")
    todos.reply(OWNER, first.todo_id, "What of the empty cart?")
    again = invitations.accept(WORKER, live_dispatch(first.todo_id).token, first.session_id, {})
    a_result({}, again, report="The second report.")

    page = client.get("/review").text

    in_order = ["The first report.", "What of the empty cart?", "The second report."]
    in_order += ["<dt>Commits</dt><dd>1</dd>", "44,420 tokens over 2 rounds", 'data-path="cart.py"']
    places = [page.index(words) for words in in_order]
    assert places == sorted(places)


def test_a_plan_is_approved_from_its_card_and_then_shows_its_progress(client):
    planner = a_planner(a_todo("Coupons"))
    first = file_part(planner, "The <table>", body="One row each.")
    file_part(planner, "The page", first)
    bindings.propose(WORKER, planner, "Two parts.")
    address = f"/todos/{planner.todo_id}"
    for path in ("/", "/review", address):
        page = client.get(path).text
        assert page.count('hx-post="/do/plan.approve"') == 1
        assert "The &lt;table&gt;" in page
    assert f'Part of <a href="{address}">' in client.get(f"/todos/{first}").text
    assert 'id="run-plan" name="plan" value="true">' in client.get(f"/run?id={first}").text

    client.post("/do/plan.approve", {"key": "a", "id": planner.todo_id})

    assert QueueEntry.objects.count() == 2
    assert "0 of 2 done" in client.get(address).text


def test_a_follow_up_shows_beside_the_result(client):
    file_part(worker := accepted(), "Mend the footer")
    a_result({}, worker)
    assert "Mend the footer" in client.get("/review").text
