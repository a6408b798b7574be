import contextlib
import random

import pytest

from control.client.cli import listing, running, todos, workers
from control.client.cli.frame import Cli

WORDS = [
    *("12", "#3", "4,5", "Fix it", "닭", "", "-", "--", "-5", "- a b", "high", "--json", "--jso"),
    *("--body", "-b", "--body=x", "--scope", "-s", "--after", "--not-after", "--run", "--revision"),
    *("-q", "--all", "-a", "--status", "--project", "-p", "--host"),
]
VERBS = [todos.add, todos.edit, listing.list_, listing.show, workers.reply, running.options]


class Declared(Exception):
    pass


class OnlyDeclaring(Cli):
    def parse(self):
        raise Declared


@pytest.mark.parametrize("verb", VERBS)
def test_what_is_read_plainly_is_what_argparse_reads(verb):
    cli = OnlyDeclaring(verb.__name__, "", [])
    with pytest.raises(Declared):
        verb(cli)
    chance, read = random.Random(1), {}
    for _ in range(6000):
        words = chance.choices(WORDS, k=chance.randrange(7))
        with contextlib.suppress(Exception):
            read[tuple(words)] = cli.arguments.read_plainly(words)
    parser = cli.arguments.parser()
    assert len(read) >= 3
    assert read == {words: vars(parser.parse_args(words)) for words in read}
