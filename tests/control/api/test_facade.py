import hashlib
import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from ledger.commands import bindings
from ledger.models import Answer, Event, Todo
from tests.support import ledger
from tests.support.api import pippa

TELEGRAM = {"surface": "telegram", "conversation_id": 7, "message_id": 12, "quote": "/coop add X"}


def test_the_key_is_the_hash_of_the_normalised_request(api):
    canonical = (
        '{"action":"add","params":{"body":"","priority":"normal","scope":"general","title":"닭"},'
        '"source":{"conversation_id":"c-17","message_id":"204","surface":"pippa"}}'
    )
    first = api.control("add", {"title": "닭"}, pippa(204)).json()
    spelled_otherwise = {"title": "닭", "scope": "General", "priority": "NORMAL", "body": None}
    again = api.control("ADD", spelled_otherwise, pippa("204", actor="pippa-kimi")).json()

    assert first["key"] == "control:" + hashlib.sha256(canonical.encode()).hexdigest()
    assert (first["replayed"], again) == (False, {**first, "replayed": True})
    assert (
        api.control("add", {"title": "닭"}, pippa(205)).json()["todo"]["id"] != first["todo"]["id"]
    )


def test_what_is_written_is_stamped_with_its_source(api):
    by_pippa = api.control("add", {"title": "X"}, pippa("m-1", quote="Do X")).json()["todo"]
    by_phone = api.control("add", {"title": "X"}, {**TELEGRAM, "actor": "someone"}).json()["todo"]

    assert by_pippa["source"] == pippa("m-1", quote="Do X")
    assert by_phone["source"] == {
        **TELEGRAM,
        "conversation_id": "7",
        "message_id": "12",
        "actor": "Dad",
    }
    event = Event.objects.get(kind="todo.added", todo=by_phone["id"])
    assert (event.actor, event.door, event.message["message_id"]) == ("Dad", "telegram", "12")


@pytest.mark.parametrize("spelling", ["{}", "#{}", " #{} "])
def test_an_id_in_any_spelling_is_the_same_request(api, spelling):
    todo, source = ledger.a_todo(), pippa()
    api.control("reply", {"id": todo.pk, "body": "yes"}, source)
    again = api.control(
        "reply", {"id": spelling.format(todo.pk), "body": "yes", "kind": "Todo"}, source
    )
    assert (again.json()["replayed"], todo.thread.count()) == (True, 1)


def test_a_refusal_is_not_stored_and_a_replayed_run_gives_the_present_state(api):
    todo, source = ledger.a_todo(), pippa()
    request = {"id": todo.pk, "project": "shop"}
    assert api.control("run", request, source).status_code == 404
    ledger.a_plan()
    first = api.control("run", request, source).json()
    api.control("cancel", {"assignment_id": first["assignment"]["id"]})

    again = api.control("run", request, source).json()

    assert (first["assignment"]["state"], first["assignment"]["effort"]) == ("prepared", None)
    assert "No worker has accepted yet" in first["message"]
    assert (again["assignment"], again["present"]["state"]) == (first["assignment"], "cancelled")
    assert "takes a new message from Dad" in again["message"]
    assert todo.assignments.count() == 1


def test_list_gives_forty_without_bodies(api):
    for n in range(41):
        ledger.a_todo(f"Todo {n}", body="Long")
    taken = ledger.accepted().todo
    answer = api.control("list").json()
    assert (len(answer["items"]), answer["more"], "body" in answer["items"][0]) == (40, True, False)
    [only] = api.control("list", {"status": "TAKEN"}).json()["items"]
    assert (only["id"], only["runtime"]["activity"]) == (taken.pk, "unknown")
    assert api.control("list", {"scope": "unheard of"}).json()["items"] == []


def test_options_puts_the_scopes_projects_first(api):
    ledger.a_plan(project="aardvark")
    ledger.prepared(ledger.a_todo(scope="web"), project="zoo")
    names = [p["name"] for p in api.control("options", {"scope": "WEB"}).json()["projects"]]
    assert names == ["zoo", "aardvark", ":none"]


