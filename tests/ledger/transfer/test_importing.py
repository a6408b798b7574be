"""`coop import` against the API, and the ledger that it leaves."""

import csv
import io
import json
import os
import shutil
import threading
from pathlib import Path

import pytest
from django.apps import apps
from django.conf import settings
from django.db import OperationalError, connection, transaction

from control.client import cli
from control.client.cli.frame import Cli, Failed
from ledger.commands import overrides, todos
from ledger.commands.core import Origin
from ledger.models import Dependency, Entry, Event, Project, Session, Todo
from ledger.queries.todos import matching
from ledger.transfer import arrivals, exporting, importing, shape, staging
from tests.support.ledger import OWNER, WORKER, a_todo, accepted, invited, resolved
from tests.support.transfer import SAMPLES, as_lines, bead, many_beads

# PostgreSQL does not roll a counter back.
RESTART_NUMBERS = {"sqlite": "SELECT 1", "postgresql": "ALTER TABLE ledger_todo ALTER id RESTART"}
AWKWARD = ["=1+1", "+82", "-x", "@a", " =1", "\t=1", "\r=1", "＝1", "'=1", "''=1", "'a", 'a"\r\nb ']


@pytest.fixture
def coop(api, monkeypatch, capsys):
    """Runs `coop import --json` with the test client in place of a socket."""

    def call(_, path, body, headers):
        sent = {name.replace("_", "-"): value for name, value in headers.items()}
        answer = api.post(path, body, "operator", **sent).json()
        if "error" in answer:
            raise Failed(**answer["error"])
        return answer

    def run(path, *options):
        status = cli.main(["import", str(path), "--json", *options])
        answer = json.loads(capsys.readouterr().out)
        assert status == int("error" in answer)
        return answer

    monkeypatch.setattr(Cli, "_call", call)
    return run


def counts():
    models = apps.get_app_config("ledger").get_models()
    return {model._meta.model_name: model.objects.count() for model in models}


def exported(api, kind="jsonl"):
    return api.get("export", **{"as": kind}).getvalue().decode()


def contents():
    todo = "id title body priority outcome created_at closed_at scope__name project__name"
    entry = "todo type author body created_at delivered_at revision source"
    return {
        "todos": list(Todo.objects.order_by("id").values(*todo.split())),
        "order": sorted(Dependency.objects.values_list("todo", "predecessor")),
        "origins": list(Todo.objects.order_by("id").values_list("revision", "source")),
        "threads": list(Entry.objects.order_by("todo", "id").values(*entry.split())),
    }


@pytest.mark.parametrize(
    ("name", "added"), [("beads.jsonl", 6), ("backlog", 7), ("issues.json", 3), ("todos.csv", 4)]
)
def test_a_sample_comes_in_once_and_starts_nothing(coop, tmp_path, name, added):
    before = counts()
    foreseen = coop(SAMPLES / name, "--dry-run")
    assert counts() == before
    answer = coop(SAMPLES / name)
    assert foreseen["added"] == answer["added"] == Todo.objects.count() == added
    assert (answer["comments"], answer["dependencies"]) == (
        Entry.objects.count(),
        Dependency.objects.count(),
    )
    assert not Todo.objects.filter(status="taken")
    assert Event.objects.filter(kind="todo.imported", todo__isnull=False).count() == added
    grown = {table for table, count in counts().items() if count != before[table]}
    assert grown <= {
        "todo",
        "entry",
        "dependency",
        "scope",
        "event",
        "import",
        "provenance",
        "answer",
    }

    once = contents(), Event.objects.count()
    moved = shutil.copytree(SAMPLES, tmp_path / "moved") / name
    for path in (SAMPLES / name, moved):
        again = coop(path)
        assert (again["added"], again["already_here"], again["changed"]["count"]) == (0, added, 0)
    assert (contents(), Event.objects.count()) == once


def test_imported_todos_are_ordinary_ones(coop, api):
    coop(SAMPLES / "issues.json", "--scope", "Hens")
    first, _, last = Todo.objects.order_by("id")
    assert (first.title, first.status, first.priority_name) == (
        "Design the henhouse",
        "done",
        "urgent",
    )
    assert first.closed_at.isoformat() == "2026-01-25T17:45:00+00:00"
    assert last.dependencies.get().predecessor == first
    assert list(matching(status="active", scope="hens", q="경첩")) == [last]
    shown = api.get(f"todos/{last.pk}").json()
    assert shown["todo"]["source"]["imported_id"] == "#3"
    assert [(e["type"], e["author"]) for e in shown["thread"]] == [("note", "bo")]
    assert a_todo().pk == last.pk + 1


