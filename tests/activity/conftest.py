import pytest

from tests.support.ledger import accepted
from tests.support.supervision import Office


@pytest.fixture
def office(db, clock):
    return Office(clock)


@pytest.fixture
def dispatch(office):
    return accepted()
