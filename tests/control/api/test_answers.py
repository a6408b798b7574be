"""Real answers against their published shapes, closed so that an undeclared field fails too."""

import jsonschema
import pytest

from control.operations import HANDLERS
from ledger.models import Assignment, Todo
from ledger.wire.fields import Json
from ledger.wire.operations import COMMANDS, READS
from tests.control.api.test_commands import REQUESTS, taken
from tests.support import ledger, sample
from tests.support.api import pippa

TYPED = {name for name, handler in HANDLERS.items() if handler.answer_type != Json}
MORE_REQUESTS = {
    "chief.wake": lambda: {"id": taken()},
    "discharge": lambda: {"obligation_id": ledger.accepted().obligation.pk, "reason": "r"},
    "chief.park": lambda: {"id": taken(), "reason": "r"},
}


def closed(schema):
    if isinstance(schema, list):
        return list(map(closed, schema))
    if not isinstance(schema, dict):
        return schema
    shut = {"additionalProperties": False} if "properties" in schema else {}
    return shut | {keyword: closed(value) for keyword, value in schema.items()}


@pytest.fixture
def fits(api):
    published = api.get("schema").json()

    def check(response, path, title=None):
        assert response.status_code == 200, response.text
        [operation] = published["paths"][f"/api/{path}"].values()
        shape = operation["responses"]["200"]["content"]["application/json"]["schema"]
        if title:
            [shape] = [each for each in shape["anyOf"] if each["title"] == title]
        whole = closed({**shape, "components": published["components"]})
        jsonschema.Draft202012Validator(whole).validate(response.json())
        return response.json()

    return check


@pytest.mark.parametrize("name", [name for name in COMMANDS if name in TYPED])
def test_a_commands_answer(api, fits, name):
    fits(api.command(name, **(REQUESTS | MORE_REQUESTS)[name]()), f"commands/{name}")


def test_the_reads_of_a_ledger_in_every_state(api, fits):
    sample.fill()
    ledger.prepared(ledger.a_todo(after=[]), mode="manual", launches=False)
    ledger.a_todo(after=[Todo.objects.last().pk])
    for path in (path for path in READS if path in TYPED and "conversation" not in path):  # no host
        rows = Assignment if path.startswith("assignments") else Todo
        for number in rows.objects.values_list("pk", flat=True) if "{id}" in path else [0]:
            fits(api.get(path.format(id=number)), path)
    fits(api.get("todos", status="done", limit=1), "todos")
    fits(api.get("events", limit=1000), "events")


def test_the_facades_answers(api, fits):
    def ask(action, **params):
        return fits(api.control(action, params, pippa("one message")), "control", action)

    todo = ask("add", title="Fix it")["todo"]["id"]
    started = ask("run", id=todo, project=":none")
    assert "present" in ask("run", id=todo, project=":none")
    ask("reply", id=todo, body="Soon.")
    ask("cancel", assignment_id=started["assignment"]["id"])
    ask("show", id=taken())
    ask("list")
    ask("options")