def test_identical_rows_are_separate_todos(coop, saved):
    assert coop(saved("title\nFeed hens\nFeed hens\n"))["added"] == 2
    assert coop(saved("title\nFeed hens\nFeed hens\n"))["added"] == 0
    assert coop(saved("title\nWater\nFeed hens\nFeed hens\nFeed hens\n"))["added"] == 2


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (as_lines([bead("TASK-1", "Hens")]), as_lines([bead("TASK-1", "Bees")])),
        ("id,title,body\nTASK-1,Set up,Hens", "id,title,body\nTASK-1,Set up,Bees"),
        ("id,title,project\nTASK-1,Set up,Hens", "id,title,project\nTASK-1,Set up,Bees"),
        tuple(json.dumps([{"number": 1, "title": "A", "url": f"{r}/issues/1"}]) for r in "ab"),
    ],
    ids=range(4),
)
def test_two_projects_with_one_id_are_not_confused(coop, saved, one, other):
    assert [coop(saved(one, "a"))["added"], coop(saved(other, "b"))["added"]] == [1, 1]


def test_two_backlogs_keep_their_own_order(coop, tmp_path):
    other = shutil.copytree(SAMPLES / "backlog", tmp_path / "backlog")
    (other / "config.yml").write_text("project_name: Bees")
    first = [coop(path)["first"] for path in (SAMPLES / "backlog", other)]
    assert contents()["order"] == [(number + 2, number) for number in first]


def test_a_source_that_has_moved_on_adds_only_what_is_new(coop, saved):
    a = coop(saved(as_lines([bead("a"), bead("b")])))["first"]
    todos.edit(OWNER, a + 1, title="Edited here")
    answer = coop(saved(as_lines([bead("a", "Renamed"), bead("b"), bead("c", after="a")])))
    assert (answer["added"], answer["changed"]) == (1, {"count": 1, "examples": [a]})
    assert [todo["title"] for todo in contents()["todos"]] == ["Todo a", "Edited here", "Todo c"]
    assert contents()["order"] == [(a + 2, a)]


def test_a_bad_row_changes_nothing(coop, saved):
    before = counts()
    error = coop(saved(as_lines([*many_beads(50), {"id": "x"}])))["error"]
    assert "Line 51: this todo has no title" in error["message"]
    assert counts() == before


def staged_tables():
    query = {
        "sqlite": "SELECT name FROM sqlite_temp_master",
        "postgresql": "SELECT relname FROM pg_class WHERE relnamespace = pg_my_temp_schema()",
    }
    with connection.cursor() as cursor:
        cursor.execute(query[connection.vendor])
        return cursor.fetchall()


def test_a_failure_halfway_through_writing_changes_nothing(coop, monkeypatch):
    def publish(staged, *computed, really=staging.Staged.publish, **in_all):
        really(staged, *computed, **in_all)
        assert staged_tables()
        if staged.model is Event:
            raise OperationalError("database or disk is full")

    before = counts()
    monkeypatch.setattr(staging.Staged, "publish", publish)
    assert "disk is full" in coop(SAMPLES / "beads.jsonl")["error"]["message"]
    assert counts() == before
    assert not staged_tables()


@pytest.fixture
def meanwhile(monkeypatch):
    """Has something happen once, between the preparing of an import and its transaction."""

    def arrange(happen, really=importing.prepare):
        def prepare(*arguments):
            monkeypatch.setattr(importing, "prepare", really)
            prepared = really(*arguments)
            happen()
            return prepared

        monkeypatch.setattr(importing, "prepare", prepare)

    return arrange


def test_todos_that_are_added_while_an_import_is_prepared_keep_their_numbers(
    coop, saved, meanwhile
):
    a = coop(saved(as_lines([bead("a")])))["first"]
    meanwhile(lambda: [a_todo("Meanwhile") for _ in range(2)])
    rows = [bead("a"), bead("b", after="a"), bead("c", after="b", comments=[{"text": "Hello"}])]
    answer = coop(path := saved(as_lines(rows)))
    assert (answer["first"], answer["last"]) == (a + 3, a + 4)
    titles = ["Todo a", "Meanwhile", "Meanwhile", "Todo b", "Todo c"]
    assert [todo["title"] for todo in contents()["todos"]] == titles
    assert contents()["order"] == [(a + 3, a), (a + 4, a + 3)]
    assert Entry.objects.get().todo_id == a + 4
    events = Event.objects.filter(kind="todo.imported").order_by("pk").values_list("todo", "row")
    assert list(events) == [(number, number) for number in (a, a + 3, a + 4)]
    assert coop(path)["added"] == 0
    assert a_todo().pk == a + 5


