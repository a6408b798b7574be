import csv
import io
from zoneinfo import ZoneInfo

import pytest

from ledger.wire.refusals import Refused
from tests.support.transfer import SAMPLES

TEXT = (SAMPLES / "todos.csv").read_text("utf-8")
HEADER, *ROWS = csv.reader(io.StringIO(TEXT))


def written(rows, **dialect):
    csv.writer(file := io.StringIO(), lineterminator="\n", **dialect).writerows(rows)
    return file.getvalue()


def test_the_sample(read):
    todos = read(TEXT).shown()
    assert [
        (t["title"], t.get("outcome"), t["priority"], t.get("scope"), t["after"]) for t in todos
    ] == [
        ("Design the henhouse", "completed", "high", "farm", []),
        ("Fix: café / 닭장 🐔", None, "urgent", "farm", ["T-1"]),
        ("Buy hinges", None, "low", "shop", ["T-1", "T-2"]),
        ("Paint it pink", "dropped", "normal", None, []),
    ]
    assert todos[0]["body"] == 'Two lines.\nSecond: with "quotes", and a comma.'
    assert todos[0]["created_at"] == "2026-01-13T08:30:00+00:00"
    assert todos[0]["closed_at"] == "2026-01-25T00:00:00+00:00"
    assert todos[1]["body"] == "- Due: 2026-04-30\n- Status: In Progress"


VARIANTS = {
    "bom": "\ufeff" + TEXT,
    "crlf": TEXT.replace("\n", "\r\n"),
    "cr": TEXT.replace("\n", "\r"),
    "semicolons": written([HEADER, *ROWS], delimiter=";"),
    "tabs": written([HEADER, *ROWS], delimiter="\t"),
    "excel's hint": "sep=;\n" + written([HEADER, *ROWS], delimiter=";"),
    "header case": written([[f" {name.upper().replace('_', ' ')} " for name in HEADER], *ROWS]),
    "title rows": "Task\nExported,2026-04-01\n,,,\n" + TEXT,
    "empty rows": written([[], HEADER, [], ROWS[0], [""] * 10, *ROWS[1:], [" "]]),
    "empty columns": written([["", *row, "", ""] for row in [HEADER, *ROWS]]),
    "other order": written([row[::-1] for row in [HEADER, *ROWS]]),
    "repeated header": written([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "other words": TEXT.replace("Done", "완료").replace("To Do", "OPEN").replace("High", "P1"),
    "other dates": TEXT.replace("2026-01-13", "13.01.2026").replace("2026-04-30", "4/30/26"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_reads_the_same_and_is_known_again(read, variant):
    assert read(VARIANTS[variant]).todos == read(TEXT).todos


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("T-9,,Open", "no title"),
        ("T-9,A,Shelved", "status 'Shelved' is not known.*--map 'Shelved=open'"),
        ("T-9,A,Open,1", "priority '1' is not known"),
        (
            "T-9,A,Open,low,,01/02/2024",
            "'01/02/2024' is ambiguous.*dmy for 1 February.*mdy for 2 Jan",
        ),
        ("T-9,A,,,,,,,,One, two", "more cells than the 10 columns"),
        ('T-9,"Never closed\nT-10,B', "not valid CSV"),
        ("T-9,A,,,,,,,," + "x" * 200_001, "the limit is 200,000"),
    ],
    ids=range(7),
)
def test_a_bad_row_is_named_by_its_line(read, row, cause):
    with pytest.raises(Refused, match=f"^Line 8.*{cause}"):
        read(f"My todos\n{TEXT}{row}\n")


@pytest.mark.parametrize(
    "text",
    [
        written(ROWS),
        written([row[:1] + row[2:] for row in [HEADER, *ROWS]]),
        "1,Buy hinges,Task,Done\n2,Paint,Task,Open\n",
    ],
)
def test_a_todo_is_never_taken_for_the_header(read, text):
    with pytest.raises(Refused, match="no column named title"):
        read(text)


def test_your_own_words_can_be_mapped(read):
    found = read("task,state,priority\nA,Shelved,1", meanings={"shelved": "dropped", "1": "urgent"})
    assert (found.todos[0]["outcome"], found.todos[0]["priority"]) == ("dropped", "urgent")


def test_other_columns_go_to_the_body_and_comments_to_the_thread(read):
    [todo] = read("Summary,Name,Labels,Labels,Comment,Comment\nA,Ana,x,y,One,Two").todos
    assert (todo["title"], todo["body"]) == ("A", "- Name: Ana\n- Labels: x, y")
    assert [entry["body"] for entry in todo["thread"]] == ["One", "Two"]


def test_a_done_column_holds_a_tick_or_a_day(read):
    todos = read("To do,Done\nA,TRUE\nB,no\nC,2026-05-06\nD\n").todos
    assert [todo.get("outcome") for todo in todos] == ["completed", None, "completed", None]
    assert todos[2]["closed_at"] == "2026-05-06T00:00:00+00:00"


def created(read, value, **options):
    return read(f'title,created\nA,"{value}"', **options).todos[0]["created_at"]


@pytest.mark.parametrize(
    "value",
    [
        "2024-02-13T15:04:00Z",
        "2024-02-14 00:04:00+0900",
        "2024/2/13 15:04",
        "13/02/2024 15:04",
        "2/13/24 3:04 PM",
        "2/13/2024, 3:04:00 pm",
        "2024. 2. 13. 오후 3:04",
        "2024년 2월 13일 15:04",
        "February 13, 2024 3:04 PM",
        "13/Feb/24 3:04 PM",
        "Tue, 13 Feb 2024 15:04:00 GMT",
        "Wed Feb 14 2024 00:04:00 GMT+0900 (Korean Standard Time)",
        "February 14, 2024 12:04 AM (GMT+9)",
    ],
)
def test_one_moment_in_many_spellings(read, value):
    assert created(read, value) == "2024-02-13T15:04:00+00:00"


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("01.02.2024", "ambiguous"),
        ("24-02-13", "ambiguous.*--dates ymd for 13 February 2024"),
        ("2024-13-02", "no day in the order ymd"),
        ("2024-02-30", "no day"),
        ("March 2024", "lacks its day"),
        ("13 Feb", "lacks its day, month or year"),
        ("45335", "count of days"),
        ("2024-02-13 15:04 CST", "zone CST"),
        ("9999-12-31", "year 9999"),
        ("yesterday", "not a date"),
    ],
)
def test_a_doubtful_date_is_refused(read, value, cause):
    with pytest.raises(Refused, match=f"Line 2: created_at '{value}' .*{cause}"):
        created(read, value)


def test_options_settle_the_order_and_the_zone(read):
    assert created(read, "01/02/2024", date_order="dmy").startswith("2024-02-01")
    assert created(read, "01/02/2024", date_order="mdy").startswith("2024-01-02")
    assert created(read, "2024-01-02", date_order="dmy").startswith("2024-01-02")
    assert created(read, "03/03/2024").startswith("2024-03-03")
    assert created(read, "2024-01-02", zone=ZoneInfo("Asia/Seoul")).startswith("2024-01-01T15")
    with pytest.raises(Refused, match="no day in the order dmy"):
        created(read, "02/13/2024", date_order="dmy")
