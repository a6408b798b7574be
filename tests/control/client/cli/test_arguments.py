import json

import pytest

from control.client import cli
from ledger.wire import fields
from ledger.wire.operations import OPERATIONS


class Sent(Exception):
    pass


@pytest.fixture
def sent(monkeypatch):
    """What a command line asks of the server."""

    def call(self, path, body, headers):
        raise Sent(path if body is None else {k: v for k, v in body.items() if v is not None})

    def run(line):
        with pytest.raises(Sent) as raised:
            cli.main(line.split())
        return json.loads(json.dumps(raised.value.args[0]))

    monkeypatch.setattr(cli.Cli, "_call", call)
    return run


@pytest.mark.parametrize(
    ("line", "asked"),
    [
        ("project check shop --seconds 9 true", {"name": "shop", "command": "true", "seconds": 9}),
        ("project check shop --seconds 9 -- -x", {"name": "shop", "command": "-x", "seconds": 9}),
        ("project set shop --no-sync", {"name": "shop", "sync": False}),
        ("run 1 -p shop 2 --when-ready", {"ids": [1, 2], "project": "shop"}),
        ("run 1, 2,3", {"ids": [1, 2, 3]}),
        ("handover #1", {"id": 1}),
        ("reply 1 use -- --force here", {"id": 1, "body": "use --force here"}),
        ("add Fix it --after 4,5 --after #6", {"title": "Fix it", "after": [4, 5, 6]}),
        ("queue pause", {}),
        ("show #7", "/api/todos/7?"),
    ],
)
def test_a_command_line_asks_for_what_it_says_and_no_more(sent, line, asked):
    assert sent(line) == asked


@pytest.mark.parametrize(
    ("field", "words", "value"),
    [
        (fields.line("100% new."), "--new-field x", "x"),
        (fields.number(""), "--new-field 3", 3),
        (fields.flag(""), "--new-field", True),
        (fields.flag("").optional(True), "--no-new-field", False),
        (fields.switch(""), "--no-new-field", False),
        (fields.many("", fields.line("")), "--new-field a,b --new-field c", ["a,b", "c"]),
    ],
)
def test_a_new_field_becomes_an_option(sent, monkeypatch, capsys, field, words, value):
    monkeypatch.setitem(OPERATIONS["run"].fields, "new_field", field)
    assert sent(f"run 1 {words}") == {"id": 1, "new_field": value}
    with pytest.raises(SystemExit, match="0"):
        cli.main(["run", "--help"])
    assert words.split()[0] in capsys.readouterr().out


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("add Fix --body two words", "'words'. Words that belong together go in quotes."),
        ("add Fix --priorty high", "Did you mean --priority?"),
        ("edit 1 --Title=x", "Did you mean --title?"),
        ("reply 1 use --force here", "after `--`"),
    ],
)
def test_a_stray_word_is_refused_with_the_way_out(line, said, capsys):
    with pytest.raises(SystemExit, match="2"):
        cli.main(line.split())
    assert said in capsys.readouterr().err
