"""Whatever a file holds, it is refused with a message, or gives todos that the server takes.

FUZZ_EXAMPLES=20000 makes a long run.
"""

import json
import os
import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ledger.transfer import arrivals
from ledger.transfer.reading import dates
from ledger.wire.refusals import Refused
from tests.support.transfer import SAMPLES

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 40))
fuzzing = settings(
    max_examples=EXAMPLES,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
SYNTAX = [*"\"',;\t\r\n{}[]:@&*!|#-\\0\x00", "---\n", "\ufeff", "\\ud800", "null", "9" * 5000]
DATE_PARTS = [
    *"0123456789-/.:, TZ+()년",
    "2024",
    "12",
    "Feb",
    "PM",
    "GMT",
    "오후",
    "٣",
    "²",
    "e9",
    "nan",
]
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.sampled_from(SYNTAX),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=3,
)
edits = st.lists(
    st.tuples(
        st.integers(0, 10**6),
        st.integers(0, 30),
        st.binary(max_size=3) | st.sampled_from(SYNTAX).map(str.encode),
    ),
    min_size=1,
    max_size=3,
)


def edited(content, edits):
    for place, cut, piece in edits:
        place = place * 7919 % (len(content) + 1)
        content = content[:place] + piece + content[place + cut :]
    return content


def assert_read_or_refused(read, source):
    try:
        todos, message = read(source).todos, "none"
    except Refused as refusal:
        todos, message = [], refusal.message
    assert 0 < len(message) < 1000
    assert len(arrivals.checked(map(json.dumps, todos))) == len(todos)


@pytest.mark.parametrize("name", sorted(path.name for path in SAMPLES.glob("*.*")))
@fuzzing
@given(edits=edits)
def test_damaged_bytes(read, name, edits):
    assert_read_or_refused(read, edited((SAMPLES / name).read_bytes(), edits))


@pytest.mark.parametrize("name", ["tasks/task-2 - Fix-cafe.md", "config.yml"])
@fuzzing
@given(edits=edits)
def test_a_damaged_backlog(read, tmp_path, name, edits):
    if not (folder := tmp_path / "backlog").exists():
        shutil.copytree(SAMPLES / "backlog", folder)
    (folder / name).write_bytes(edited((SAMPLES / "backlog" / name).read_bytes(), edits))
    assert_read_or_refused(read, folder)


def slots(value):
    keys = {dict: list, list: lambda items: range(len(items))}.get(type(value), lambda _: ())
    for key in keys(value):
        yield value, key
        yield from slots(value[key])


@pytest.mark.parametrize("name", sorted(path.name for path in SAMPLES.glob("*.json*")))
@fuzzing
@given(place=st.integers(0, 10**6), value=values)
def test_any_value_in_any_field(read, name, place, value):
    text = (SAMPLES / name).read_text("utf-8")
    rows = json.loads(text) if text[0] == "[" else [json.loads(row) for row in text.splitlines()]
    holders = list(slots(rows))
    holder, key = holders[place % len(holders)]
    holder[key] = value
    assert_read_or_refused(read, "\n".join(map(json.dumps, rows)))


@settings(fuzzing, max_examples=EXAMPLES * 3)
@given(
    st.sampled_from(["", "2024-02-13", "13/02/2024 ", "Feb 13 2024 ", "2024-02-13T10:00"]),
    st.lists(st.sampled_from(DATE_PARTS), max_size=12).map("".join),
)
def test_any_date(start, rest):
    try:
        moment = dates.parsed(start + rest)
    except dates.BadDate:
        moment = None
    assert moment is None or 1899 <= moment.astimezone().year <= 9000


@pytest.mark.parametrize("piece", ["\n", " ", "'", "-", "author:\n", "---\n", "\nauthor: a\n \n"])
def test_long_runs_do_not_hang(read, saved, piece):
    run = piece * (100_000 // len(piece))
    comments = f"<!-- COMMENTS:BEGIN -->\n{run}x\n<!-- COMMENTS:END -->"
    task = saved(f"---\ntitle: A\n---\n{run}{comments}", "backlog/tasks/task-1.md")
    assert_read_or_refused(read, task.parent.parent)
    assert_read_or_refused(read, f"- [ ] A\n{run}[\n")
    assert_read_or_refused(read, f'title,body,due,after\nA,"{run}","{run}","{run}"')
