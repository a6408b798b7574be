"""Some seconds of the load run, and the proof that it can fail."""

import pytest

from tests.reliability.load import Load, large_world
from tests.support.homes import query

pytestmark = pytest.mark.live


def test_mixed_clients_lose_nothing_and_a_deaf_page_holds_up_no_other(scratch):
    with large_world(scratch, 1000) as world:
        load = Load(world, 1000)
        load.run(seconds=5)
        assert load.complaints() == []

        lost = next(iter(load.clients[0].todos))
        world.server.stop()
        query(world.server.ledger, f"UPDATE ledger_todo SET body = '' WHERE id = {lost}")
        assert load.complaints() == [f"row {lost} of the todos is not as it was acknowledged"]
