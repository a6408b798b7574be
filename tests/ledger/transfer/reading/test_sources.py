import json

import pytest

from ledger.wire.refusals import Refused
from tests.support.transfer import SAMPLES, columns, comments, losses

NINE = "2025-03-01T09:00:00+00:00"


def test_a_checklist(read):
    found = read(SAMPLES / "TODO.md")
    assert columns(found, "title", "outcome", "body") == [
        (
            "Paint the fence, twice",
            None,
            "Green.\n\n```\n- [ ] no todo\n```\n\n---\n\n- Section: Todo",
        ),
        ("Buy the paint", "completed", "- Section: Todo\n- Parent: Paint the fence, twice"),
        ("경첩 사기", "completed", "- Section: Todo"),
        ("Oil the gate", "dropped", "- Section: Later"),
        ("Dig", None, "- Section: Later\n- Status: in progress"),
    ]
    assert found.not_carried["a line that belongs to no item with a box"]["count"] == 5


@pytest.mark.parametrize(
    "text",
    [
        "[ ] A\n[x] B",
        "Todo\n1. [ ] A\n2) [X] B\n",
        "---\ntags: list\n---\n\t* [] A\r\n\t* [x]B\r\n",
        "| Task | Status |\n|---|---|\n| C | Done |\n\n- [ ] A\n- [x] B",
        "# Plans\n\n| Task | Done |\n|:--|--:|\n| A | |\n| B | x |",
        "```csv\ntitle,done\nA,\nB,x\n```\n",
        'title,body,done\nA,"\n- [x] C",\nB,,x',
    ],
)
def test_other_ways_to_write_two_items(read, text):
    assert columns(read(text), "title", "outcome") == [("A", None), ("B", "completed")]


def test_an_item_too_long_for_a_title_is_whole_in_the_body(read):
    [todo] = read(f"- [ ] {'word ' * 200}").todos
    assert (len(todo["title"]), todo["body"]) == (500, "word " * 199 + "word")


def test_todoist(read):
    found = read(SAMPLES / "todoist.csv")
    assert columns(found, "title", "priority", "body") == [
        ("Paint the fence", "urgent", "Two coats\n\n---\n\n- Due: 4 Jan\n- Section: Garden"),
        ("Oil the gate", "normal", "- Section: Garden\n- Parent: Paint the fence"),
    ]
    assert comments(found.todos[0]) == [("note", "bo (2)", "Green is sold out", NINE)]
    assert losses(found) == {"a row of the type 'meta'": ["Line 2"]}


def test_trello(read):
    found = read(SAMPLES / "trello.csv")
    assert [todo.get("outcome") for todo in found.todos] == [
        *(None, "completed", "completed", "dropped", None)
    ]
    assert found.not_carried["a comment, which the file only counts"]["count"] == 3
    mapped = read(SAMPLES / "trello.csv", meanings={"ideas": "dropped"})
    assert mapped.todos[4]["outcome"] == "dropped"


def test_a_trello_board_as_json_has_the_same_cards_with_their_comments(read):
    found = read(SAMPLES / "trello.json")
    assert columns(found, "title", "outcome") == [("Paint the fence", None), ("Dig", "dropped")]
    assert found.todos[0]["body"].startswith("Two coats\n\n## Steps\n- [x] Sand\n- [ ] Prime")
    assert comments(found.todos[0]) == [("note", "bo", "Which green?", NINE)]
    assert found.not_carried["a comment, which the file only counts"]["count"] == 2
    assert found.todos[0]["mark"] == read(SAMPLES / "trello.csv").todos[0]["mark"]


def test_taskwarrior(read):
    found = read(SAMPLES / "taskwarrior.json")
    assert columns(found, "title", "priority", "outcome", "created_at", "closed_at") == [
        ("Paint the fence", "high", None, NINE, None),
        ("Buy the paint", "normal", "completed", NINE, "2025-03-02T08:00:00+00:00"),
        ("Dig", "low", "dropped", NINE, "2025-03-02T08:00:00+00:00"),
    ]
    assert [todo.get("after") for todo in found.todos] == [[1, 2], None, [1]]
    assert found.todos[0]["body"] == "- Project: garden\n- Tags: wood, outside"
    assert comments(found.todos[0]) == [("note", "", "Green is sold out", NINE)]
    assert losses(found) == {"the template of a recurring task": ["Water the beans"]}


