"""Every page's HTML as the ledger grows, without its scripts, styles and drawing."""

import json
import shutil
import tempfile
from contextlib import ExitStack, contextmanager
from functools import partial
from urllib.parse import quote

from tests.support.browser import Showroom
from tests.support.pages import PAGES, SEARCHES
from tools.benchmarks.growth import COLUMNS, SIZES, judge_growth, timed_row
from tools.benchmarks.timing import fetch, table

ADMIN_PAGES = (
    *("/access/", "/admin/", "/admin/ledger/todo/", "/admin/ledger/event/"),
    "/admin/ledger/todo/{done}/change/",
)
ADMIN_SEARCH = "/admin/ledger/todo/?q={word}"
NAME_WIDTH = 32
FILL = "import json; from tests.support.pages import fill; print(json.dumps(fill()))"


@contextmanager
def on_a_busy_day(ledgers, size):
    """A copy of a seeded ledger, with the sample's workers, questions and results on top."""
    with ledgers.serving(size) as seeded:
        pass
    with tempfile.TemporaryDirectory(dir=ledgers.folder) as folder:
        server = Showroom(folder)
        shutil.copytree(seeded.coop_home, server.coop_home, ignore=shutil.ignore_patterns("run"))
        named = json.loads(server.django(FILL))
        with server:
            yield server, named


def main(ledgers):
    def row(path):
        words = [quote(question["word"]) for question in ledgers.questions]
        return timed_row(
            path[:NAME_WIDTH], browsers, lambda visit, number: visit(path, words[number])
        )

    with ExitStack() as running:
        days = [running.enter_context(on_a_busy_day(ledgers, size)) for size in SIZES]
        browsers = [partial(_visit, server.url, server.sign_in(), named) for server, named in days]
        pages, searches = [*map(row, PAGES + ADMIN_PAGES)], [*map(row, (*SEARCHES, ADMIN_SEARCH))]
    table("Pages, median ms", COLUMNS, pages + searches)
    judge_growth("page", pages)
    judge_growth("page that searches", searches)


def _visit(url, cookie, named, path, word):
    fetch(url, path.format(**named, word=word), headers={"Cookie": cookie})
