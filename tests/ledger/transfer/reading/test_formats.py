import gzip
import json
import re
import shutil
import time

import pytest

from ledger.transfer import shape
from ledger.wire.refusals import Refused, TooLarge
from tests.support.transfer import SAMPLES, as_lines, bead, columns, comments, losses


def test_the_beads_sample(read):
    found = read(SAMPLES / "beads.jsonl")
    eight = "2027-01-02T08:00:00+00:00"
    assert found.format == "beads"
    assert columns(found, "title", "priority", "outcome", "created_at", "closed_at", "after") == [
        ("Buy hinges", "normal", None, eight, None, []),
        ("Design the henhouse", "urgent", None, eight, None, []),
        ("Fix: café / 鶏小屋 🐔", "normal", None, eight, None, ["hen-e3f"]),
        ("Finished thing", "normal", "completed", eight, eight, []),
        ("Later thing", "normal", None, eight, None, []),
        ("Old-style row", "high", None, "2025-11-03T18:15:30.123456+00:00", None, []),
    ]
    assert found.todos[1]["body"] == (
        'Two lines.\nSecond: with "quotes".\n\n## Acceptance criteria\n\nHas a door\n\n---\n\n'
        "- Type: epic\n- Labels: design, wood\n- Author: ana\n- Due: 2027-02-01 07:00 UTC"
    )
    assert comments(found.todos[2]) == [("note", "bo", "Which wood?", eight)]
    assert comments(found.todos[3]) == [("report", "Beads", "Done", eight)]
    assert losses(found) == {
        "the field 'metadata'": ["hen-a1b"],
        "the status 'in_progress', which arrives as open": ["hen-c2d"],
        "the status 'deferred', which arrives as open": ["hen-g4h"],
        "a deleted issue": ["hen-8"],
        "a row of the type 'memory'": ["Line 8"],
    }


def test_beads_templates_custom_statuses_and_links_that_do_not_block(read):
    links = [{"depends_on_id": "a", "type": "related"}, {"depends_on_id": "b", "type": "waits-for"}]
    rows = [
        bead("a", status="hooked", priority=4),
        bead("b", priority="3"),
        bead("c", dependencies=links),
        bead("d", ephemeral=True),
        bead("e", is_template=True),
    ]
    found = read(as_lines(rows))
    assert columns(found, "id", "outcome", "priority", "after") == [
        ("a", None, "low", []),
        ("b", None, "low", []),
        ("c", None, "normal", ["b"]),
    ]
    assert losses(found)["a link of the type 'related'"] == ["c to a"]
    assert losses(found)["an ephemeral issue or a template"] == ["d", "e"]


def test_the_backlog_sample(read):
    found = read(SAMPLES / "backlog")
    at = "2027-01-02T08:48:00+00:00"
    assert columns(found, "id", "priority", "outcome", "created_at", "closed_at", "after") == [
        ("TASK-1", "high", None, at, None, []),
        ("TASK-1.1", "normal", None, at, None, []),
        ("TASK-2", "normal", None, at, None, ["TASK-1"]),
        ("TASK-4", "normal", None, at, None, []),
        ("TASK-3", "normal", "completed", at, at, []),
        ("DRAFT-1", "normal", None, at, None, []),
        ("TASK-4", "normal", "dropped", at, None, []),
    ]
    assert found.todos[0]["body"] == (
        'Two lines.\nSecond: with "quotes".\n\n## Acceptance Criteria\n- [x] #1 Has a door\n'
        "- [ ] #2 Keeps rain out\n\n---\n\n- Labels: design, wood\n- Assignee: @ana"
    )
    assert found.todos[2]["title"].startswith('Fix: café / 鶏小屋 🐔 #2 "quoted" and a title')
    assert comments(found.todos[2]) == [("note", "@bo", "Which wood?", at)]
    assert "Which wood?" not in found.todos[2]["body"]
    assert losses(found)["a file in milestones/"] == ["m-0 - first-release.md"]


@pytest.fixture
def backlog(tmp_path):
    return shutil.copytree(SAMPLES / "backlog", tmp_path / "repository" / "backlog")


def test_a_backlog_saved_on_windows_is_found_in_its_repository(read, backlog):
    for path in [*backlog.rglob("*.md"), backlog / "config.yml"]:
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert read(backlog.parent).shown() == read(SAMPLES / "backlog").shown()


