import shutil
import tempfile
from functools import partial

import pytest

from tests.support.claude.bench import claude_bench
from tests.support.claude.records import Captured
from tests.support.links import local_link
from tests.support.processes import SYSTEM_PATH


@pytest.fixture
def bench(scratch):
    with claude_bench(scratch / "home") as bench:
        yield bench


@pytest.fixture(scope="module")
def link():
    """A host without the program, whose home has a name that is no literal pattern."""
    with (
        tempfile.TemporaryDirectory(prefix="[a] ", dir="/var/tmp") as home,
        local_link({"HOME": home, "PATH": SYSTEM_PATH}) as link,
    ):
        yield link


@pytest.fixture
def captured(link):
    shutil.rmtree(link.facts.homes["claude"], ignore_errors=True)
    return partial(Captured, link)