def test_jira(read):
    found = read(SAMPLES / "jira.csv")
    assert columns(found, "id", "outcome", "after") == [
        ("G-1", None, []),
        ("G-2", None, ["G-1"]),
        ("G-3", "completed", ["G-1", "G-2"]),
        ("G-4", None, ["G-1"]),
    ]
    assert comments(found.todos[0]) == [
        ("note", "5f00aa", "Green; sold out", "2025-03-02T14:10:00+00:00"),
        ("note", "", "Unsigned; but; kept", None),
    ]
    assert "- Dependencies: paint" in found.todos[1]["body"]


def test_asanas_own_columns_outrank_custom_ones(read):
    found = read(
        "Task ID,Completed At,Name,Section/Column,Blocked By (Dependencies),Status,Dependencies\n"
        "11,2025-03-02,Buy the paint,Garden,,On track,\n12,,Sand,Garden,,Done,11\n"
        '13,,Paint,Garden,"Buy the paint, 12",,\n'
    )
    assert columns(found, "outcome", "after") == [
        *(("completed", []), (None, []), (None, ["11", "12"]))
    ]


def test_linears_dates_say_what_its_teams_statuses_mean(read):
    found = read(
        "ID,Team,Title,Status,Completed,Canceled\n"
        "G-1,G,A,Deployed,2025-03-02,\nG-2,G,B,Shelved,,2025-03-02\nG-3,G,C,In QA,,\n"
    )
    assert [todo.get("outcome") for todo in found.todos] == ["completed", "dropped", None]


ISSUE, PULL = json.loads((SAMPLES / "rest.json").read_text())


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([ISSUE, PULL]),
        json.dumps([ISSUE]) + json.dumps([PULL]),
        json.dumps([[PULL], [ISSUE]]),
        json.dumps({"total_count": 2, "items": [ISSUE, PULL]}),
        json.dumps({"value": [ISSUE, PULL], "Count": 2}, indent=4).encode("utf-16"),
        json.dumps(ISSUE, indent=2) + json.dumps(PULL, indent=2),
    ],
    ids=["array", "pages", "slurped", "search", "powershell", "objects"],
)
def test_githubs_rest_answers(read, text):
    found = read(text)
    assert columns(found, "id", "priority", "outcome", "created_at") == [("#1", "high", None, NINE)]
    assert (
        "- Link: https://github.com/example/garden/issues/1\n- Author: bo" in found.todos[0]["body"]
    )
    assert {what: loss["count"] for what, loss in found.not_carried.items()} == {
        "a comment, which the REST API only counts": 4,
        "a pull request": 1,
    }
    from_gh = read(json.dumps([{"number": 1, "title": "A", "url": ISSUE["html_url"]}]))
    assert found.todos[0]["mark"] == from_gh.todos[0]["mark"]


def test_a_thread_that_gh_may_have_cut_is_named(read):
    issues = [{"number": n, "title": "A", "comments": [{"body": "B"}] * n} for n in (99, 100)]
    assert losses(read(json.dumps(issues)))["any comment after the 100 that `gh` lists"] == ["#100"]


@pytest.mark.parametrize(
    "text",
    [
        '[{"id": 1, "title": "A", "completed": true}]',
        '[{"iid": 1, "title": "A", "state": "opened", "web_url": "https://example.com/1"}]',
        '[{"number": 1, "title": "v1", "html_url": "https://github.com/a/b/milestone/1"}]',
        '{\n  "name": "package"\n}',
        "# Plans\n\n## Todo\n\n- Paint\n- Dig\n",
        "Summary\n=======\nWe painted the fence.\n",
    ],
)
def test_an_unknown_shape_is_refused(read, text):
    with pytest.raises(Refused, match=r"JSON is not from|no column named title"):
        read(text)
