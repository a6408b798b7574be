"""Freshly seeded homes, and what a benchmark asks of them."""

import functools
from contextlib import contextmanager

from tests.support.assistant import coop_script
from tests.support.homes import query
from tests.support.server import Server
from tools.benchmarks.texts import Texts

QUESTIONS = 200


class Ledgers:
    def __init__(self, folder, seed):
        self.folder, self.seed = folder, seed
        self._program = [str(coop_script(folder))]
        self._seeded = set()

    @contextmanager
    def serving(self, size, **settings):
        server = Server(self.folder / str(size), settings=settings, program=self._program)
        if size not in self._seeded:
            server.coop_home.mkdir(0o700)
            code = f"from tools.benchmarks.seeding import fill; fill({size}, {self.seed})"
            server.django(code, seconds=None)
            self._seeded.add(size)
        with server:
            yield server

    @functools.cached_property
    def questions(self):
        """For each round, and every contender: a new todo, a word and a place in the ledger."""
        texts = Texts(self.seed)
        texts.chance.seed(self.seed + 1)  # the ledger's language, but not its sentences
        return [
            {
                "todo": texts.todo(),
                "word": max(texts.words(3).split(), key=len),
                "at": texts.chance.random(),
                "digit": 1 + number % 10,
            }
            for number in range(QUESTIONS)
        ]


def todos_of(server):
    """What a peer is given to hold: each todo's title and body, and whether it is done."""
    return query(server.ledger, "SELECT title, body, status = 'done' FROM ledger_todo ORDER BY id")