def test_backlog_times_are_utc_wherever_they_are_read(read, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "KST-9")
        time.tzset()
        task = read(SAMPLES / "backlog", zone=None).todos[0]
        row = read("title,created\nA,2027-01-02 08:48", zone=None).todos[0]
    time.tzset()
    assert task["created_at"] == "2027-01-02T08:48:00+00:00"
    assert row["created_at"] == "2027-01-01T23:48:00+00:00"


def test_a_backlog_task_as_people_write_one(read, backlog):
    (backlog / "config.yml").write_text("statuses: [Offen, Fertig]")
    (backlog / "tasks" / "task-010.md").write_text(
        "---\nid: task-010\ntitle: No\nstatus: Fertig\nassignee: [@ana, '@bo']\nreporter: @bo\n"
        "milestone: null\ncreated_date: 2026-05-06\ndependencies: [task-04, 1.1]\n---\n"
        "Above\n\n---\n\nBelow\n\n## Comments\n<!-- COMMENTS:BEGIN -->\n"
        "created: 2026-05-07T01:42:00Z\n\n---\n\nOne\n---\nStill one\n\n---\n"
        "author: bo\n---\nTwo\n---\n<!-- COMMENTS:END -->\n"
    )
    found = read(backlog)
    task = found.todos[4]
    assert (task["id"], task["title"], task["outcome"]) == ("TASK-10", "No", "completed")
    assert task["body"] == "Above\n\n---\n\nBelow\n\n---\n\n- Assignee: @ana, @bo"
    assert [found.todos[p]["title"] for p in task["after"]] == [
        "Made after the archive",
        "Buy hinges",
    ]
    assert comments(task) == [
        ("note", "", "One\n---\nStill one", "2026-05-07T01:42:00+00:00"),
        ("note", "bo", "Two", None),
    ]


@pytest.mark.parametrize(
    ("statuses", "folder", "status", "outcome"),
    [
        ("To Do, Done, Icebox", "tasks", "Icebox", None),
        ("To Do, Done, Blocked", "archive/tasks", "Blocked", "dropped"),
        ("To Do, Done, Blocked", "completed", "Blocked", "completed"),
        ("To Do, Closed, Blocked", "archive/tasks", "Closed", "completed"),
        ("To Do, Done, Cancelled", "completed", "Cancelled", "dropped"),
        ("Offen, Fertig", "archive/tasks", "Fertig", "completed"),
        ("Offen, Fertig", "archive/tasks", "Offen", "dropped"),
    ],
)
def test_a_backlog_with_statuses_of_its_own(read, saved, statuses, folder, status, outcome):
    config = saved(f"statuses: [{statuses}]", "backlog/config.yml")
    saved(f"---\ntitle: A\nstatus: {status}\n---\n", f"backlog/{folder}/task-1.md")
    assert columns(read(config.parent), "outcome") == [(outcome,)]


def test_settings_that_backlog_writes_unescaped_do_not_stop_an_import(read, saved):
    settings = (
        'default_editor: "C:\\Users\\ed.exe"\nstatuses:\n- Offen\n- Fertig\nlabels: [""a""]\n'
    )
    config = saved(settings, "backlog/config.yml")
    saved("---\ntitle: A\nstatus: Fertig\n---\n", "backlog/tasks/task-1.md")
    assert columns(read(config.parent), "outcome") == [("completed",)]


def test_notes_that_lie_among_backlog_tasks_are_named_and_left(read, backlog):
    (backlog / "tasks" / "wiring plan.md").write_text("# Wiring")
    (backlog / "tasks" / "README.md").write_text("Tasks go here.")
    found = read(backlog)
    assert found.shown() == read(SAMPLES / "backlog").shown()
    assert losses(found)["a file that is not a task"] == ["tasks/README.md", "tasks/wiring plan.md"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"---\nid: TASK-9\ntitle: a: b\n---\n", "not valid YAML.*line 3"),
        (b"---\nid: TASK-9\n---\n", "no title"),
        (b"---\ntitle: caf\xe9\n---\n", "Line 2 is not UTF-8"),
        (b"---\ntitle:\n" + b"- " * 9_900 + b"\n---\n", "not valid YAML"),
        (b"---\ntitle: " + b"[" * 100_000 + b"\n---\n", "over the limit"),
    ],
    ids=range(5),
)
def test_a_broken_backlog_task_is_named_and_the_others_arrive(read, backlog, text, cause):
    (backlog / "tasks" / "task-9.md").write_bytes(text)
    found = read(backlog)
    [named] = losses(found)["a file that cannot be read as a task"]
    assert re.match(f"tasks/task-9.md: .*{cause}", named)
    assert len(found.todos) == 7


