import pytest

from tests.support.workshop import open_workshop


@pytest.fixture
def shop(db, scratch):
    with open_workshop(scratch) as workshop:
        yield workshop
