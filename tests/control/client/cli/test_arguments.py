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
