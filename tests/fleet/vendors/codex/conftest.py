import pytest

from tests.support.codex.host import codex_host


@pytest.fixture
def host(scratch):
    with codex_host(scratch) as found:
        yield found