@pytest.mark.parametrize(
    ("action", "params", "status", "words"),
    [
        ("steal", {}, 400, "list, show, options, add, run, reply, cancel"),
        ("add", {}, 400, "needs title"),
        ("add", {"title": " \n"}, 400, "needs title"),
        ("add", {"title": 5}, 400, "title must be text"),
        ("add", {"title": "a\x00b"}, 400, "U+0000"),
        ("add", {"title": "\ud83d"}, 400, "U+D83D"),
        ("add", {"title": "x", "colour": "red"}, 400, "scope, title, body, priority"),
        ("add", {"title": "x", "\ud83d": 1}, 400, "no field"),
        ("add", {"title": "x", "priority": ["high"]}, 400, "low, normal, high, urgent"),
        ("add", {"title": "x" * 501}, 413, "limit is 500"),
        ("add", {"title": "x", "body": "x" * 200_001}, 413, "limit is 200,000"),
        ("add", {"title": "x", "body": "x" * 2_100_000}, 413, "limit"),
        ("add", ["title"], 400, "JSON object"),
        ("show", {"id": 999}, 404, "no todo #999"),
        ("show", {"id": True}, 400, "whole number"),
        ("show", {"id": 1.5}, 400, "whole number"),
        ("show", {"id": 10**30}, 400, "whole number"),
        ("show", {"id": 1, "kind": "bug"}, 400, "kind must be"),
        ("run", {"id": "TODO"}, 400, "Choose project from options, or :none"),
        ("run", {"id": "TODO", "project": "nope"}, 404, "Known projects: :none, shop"),
        ("run", {"id": "TODO", "project": "shop", "host": "mars"}, 404, "no host mars"),
        ("run", {"id": "TODO", "project": "shop", "changes": "no"}, 400, "true or false"),
        ("run", {"id": "TODO", "project": "shop", "mode": "manual"}, 400, "no field 'mode'"),
        ("run", {"id": "TODO", "project": "shop", "candidate": "x"}, 400, "no candidate key"),
        ("run", {"id": "TODO", "project": "shop"}, 409, "is taken"),
        ("reply", {"id": "TODO", "body": " "}, 400, "needs body"),
        ("cancel", {"assignment_id": 999}, 404, "no assignment 999"),
        ("cancel", {"assignment_id": "ASSIGNMENT"}, 409, "has accepted"),
    ],
)
def test_a_bad_request_is_named_and_changes_nothing(api, action, params, status, words):
    dispatch = ledger.accepted()
    written = json.dumps({"action": action, "params": params, "source": pippa()})
    written = written.replace('"TODO"', str(dispatch.todo_id))
    written = written.replace('"ASSIGNMENT"', str(dispatch.assignment_id))
    events = Event.objects.count()

    answer = api.post("/api/control", written, "control")

    assert answer.status_code == status
    assert words in answer.json()["error"]["message"]
    assert (Event.objects.count(), Answer.objects.count()) == (events, 0)


@pytest.mark.parametrize(
    "body", [b"", b"{", b"[]", b"null", b"\xff\xfe{", b"[" * 100_000, b"9" * 5000]
)
def test_malformed_json(api, body):
    assert api.post("/api/control", body, "control").json()["error"]["code"] == "bad_request"


@pytest.mark.parametrize(
    ("source", "status"),
    [
        (pippa(surface="cron"), 403),
        (pippa(actor=None), 400),
        (pippa(conversation_id=""), 400),
        (pippa(conversation_id={"a": 1}), 400),
        (pippa(extra=1), 400),
        ({**TELEGRAM, "quote": None}, 400),
        ({**TELEGRAM, "message_id": None}, 400),
        ("pippa", 400),
    ],
)
def test_a_bad_source(api, source, status):
    assert api.control("add", {"title": "x"}, source).status_code == status
    assert not Todo.objects.exists()


@pytest.mark.parametrize(
    ("role", "status"), [(None, 401), ("nobody", 401), ("operator", 403), ("worker", 403)]
)
def test_only_the_control_token_is_let_in(api, role, status):
    assert api.control("list", role=role).status_code == status


def test_a_launched_chat_is_no_source(api):
    source = pippa(conversation_id=ledger.accepted().session.native_id)
    assert api.control("add", {"title": "x"}, source).status_code == 403


def test_the_number_of_queries_does_not_grow(api):
    def counts():
        dispatch = ledger.accepted()
        bindings.note(ledger.WORKER, dispatch.pk, "A note")
        todo = ledger.a_todo(project="shop").pk
        found = []
        for action, params in [
            ("list", {}),
            ("list", {"q": "tab"}),
            ("show", {"id": dispatch.todo_id}),
            ("options", {"scope": "general"}),
            ("add", {"title": "x"}),
            ("reply", {"id": dispatch.todo_id, "body": "x"}),
            ("run", {"id": todo, "project": "shop"}),
        ]:
            with CaptureQueriesContext(connection) as queries:
                assert api.control(action, params).status_code == 200
            found.append(len(queries))
        return found

    few = counts()
    for n in range(8):
        ledger.accepted(project=f"project {n}", folder=f"/{n}")
    assert counts() == few
