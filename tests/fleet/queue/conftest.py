import pytest

from tests.support.queue import set_reachable


@pytest.fixture
def office_is_up(db, clock):
    set_reachable()
