"""A form's fields become one command."""

import re
import uuid

import pytest
from django.test import Client

from control.client.quick_add import parse_line
from control.workspace.views.changes import is_project
from ledger.models import Assignment, Entry, Project, Todo
from tests.support import ledger
from tests.support.signin import signed_in_client


@pytest.fixture
def post(db):
    browser = signed_in_client()

    def post(command, /, key=None, **fields):
        form = {"key": key or uuid.uuid4().hex, **fields}
        return browser.post(f"/do/{command}", form, headers={"HX-Request": "true"})

    return post


@pytest.mark.parametrize(
    ("line", "fields"),
    [
        (
            "Fix it #Browser !HIGH @Shop",
            {"scope": "Browser", "priority": "high", "project": "shop"},
        ),
        ("Fix it\u3000#가게", {"scope": "가게"}),
    ],
)
def test_words_that_end_a_line_are_fields(db, line, fields):
    ledger.a_plan(project="shop")
    assert parse_line(line, is_project) == {"title": "Fix it", **fields}


@pytest.mark.parametrize(
    "line",
    ["Same as #12", "Ask @nobody", "Drop !important", "Use #pragma  once", "#alone", "Learn C#"],
)
def test_other_words_stay_in_the_title(db, line):
    assert parse_line(line, is_project) == {"title": line}


def test_one_form_makes_one_change_and_records_its_door(post):
    first, again = (post("add", key="k", title="Fix it !low", scope="") for _ in range(2))

    assert first.json() == again.json()
    [todo] = Todo.objects.all()
    assert (todo.title, todo.priority_name, todo.scope.name) == ("Fix it", "low", "general")
    assert todo.source == {"surface": "workspace", "actor": "Dad"}
    assert post("add", title="Fix it !low").json()["id"] != todo.pk


def test_a_form_that_was_changed_after_a_lost_answer_is_not_swallowed(post):
    todo = ledger.a_todo()
    for words in ("Use red.", "Use red.", "Use blue."):
        assert post("reply", key="k", id=todo.pk, body=words).status_code == 200
    assert [entry.body for entry in Entry.objects.order_by("id")] == ["Use red.", "Use blue."]


def test_a_bulk_change_goes_on_past_a_refusal_and_names_it(post):
    done, first, second = ledger.resolved().todo, ledger.a_todo(), ledger.a_todo()
    ids = [first.pk, done.pk, second.pk]

    answer = post("close", id=ids, reason="Enough.", dropped="true").json()

    assert answer["message"] == "Changed 2 of 3 todos."
    assert [f"#{done.pk} is already done" in problem for problem in answer["problems"]] == [True]
    assert [Todo.objects.get(pk=pk).outcome for pk in ids] == ["dropped", "completed", "dropped"]
    assert post("close", id=ids, reason="Again.").status_code == 400


@pytest.mark.parametrize(("sent", "changes"), [(["false"], False), (["false", "true"], True)])
def test_an_unticked_box_means_no(post, sent, changes):
    ledger.a_plan()
    post("run", id=ledger.a_todo().pk, project="shop", changes=sent)
    assert Assignment.objects.get().changes is changes


def test_an_empty_field_clears_a_body_or_a_project(post):
    ledger.a_plan()
    todo = ledger.a_todo(body="Words.", project="shop")
    post("edit", id=todo.pk, body="", project="", priority="")
    todo = ledger.fresh(todo)
    assert (todo.body, todo.project, todo.priority_name) == ("", None, "normal")


def test_a_change_needs_a_post_with_a_key_and_the_pages_token(db):
    browser = signed_in_client()
    careful = Client(enforce_csrf_checks=True)
    careful.cookies = browser.cookies
    assert browser.get("/do/add?title=x&key=k").status_code == 405
    assert browser.post("/do/add", {"title": "x"}).status_code == 400
    assert careful.post("/do/add", {"title": "x", "key": "k"}).status_code == 403
    assert not Todo.objects.exists()


def test_add_a_project_never_replaces_one_of_that_name(post, monkeypatch):
    monkeypatch.setattr("fleet.launch.hosts.locate_checkout", lambda host, path, *_: (path, []))
    shop = ledger.a_plan(project="shop").project
    form = signed_in_client().get("/fleet/project").text
    hidden = dict(re.findall(r'type="hidden" name="(only_new)" value="(\w+)"', form))
    fields = {"path": "/elsewhere", "permission_mode": "commit", **hidden}

    assert "already a project" in post("project.add", name="Shop", **fields).text
    assert (shop.checkouts.get().path, ledger.fresh(shop).permissions) == ("/home/dad/shop", {})
    post("project.add", name="blog", **fields)
    assert Project.objects.get(name="blog").checkouts.get().path == "/elsewhere"
