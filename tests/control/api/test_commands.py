import pytest

from ledger.models import Event
from ledger.wire.operations import COMMANDS, READS
from tests.support import ledger


def taken():
    return ledger.accepted().todo_id


REQUESTS = {
    "add": lambda: {"title": "x"},
    "edit": lambda: {"id": taken(), "title": "y"},
    "close": lambda: {"id": taken(), "reason": "r"},
    "reopen": lambda: {"id": ledger.resolved().todo_id},
    "run": lambda: {"id": ledger.a_todo().pk, "project": ":none"},
    "reply": lambda: {"id": taken(), "body": "yes"},
    "cancel": lambda: {"assignment_id": ledger.prepared().pk},
    "steal": lambda: {"id": taken(), "reason": "r"},
    "stop": lambda: {"id": taken()},
    "handover": lambda: {"id": taken(), "project": "shop"},
    "bind": lambda: {"id": taken(), "session_id": ledger.resolved().session_id, "reason": "r"},
    "project.set": lambda: {"name": ledger.a_plan().project.name, "sync": True},
    "project.rename": lambda: {"name": ledger.a_plan().project.name, "new_name": "store"},
    "host.archive": lambda: {"name": ledger.a_host().name},
    "scope.archive": lambda: {"name": ledger.a_todo().scope.name},
}


@pytest.mark.parametrize("name", REQUESTS)
def test_a_command_runs_once_for_its_key(api, name):
    params = REQUESTS[name]()
    before = Event.objects.count()
    first = api.command(name, key="k", **params)
    after = Event.objects.count()

    again = api.command(name, key="k", **params)
    other = api.command("add", key="k", title="Something else")

    assert first.status_code == 200, first.json()
    assert again.json() == {**first.json(), "replayed": True}
    assert (other.status_code, other.json()["error"]["code"]) == (422, "key_reused")
    assert before < after == Event.objects.count()


def test_a_command_needs_a_key_and_a_known_name(api):
    assert (
        "Idempotency-Key"
        in api.post("/api/commands/add", {"title": "x"}, "operator").json()["error"]["message"]
    )
    assert api.command("drop_table").status_code == 404
    assert api.get("nothing").json()["error"]["code"] == "not_found"
    assert api.get("commands/add").status_code == 405


def test_the_chief_steals_and_closes_but_starts_nothing(api):
    todo = taken()
    assert api.command("steal", role="chief", id=todo, reason="Stuck").status_code == 200
    assert api.command("run", role="chief", id=todo, project="shop").status_code == 403
    assert api.command("close", role="chief", id=todo, reason="Moot").status_code == 200
    assert Event.objects.get(kind="todo.closed").actor == "chief"


def test_a_worker_has_its_verbs_and_nothing_else(api):
    dispatch = ledger.accepted()
    chat = {"vendor": "claude", "native_id": dispatch.session.native_id}
    assert api.command("worker.list", role="worker", chat=chat).json()["ok"]
    assert api.command("worker.list", chat=chat).status_code == 403
    assert api.command("add", role="worker", title="x").status_code == 403
    assert api.get("todos", role="worker").status_code == 403


def test_reads_take_their_fields_from_the_query(api):
    first, second = ledger.a_todo().pk, ledger.a_todo().pk
    page = api.get("todos", limit=1).json()
    assert [item["id"] for item in page["items"]] == [second]
    assert api.get("todos", cursor=page["next"]).json()["items"][0]["id"] == first
    for query in ({"cursor": "p9"}, {"cursor": "t" + "9" * 30 + ".1"}, {"limit": 0}, {"x": 1}):
        assert api.get("todos", **query).status_code == 400
    assert api.get("todos/twelve").status_code == 400
    events = api.get("events", todo=first).json()
    assert [event["kind"] for event in events["items"]] == ["todo.added"]
    assert api.get("events", todo=first, after=events["next"]).json()["items"] == []


def test_the_schema_holds_every_command_and_read(api):
    paths = api.get("schema").json()["paths"]
    assert {f"/api/commands/{name}" for name in COMMANDS} | {f"/api/{r}" for r in READS} <= set(
        paths
    )
    body = paths["/api/control"]["post"]["requestBody"]["content"]["application/json"]["schema"]
    assert len(body["oneOf"]) == 7


def test_an_investigation_that_is_handed_over_stays_one(api):
    todo = ledger.accepted(changes=False).todo_id
    assert api.command("handover", id=todo).json()["assignment"]["changes"] is False


@pytest.mark.parametrize("name", ["title", "scope"])
@pytest.mark.parametrize("blank", ["", " \t"])
def test_an_edit_that_empties_a_title_or_scope_is_refused_whole(api, name, blank):
    todo = ledger.a_todo(body="First")
    refused = api.command("edit", id=todo.pk, body="Second", **{name: blank})
    assert (refused.status_code, ledger.fresh(todo).body) == (400, "First")
    assert "cannot be empty" in refused.text