def test_every_stray_file_is_named(read, backlog):
    names = [f"tasks/task-{n}.md" for n in range(10, 17)]
    for name in names:
        (backlog / name).write_text("# Written with no fields")
    assert losses(read(backlog))["a file that is not a task"] == names


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ("created_date: 01/02/2024", "--dates dmy"),
        ("x: &a [[a]]\nlabels: [*a, *a]", "labels must be text"),
    ],
)
def test_a_backlog_task_with_a_doubtful_field_stops_the_import(read, backlog, fields, cause):
    (backlog / "tasks" / "task-9.md").write_text(f"---\ntitle: A\n{fields}\n---\n")
    with pytest.raises(Refused, match=f"^tasks/task-9.md: .*{cause}"):
        read(backlog)


def test_a_dependency_may_have_the_prefix_that_the_project_began_with(read, saved):
    config = saved("task_prefix: yard", "backlog/config.yml")
    saved("---\nid: YARD-1\ntitle: A\n---\n", "backlog/tasks/yard-1.md")
    saved(
        "---\nid: YARD-2\ntitle: B\ndependencies: [task-1, doc-1]\n---\n", "backlog/tasks/yard-2.md"
    )
    found = read(config.parent)
    assert columns(found, "after") == [([],), (["YARD-1"],)]
    assert losses(found) == {
        "a dependency on something that is not imported": ["YARD-2 after DOC-1"]
    }


def test_the_github_sample(read):
    found = read(SAMPLES / "issues.json")
    assert columns(found, "id", "priority", "outcome", "created_at", "closed_at", "after") == [
        ("#3", "high", None, "2026-03-14T09:30:00+00:00", None, ["#1"]),
        ("#2", "normal", "dropped", "2026-02-03T08:00:00+00:00", "2026-02-20T08:00:00+00:00", []),
        ("#1", "urgent", "completed", "2026-01-02T08:00:00+00:00", "2026-01-25T17:45:00+00:00", []),
    ]
    assert found.todos[0]["body"].startswith("Two lines.\nSecond: 경첩.\n\n---\n\n- Link: https:")
    assert comments(found.todos[0]) == [("note", "bo", "Which wood?", "2026-03-15T10:00:00+00:00")]
    assert losses(found) == {
        "a dependency on something that is not imported": [
            "#3 after https://github.com/example/yard/issues/2"
        ]
    }


def test_what_gh_was_not_asked_for_is_named(read):
    found = read(json.dumps([{"number": n, "title": "A"} for n in range(1, 31)]))
    assert "state, which `gh --json` was not asked for" in found.not_carried
    assert "any issue after the first 30, unless `gh` was given --limit" in found.not_carried
    assert read("[]\n").todos == []


@pytest.mark.parametrize("name", ["beads.jsonl", "issues.json"])
@pytest.mark.parametrize(
    "written",
    [
        lambda rows: "\ufeff" + as_lines(rows).replace("\n", "\r\n"),
        lambda rows: "\n\n" + as_lines(rows).replace("\n", "\n \n"),
        lambda rows: as_lines(rows).replace("\n", "\r\n").encode("utf-16"),
        lambda rows: json.dumps(rows, indent=2, sort_keys=True),
        lambda rows: as_lines({k.upper(): v for k, v in row.items()} for row in rows),
        lambda rows: as_lines(rows).replace('"issue"', '"ｉｓｓｕｅ"').replace("open", " Open"),
        lambda rows: as_lines(rows).replace("T07:00:00Z", "T12:30:00+05:30"),
    ],
)
def test_json_written_another_way_reads_the_same(read, name, written):
    text = (SAMPLES / name).read_text("utf-8")
    rows = json.loads(text) if text[0] == "[" else [json.loads(row) for row in text.splitlines()]
    assert read(written(rows)).shown() == read(SAMPLES / name).shown()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"id": "b", "title": "Cut', "is not valid JSON"),
        ("[1]", "expected an object"),
        ('{"id": "b", "title": " "}', "no title"),
        ('{"id": "b", "title": ["B"]}', "title must be text"),
        ('{"id": "b", "title": "\\ud800"}', "U\\+D800"),
        ('{"id": "b", "title": "B", "priority": 9}', "priority '9' is not known"),
        (json.dumps(bead("b", "B" * 501)), "501 characters; the limit is 500"),
        ('{"id": "b", "title": "B", "comments": [{"created_at": "soon"}]}', "comments 1.*'soon'"),
        ('{"a":' * 100_000, "too deep"),
    ],
    ids=range(9),
)
def test_a_bad_line_of_json_is_named(read, line, cause):
    with pytest.raises(Refused, match=f"^Line 3.*{cause}"):
        read(f"{json.dumps(bead('a'))}\n\n{line}\n")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ('{"name": "package"}', "not from Beads"),
        ("// exported\n" + (SAMPLES / "issues.json").read_text("utf-8"), "stands before the JSON"),
        ("---\nid: TASK-1\ntitle: A\n---\n", "Name the whole backlog folder"),
        ("title\n닭장".encode("cp949"), "Line 2 is not UTF-8"),
        ("title\nA".encode("utf-16")[:-1], "not whole UTF-16"),
    ],
    ids=range(6),
)
def test_a_file_of_no_known_kind_is_explained(read, content, cause):
    with pytest.raises(Refused, match=cause):
        read(content)