def test_of_two_imports_at_once_the_second_adds_only_what_the_first_did_not(
    coop, read, saved, meanwhile
):
    def another():
        arriving = arrivals.checked(map(json.dumps, read(as_lines([bead("a")])).todos))
        importing.bring_in(OWNER, "other", importing.prepare(OWNER, "beads", arriving))

    meanwhile(another)
    answer = coop(saved(as_lines([bead("a"), bead("b", after="a")]), "both"))
    assert (answer["added"], answer["already_here"], Todo.objects.count()) == (1, 1, 2)
    assert contents()["order"] == [(answer["first"], answer["first"] - 1)]


def test_preparing_an_import_holds_up_no_writer(transactional_db, monkeypatch):
    def add():
        a_todo("Meanwhile")
        connection.close()

    def search_text(title, body, thread):
        if title == "B":  # by now a row is staged
            (writer := threading.Thread(target=add)).start()
            writer.join()
        return title

    monkeypatch.setattr(importing, "search_text", search_text)
    arriving = arrivals.checked(json.dumps({"title": title, "mark": title}) for title in "AB")
    importing.bring_in(OWNER, "", importing.prepare(OWNER, "csv", arriving))
    importing.clear_away()
    assert [todo["title"] for todo in contents()["todos"]] == ["Meanwhile", "A", "B"]


def test_an_import_larger_than_a_request_is_one_command(coop, saved):
    body = '닭"\\' * 60_000
    assert coop(saved(as_lines(bead(id, description=body) for id in "abcde")))["added"] == 5
    assert [todo.body == body for todo in Todo.objects.all()] == [True] * 5
    assert Event.objects.filter(kind="import.finished").count() == 1
    assert not list(Path(settings.COOP_HOME, "uploads").iterdir())


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("{", "Line 1 of the import"),
        ('{"title": "A", "mark": "a", "status": "taken"}', "no field 'status'"),
        ('{"title": "A", "mark": "a", "created_at": "2024-01-02"}', "with an offset"),
        ('{"title": "A", "mark": "a", "after": [1]}', "a todo that it lacks"),
        ('{"title": "A", "mark": "a", "after": [0]}', "cycle"),
        ('{"title": "A", "mark": "a"}\n' * 3, "may hold 2 todos"),
    ],
)
def test_the_server_checks_what_it_is_sent(api, monkeypatch, lines, cause):
    monkeypatch.setitem(shape.LIMITS, "todos", 2)
    api.command("import_part", upload="u", lines=lines)
    assert cause in api.command("import", upload="u", format="csv").json()["error"]["message"]
    assert not Todo.objects.exists()


def test_uploads_are_bounded_replayed_and_cleared_away(api):
    assert api.command("import_part", upload="old", offset=5, lines="x").status_code == 409
    assert api.command("import_part", upload="old", offset=2**27, lines="x").status_code == 413
    for path in (folder := Path(settings.COOP_HOME, "uploads")).iterdir():
        os.utime(path, (0, 0))
    for _ in range(2):
        api.command("import_part", upload="new", lines='{"title": "A", "mark": "a"}')
    answers = [api.command("import", key="k", upload="new", format="csv").json() for _ in range(2)]
    assert [(answer["added"], answer["replayed"]) for answer in answers] == [(1, False), (1, True)]
    assert api.command("import", upload="new", format="csv").status_code == 409
    assert not list(folder.iterdir())


@pytest.mark.parametrize("role", [None, "control", "chief", "worker"])
def test_only_the_operator_moves_in_and_out(api, role):
    answers = [
        api.get("export", role),
        api.command("import_part", role, upload="u"),
        api.command("import", role, upload="u", format="csv"),
    ]
    assert [answer.status_code for answer in answers] == [403 if role else 401] * 3


def test_a_launched_chat_is_refused_with_any_token(api, coop, monkeypatch):
    chat = accepted().session.native_id
    monkeypatch.setenv("CODEX_THREAD_ID", chat)
    assert coop(SAMPLES / "todos.csv")["error"]["code"] == "forbidden"
    headers = api.headers("operator", **{"Coop-Chat": chat})
    assert api.client.get("/api/export", headers=headers).status_code == 403


def a_busy_ledger(coop):
    coop(SAMPLES / "beads.jsonl")
    held = accepted().todo
    todos.edit(OWNER, held.pk, project="shop", after=[resolved().todo_id])
    todos.reply(Origin("pippa", "pippa", {"message_id": "m-1"}), held.pk, " Yes,\r\nplease ")
    overrides.close(OWNER, a_todo(scope="Café", priority="low").pk, "No need", True)
    todos.add(WORKER, "Two\nlines")
    for text in AWKWARD:
        a_todo(text.strip(), body=text, scope=" ".join(text.split()))


