import contextlib
import random
import re

import pytest

from control.client import cli

VALUES = ["12", "#3", "4,5", "Fix it", "닭", "", "high", "-"]
ODD_WORDS = ["--", "-5", "- a b", "--jso", "--body=x"]
VERBS = [verb for verbs in cli.VERBS.values() for verb in verbs]


class Declared(Exception):
    pass


class OnlyDeclaring(cli.Cli):
    def parse(self):
        raise Declared(self.arguments)


def declared_by(*words):
    with pytest.raises(Declared) as declared:
        cli.main(list(words), home_verbs="coopsite.commands")
    return declared.value.args[0]


def read_plainly(arguments):
    """Made-up command lines that need no argparse, each with what it is read as."""
    options = re.findall(r"(?<![\w-])--?[a-z][\w-]*", arguments.parser().format_help())
    chance, read = random.Random(1), {}
    for _ in range(1000):
        words = chance.choices([*VALUES * 3, *options, *ODD_WORDS], k=chance.randrange(7))
        with contextlib.suppress(Exception):
            read[tuple(words)] = arguments.read_plainly(words)
    return read


@pytest.fixture(autouse=True)
def _only_declaring(monkeypatch):
    monkeypatch.setattr(cli, "Cli", OnlyDeclaring)


@pytest.mark.parametrize("verb", VERBS)
def test_what_is_read_plainly_is_what_argparse_reads(verb):
    actions = re.findall(r"^  (\S+)", declared_by(verb).epilog, re.MULTILINE)
    for arguments in [declared_by(verb), *(declared_by(verb, action) for action in actions)]:
        parser, read = arguments.parser(), read_plainly(arguments)
        assert read == {words: vars(parser.parse_args(words)) for words in read}


@pytest.mark.parametrize("verb", ["add", "edit", "list", "show", "reply", "options"])
def test_everyday_verbs_need_no_argparse(verb):
    assert len(read_plainly(declared_by(verb))) >= 3


@pytest.mark.parametrize(
    ("command", "line", "read"),
    [
        ("project check", "shop --seconds 9 true", {"command": "true", "seconds": 9}),
        ("project check", "shop --seconds 9 -- -x", {"command": "-x"}),
        ("run", "1 --project shop 2", {"ids": [1, 2], "project": "shop"}),
        ("reply", "1 use -- --force here", {"body": ["use", "--force", "here"]}),
    ],
)
def test_an_option_may_stand_between_arguments(command, line, read):
    assert read.items() <= vars(declared_by(*command.split()).parse(line.split())).items()


@pytest.mark.parametrize(
    ("verb", "line", "said"),
    [
        ("add", "Fix --body two words", "'words'. Words that belong together go in quotes."),
        ("add", "Fix --priorty high", "Did you mean --priority?"),
        ("edit", "1 --Title=x", "Did you mean --title?"),
        ("reply", "1 use --force here", "after `--`"),
    ],
)
def test_a_stray_word_is_refused_with_the_way_out(verb, line, said, capsys):
    with pytest.raises(SystemExit, match="2"):
        declared_by(verb).parse(line.split())
    assert said in capsys.readouterr().err