def test_a_packed_export_is_told_its_way_in(read, saved):
    packed = gzip.compress((SAMPLES / "export.jsonl").read_bytes())
    with pytest.raises(Refused, match="gunzip"):
        read(saved(packed, "ledger.gz"))


def test_a_folder_must_hold_exactly_one_source(read, saved, tmp_path):
    with pytest.raises(Refused, match="not Backlog"):
        read(tmp_path)
    with pytest.raises(Refused, match="cannot be read: No such file"):
        read(tmp_path / "missing")
    saved(as_lines([bead("a")]), ".beads/issues.jsonl")
    assert read(tmp_path).format == "beads"
    shutil.copytree(SAMPLES / "backlog", tmp_path / "backlog")
    with pytest.raises(Refused, match="Name the one"):
        read(tmp_path)


def test_cycles_and_dangling_dependencies_are_named_and_the_rest_are_kept(read):
    rows = [
        bead("a", after="b"),
        bead("b", after="cz"),
        bead("c", after="a"),
        bead("d", after="dx"),
    ]
    found = read(as_lines([*rows, bead("x"), bead("x")]))
    assert [todo["after"] for todo in found.shown()] == [["b"], ["c"], [], [], [], []]
    assert losses(found) == {
        "the first dependency of a cycle": ["c after a after b after c", "d after d"],
        "a dependency on something that is not imported": ["b after z"],
        "a dependency on an id that several have": ["d after x"],
    }


def test_a_long_cycle_is_named_briefly(read):
    found = read(as_lines(bead(f"{n}", after=[f"{(n + 1) % 2000}"]) for n in range(2000)))
    [cycle] = losses(found)["the first dependency of a cycle"]
    assert cycle.startswith("1999 after 0 after 1")
    assert cycle.endswith("7 after others after 1999")


@pytest.mark.parametrize("limit", ["todos", "comments", "dependencies", "bytes of text"])
def test_reading_stops_at_a_limit(read, monkeypatch, limit):
    monkeypatch.setitem(shape.LIMITS, limit, 600 if "text" in limit else 2)
    rows = [bead(id, after="a", comments=[{"text": "Hello"}]) for id in "abc"]
    with pytest.raises(TooLarge, match=f"may hold .* {limit}"):
        read(as_lines(rows))


@pytest.mark.parametrize(
    "content",
    ["{}\n" * 100_001, "title,x\n" + ",1\n" * 100_001, json.dumps([{}] * 100_001)],
    ids=["lines", "csv", "array"],
)
def test_too_many_rows_are_refused_before_the_first_is_judged(read, content):
    with pytest.raises(TooLarge, match="100,000 todos"):
        read(content)


@pytest.mark.parametrize(
    ("limit", "content"),
    [
        ("comments", as_lines([bead("a", " "), bead("b", comments=[{}] * 3)])),
        ("dependencies", as_lines([bead("a", " "), bead("b", after="acd")])),
        ("comments", json.dumps([{"number": 1}, {"number": 2, "comments": [{}] * 3}])),
        ("comments", "id,title,comment,comment\n1,,a,b\n2,B,c,"),
        ("dependencies", "id,title,after\n1,,2\n2,B,3 4"),
    ],
    ids=range(5),
)
def test_so_are_too_many_comments_and_dependencies(read, monkeypatch, limit, content):
    monkeypatch.setitem(shape.LIMITS, limit, 2)
    with pytest.raises(TooLarge, match=f"2 {limit}"):
        read(content)


def test_a_huge_file_is_refused_unread(read, saved):
    with (path := saved("")).open("r+b") as file:
        file.truncate(2**30 + 1)
    with pytest.raises(TooLarge, match="1 GB"):
        read(path)
