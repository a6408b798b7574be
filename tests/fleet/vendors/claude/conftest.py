import pytest

from tests.support.claude.bench import claude_bench


@pytest.fixture
def bench(scratch):
    with claude_bench(scratch / "home") as bench:
        yield bench
