import json
import subprocess
import unicodedata
from pathlib import Path

import pytest
from django.apps import apps
from django.db import connection

from ledger.commands import bindings, todos
from ledger.commands.redaction import MARK, WORKED_BY, preview, redact
from ledger.models import Answer, Checkout, Notification, Scope, Todo
from ledger.queries.todos import matching
from ledger.wire.refusals import Conflict, Refused
from tests.support.ledger import OWNER, WORKER, a_todo, accepted, fresh, resolved

SECRET = "Tr0ub4dor&3-XyZzy-plugh"


def everything():
    tables = [list(model._base_manager.order_by("pk").values()) for model in apps.get_models()]
    return json.dumps(tables, default=str, ensure_ascii=False).lower()


def test_a_secret_leaves_every_table_and_every_byte_of_the_files(transactional_db, api):
    added = api.command("add", key="k", title=f"Use {SECRET}", body=f"{SECRET}\n" * 2000).json()
    dispatch = accepted(a_todo(body=f"Once {SECRET}", scope=SECRET))
    api.command("edit", id=dispatch.todo_id, body="Edited away", reason=SECRET)
    api.control("reply", {"id": dispatch.todo_id, "body": f"It is {SECRET}"})
    bindings.ask(WORKER, dispatch.pk, f"Is {SECRET} right?")
    answers = Answer.objects.count()

    answer = api.command("redact", secret=f"{SECRET}\n").json()

    assert answer["wiped"]
    assert answer["rows"].keys() >= {"todo", "entry", "event", "answer", "notification", "scope"}
    assert "xyzzy" not in everything() + json.dumps(answer).lower()
    assert Answer.objects.count() == answers
    assert Todo.objects.get(pk=added["todo"]["id"]).title == f"Use {MARK}"
    assert matching(q="use redacted").count() == 1
    if connection.vendor == "sqlite":
        ledger = Path(connection.settings_dict["NAME"])
        # In another process: closing the file here would drop SQLite's locks.
        found = subprocess.run(["grep", "-rlia", "xyzzy", ledger.parent], capture_output=True)
        assert (found.returncode, found.stdout) == (1, b"")


@pytest.mark.parametrize(
    ("secret", "written"),
    [
        ("비밀번호는 이것", unicodedata.normalize("NFD", "비밀번호는 이것")),
        ("line one\r\nline two", "line one\nline two"),
        ("line one\nline two", "line one line two"),
        ('pa"ss\\wörd\nmore', json.dumps('pa"ss\\wörd\nmore')[1:-1]),
        ("--BEGIN--\nabc+/\n--END--", "--BEGIN--\n+abc+/\n+--END--"),
        ("100%_(sure)*", "100%_(sure)*"),
        ("Straße-1234", "Straße-1234"),
    ],
)
def test_a_secret_is_found_in_each_form_that_the_ledger_holds(api, secret, written):
    api.command("add", title="Keep", body=f"<{written}>")
    redact(OWNER, secret)
    todo = Todo.objects.get()
    assert (todo.body, todo.search_text) == (f"<{MARK}>", f"keep\n<{MARK}>")
    assert Answer.objects.get().body["todo"]["body"] == f"<{MARK}>"


def test_an_excerpt_that_was_cut_inside_the_secret_loses_that_part(db):
    resolved()
    Notification.objects.update(text=f"{SECRET[:15]}… and {SECRET[:13]}other…")
    redact(OWNER, SECRET)
    assert Notification.objects.last().text == f"{MARK}… and {SECRET[:13]}other…"


def test_a_page_that_still_shows_the_secret_cannot_save_it_back(db):
    todo = a_todo(body=SECRET)
    redact(OWNER, SECRET)
    with pytest.raises(Conflict):
        todos.edit(OWNER, todo.pk, todo.revision, body=f"{SECRET} and more")


def test_a_full_title_stays_within_its_limit(db):
    todo = a_todo("hunter2" + "x" * 493)
    redact(OWNER, "hunter2")
    assert fresh(todo).title == MARK + "x" * 490


@pytest.mark.parametrize("word", ["abc", "dispatched", "office", "claude", "created_at", "command"])
def test_coops_own_words_are_refused_and_nothing_changes(api, word):
    api.command("add", title=f"About {word}")
    accepted()
    before = everything()
    assert api.command("redact", secret=word).status_code in (400, 409)
    assert everything() == before


def test_two_scopes_are_never_merged(transactional_db):
    a_todo(scope=MARK)
    a_todo(scope=SECRET)
    with pytest.raises(Refused, match="Rename it first"):
        redact(OWNER, SECRET)
    assert Scope.objects.filter(name=SECRET).exists()


def test_a_word_in_a_path_is_previewed_and_leaves_what_coop_works_by_whole(db):
    place = {"project": "swordfish", "folder": "/home/dad/swordfish"}
    dispatch = accepted(a_todo(body="Sign in with swordfish"), **place)
    before = everything()
    foreseen = preview("swordfish")
    assert everything() == before
    assert foreseen.rows["todo"] == 1
    assert foreseen.left.keys() >= {"project.name", "checkout.path", "dispatch.folder"}

    assert redact(OWNER, "swordfish").left == foreseen.left
    assert fresh(dispatch.todo).body == f"Sign in with {MARK}"
    checkout = Checkout.objects.get(project__name="swordfish", project__folded_name="swordfish")
    kept = (checkout.path, fresh(dispatch).folder, fresh(dispatch.session).folder)
    assert kept == (place["folder"],) * 3


def test_every_column_that_is_left_whole_exists():
    for name in WORKED_BY:
        table, column = name.split(".")
        assert apps.get_model("ledger", table)._meta.get_field(column)


def test_a_dry_run_changes_nothing_and_says_what_would_stay(api):
    accepted(a_todo(body="swordfish"), folder="/home/dad/swordfish")
    message = api.command("redact", secret="swordfish", dry_run=True).json()["message"]
    assert "todo 1" in message
    assert "checkout.path 1" in message
    assert Todo.objects.get().body == "swordfish"
