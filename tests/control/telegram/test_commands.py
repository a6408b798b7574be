import contextlib

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from control.telegram.commands import VERBS, Command, is_command, parse
from control.telegram.text import PAGE, cut, pages, units
from ledger.wire.fields import fold, normalise
from ledger.wire.operations import OPERATIONS
from ledger.wire.refusals import Refused

SEVEN = ["list", "show", "options", "add", "run", "reply", "cancel"]


def request(text):
    command = parse(text)
    fields = OPERATIONS[VERBS[command.action].operation].fields
    params = normalise(fields, command.params, command.action)
    return command._replace(params=params, is_literal=False)


def caseless(command):
    names = {"scope", "project"} & command.params.keys()
    return command.action, command.params | {name: fold(command.params[name]) for name in names}


@pytest.mark.parametrize(
    ("text", "params"),
    [
        ("list", {"q": None}),
        ("list done tab strip", {"status": "done", "q": "tab strip"}),
        ("list 탭 a=b scope=web", {"q": "탭 a=b", "scope": "web"}),
        ("options my shop", {"project": "my shop"}),
        ("add Set x=1", {"title": "Set x=1", "body": ""}),
        ("add scope=a is ignored", {"title": "scope=a is ignored", "body": ""}),
        ('add "Explain scope=a"', {"title": "Explain scope=a", "body": ""}),
        ("add “A” and “B” — don’t", {"title": "“A” and “B” — don’t", "body": ""}),
        (
            "add\nTitle\n\n  a\n\nb priority=low",
            {"title": "Title", "body": "  a\n\nb priority=low"},
        ),
        (
            "add It scope=web priority=high",
            {"title": "It", "body": "", "scope": "web", "priority": "high"},
        ),
        ("run 12 :none changes=no", {"id": 12, "project": ":none", "changes": False}),
        (
            "run 12 shop candidate=claude:1:a-b",
            {"id": 12, "project": "shop", "candidate": "claude:1:a-b"},
        ),
        ("reply 12 Use “B” —  x=1\nplease", {"id": 12, "body": "Use “B” —  x=1\nplease"}),
        ("cancel 3", {"assignment_id": 3}),
    ],
)
def test_clean_commands(text, params):
    assert parse(f"/coop {text}")[:2] == (text.split()[0], params)


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("/coop@Coop_Bot list", "/coop list"),
        ("/Coop  LIST  Done", "/coop list done"),
        (" /COOP Show #12.", "/coop show 12"),
        ("/coop\u00a0show\u00a0# 12 ", "/coop show 12"),
        (
            "/coop add  “Fix   it”  Scope=“my web”  PRIORITY = High",
            '/coop add Fix it scope="my web" priority=high',
        ),
        (
            "/coop add Fix it —priority high —scope=‘web’",
            "/coop add Fix it scope=web priority=high",
        ),
        (
            "/coop Run #12 “My Shop” —vendor Codex –effort=Max",
            "/coop run 12 my shop vendor=codex effort=max",
        ),
        ("/coop run 12 a—b —no-changes", "/coop run 12 a--b changes=no"),
        ("/coop run 12 --project shop Changes=No", "/coop run 12 shop changes=false"),
        ("/coop list don’t —force", "/coop list don't --force"),
        ("/Run@coop_bot 12 @shop", "/coop run 12 shop"),
        ("/coop reply #12:  Yes ", "/coop reply 12 Yes"),
    ],
)
def test_text_as_phones_type_it_is_the_same_request(typed, clean):
    assert caseless(request(typed)) == caseless(request(clean))


@pytest.mark.parametrize("text", ["12 2", "#12 Page 2", "12 page=2", "12 —page 2."])
def test_a_page(text):
    assert parse(f"/coop show {text}") == Command("show", {"id": 12}, 2)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("steal 12", "/coop has no 'steal'"),
        ("show", "/coop show ID"),
        ("show 12 0", "The page must be"),
        ("run 12shop", "A number must come first"),
        ("run 12 shop colour=red", "Accepted fields"),
        ("run 12 shop id=13", "id is given twice"),
        ("run 12 shop changes=maybe", "yes or no"),
        ("run 12 shop host=a host=b", "host is given twice"),
        ("add priority=high", "needs a title"),
        ("add It priority=soon", "must be one of low"),
        ("reply 12", "needs some text"),
        ("cancel 3 4", "nothing else"),
    ],
)
def test_a_mistake_is_named(text, words):
    with pytest.raises(Refused) as refused:
        request(f"/coop {text}")
    assert words in refused.value.message


@pytest.mark.parametrize("text", ["/cooperate", "coop list", "see /coop list", "/start", ""])
def test_other_text_is_no_command(text):
    assert not is_command(text)


PIECES = [
    *VERBS,
    *"“”‘’\"'—–-=#:.\n\u00a0",
    " ",
    " ",
    " 12 ",
    "scope",
    "priority",
    "changes",
    "²",
    "İ",
]
NOISE = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=12).map("".join)


@seed(6)
@settings(max_examples=400, deadline=None, database=None)
@given(st.sampled_from(SEVEN), st.sampled_from(["", "12 "]), NOISE)
def test_any_text_is_the_action_that_it_names_or_a_refusal(action, number, noise):
    with contextlib.suppress(Refused):
        made = request(f"/coop {action} {number}{noise}")
        assert made.action == action
        if number and action in ("show", "run", "reply"):
            assert made.params["id"] == 12
        if number and action == "reply":
            assert made.params["body"] == noise.strip()


@seed(6)
@settings(max_examples=40, deadline=None, database=None)
@given(st.text("a한😀\n", min_size=1, max_size=7), st.integers(0, 2000))
def test_pages_and_cuts_count_utf16_units_and_split_no_character(piece, times):
    text = piece * times
    assert "".join(pages(text)) == text
    assert all(PAGE - 1 <= units(page) <= PAGE for page in pages(text)[:-1])
    assert units(cut(text, 99)) <= 99
    assert text.startswith(cut(text, 99).removesuffix("…"))
