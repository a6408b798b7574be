import pytest

from ledger.commands import bindings, overrides, todos
from tests.support.ledger import OWNER, WORKER, a_todo, accepted, fresh
from tests.support.supervision import (
    HOUR,
    MINUTE,
    STOPPED,
    inbox_types,
    prompting,
    prompts,
    reads,
    told,
    types_told,
    working,
)


@pytest.fixture
def dispatch(office, configure):
    configure(chief="external")
    return accepted()


def due(api, **query):
    return api.get("chief/due", role="chief", **query).json()


def verb(api, name, dispatch, **params):
    response = api.command(f"chief.{name}", role="chief", id=dispatch.todo_id, **params)
    assert response.status_code == 200, response.json()
    return response.json()


def test_it_is_woken_once_for_a_due_obligation_and_coop_does_not_act(office, api, dispatch):
    reads(dispatch, STOPPED)
    assert due(api) == {"items": [], "next": 0}
    office.passes(HOUR, step=HOUR / 2)
    first = due(api, wait=5)
    [item] = first["items"]
    assert (item["todo"]["id"], item["suggestion"]) == (dispatch.todo_id, "wake")
    assert (item["session"]["runtime"]["activity"], item["last_words"]) == ("stopped", "Half way.")
    office.passes(HOUR, step=HOUR / 2)
    assert due(api, after=first["next"])["items"] == []
    assert (len(due(api)["items"]), prompts(), told()) == (1, [], [])

    verb(api, "wake", dispatch, text="Where are you?")
    assert "Where are you?" in prompts()[0]
    assert due(api)["items"] == []
    office.passes(HOUR / 2, step=HOUR)
    assert [item["woken"] for item in due(api, after=first["next"])["items"]] == [True]


def test_the_same_evidence_neither_escalates_twice_nor_wakes_it_again(office, api, dispatch):
    reads(dispatch, working())
    verb(api, "park", dispatch, reason="A long build.", seconds=10 * HOUR)
    reads(dispatch, prompting())
    office.passes(15 * MINUTE, step=5 * MINUTE)
    assert [item["obligation"]["parked"] for item in due(api)["items"]] == [None]
    assert verb(api, "escalate", dispatch, text="It is stuck.")["escalated"]
    assert not verb(api, "escalate", dispatch, text="It is still stuck.")["escalated"]
    office.passes(2 * HOUR, step=HOUR / 2)
    assert due(api)["items"] == []
    [escalation] = told("escalation")
    assert escalation.event.actor == "chief"
    for words in ("It is stuck.", "rm -r drafts", "claude attach"):
        assert words in escalation.text

    reads(dispatch, prompting("make"))
    office.passes(15 * MINUTE, step=5 * MINUTE)
    assert len(due(api)["items"]) == 1


def test_its_worry_about_a_working_chat_lasts_until_the_owner_replies(office, api, dispatch):
    reads(dispatch, working())
    verb(api, "escalate", dispatch, text="It is going round in circles.")
    office.passes(MINUTE)
    reads(dispatch, working(2))
    assert (types_told(), inbox_types()) == (["escalation"], ["escalation"])
    todos.reply(OWNER, dispatch.todo_id, "Try the other way.")
    assert inbox_types() == []


def test_a_note_takes_an_obligation_off_its_list(office, api, dispatch):
    reads(dispatch, working())
    office.passes(HOUR / 2, step=HOUR)
    assert len(due(api)["items"]) == 1
    bindings.note(WORKER, dispatch.pk, "Half way.")
    assert due(api)["items"] == []


def test_the_built_in_chief_takes_over_what_was_left(office, api, configure, dispatch):
    reads(dispatch, STOPPED)
    office.passes(HOUR / 2, step=HOUR)
    configure(chief="builtin")
    office.beat()
    assert len(prompts()) == 1
    assert api.get("chief/due", role="chief").status_code == 409


def test_what_a_chief_token_may_not_do(api, dispatch):
    assert api.command("chief.park", role="worker", id=1, reason="No.").status_code == 403
    assert api.command("reply", role="chief", id=dispatch.todo_id, body="Yes").status_code == 403
    assert api.command("chief.wake", role="chief", id=a_todo().pk).status_code == 409
    overrides.stop(OWNER, dispatch.todo_id)
    assert api.command("chief.wake", role="chief", id=dispatch.todo_id).status_code == 409
    assert (
        api.command("steal", role="chief", id=dispatch.todo_id, reason="Lost.").status_code == 200
    )
    assert fresh(dispatch.todo).status == "open"