@pytest.mark.parametrize(("kind", "kept"), [("jsonl", 4), ("csv", 2)])
def test_an_export_gives_an_empty_ledger_the_same_todos(coop, api, saved, kind, kept):
    with transaction.atomic():
        a_busy_ledger(coop)
        before, path = contents(), saved(exported(api, kind))
        home_again = coop(path)
        assert (home_again["added"], home_again["changed"]["count"]) == (0, 0)
        transaction.set_rollback(True)
    connection.cursor().execute(RESTART_NUMBERS[connection.vendor])
    assert coop(path)["renumbered"] == 0
    assert list(contents().items())[:kept] == list(before.items())[:kept]
    assert not Todo.objects.filter(status="taken")
    assert not Project.objects.get(name="shop").checkouts.exists()
    assert coop(path)["added"] == 0
    assert kind == "csv" or coop(SAMPLES / "beads.jsonl")["added"] == 0
    assert a_todo().pk == before["todos"][-1]["id"] + 1


def test_an_export_into_a_ledger_in_use_is_renumbered(coop):
    here = [a_todo().pk for _ in range(3)][-1]
    answer = coop(SAMPLES / "export.jsonl")
    assert (answer["first"], answer["renumbered"]) == (here + 1, 2)
    assert contents()["order"] == [(here + 2, here + 1)]
    assert coop(SAMPLES / "export.jsonl")["added"] == 0


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text[: text.rindex("{")], "cut short"),
        (lambda text: text * 2, "one export at a time"),
        (lambda text: text.replace('"coop_export":1', '"coop_export":2'), "Upgrade Coop"),
    ],
)
def test_a_damaged_export_is_refused(coop, saved, change, cause):
    text = (SAMPLES / "export.jsonl").read_text("utf-8")
    assert cause in coop(saved(change(text)))["error"]["message"]


def test_no_exported_cell_is_a_formula(coop, api):
    a_busy_ledger(coop)
    cells = [cell for row in csv.reader(io.StringIO(exported(api, "csv"), "")) for cell in row]
    assert "'=1+1" in cells
    assert not [c for c in cells if c.lstrip().startswith(tuple("=+-@＝")) or c[:1] in ("\t", "\r")]


def test_an_export_holds_every_table_and_no_credential(coop, api):
    a_busy_ledger(coop)
    dispatch = invited()
    secrets = [dispatch.token, dispatch.assignment.marker]
    Session.objects.update(recent=[f"todo accept {secret}" for secret in secrets])
    text = exported(api)
    tables = [json.loads(line).get("table") for line in text.split("\n")[1:-2]]
    wanted = {table: count for table, count in counts().items() if count and table != "answer"}
    assert {table: tables.count(table) for table in set(tables)} == wanted
    assert [
        secret for secret in [*secrets, "secret-of-", settings.SECRET_KEY] if secret in text
    ] == []


def test_an_export_is_one_moment_and_holds_up_no_writer(transactional_db):
    todo = a_todo()

    def reply():
        todos.reply(OWNER, todo.pk, "Meanwhile")
        connection.close()

    class Interrupted(io.StringIO):
        def write(self, line):
            if "coop_export" in line:
                (writer := threading.Thread(target=reply)).start()
                writer.join()
            return super().write(line)

    exporting.write_jsonl(file := Interrupted())
    assert Entry.objects.get().body == "Meanwhile"
    assert todo.title in file.getvalue()
    assert "Meanwhile" not in file.getvalue()


def test_the_project_is_set_and_tells_two_lists_apart(coop, saved):
    Project.objects.bulk_create(Project(name=name, folded_name=name) for name in ("hens", "bees"))
    hens, bees = (saved("- [ ] Add tests", f"{name}/TODO.md") for name in ("hens", "bees"))
    assert "no project wasps" in coop(hens, "--project", "wasps")["error"]["message"]
    assert coop(hens, "--project", "Hens")["added"] == coop(bees, "--project", "bees")["added"] == 1
    assert list(Todo.objects.order_by("id").values_list("project__name")) == [("hens",), ("bees",)]
    hens.write_text("## Done\n- [x] Add tests")
    again = coop(hens)
    assert (again["added"], again["changed"]["count"]) == (0, 1)


@pytest.mark.parametrize("name", ["taskwarrior.json", "todoist.csv", "trello.json", "jira.csv"])
def test_another_tools_file_arrives_once(coop, name):
    assert coop(SAMPLES / name)["added"] == Todo.objects.count() > 0
    assert coop(SAMPLES / name)["already_here"] == Todo.objects.count()
