"""A short, seeded run of Schemathesis."""

import pytest

from tests.reliability.fuzz import Fuzz, idle_server

pytestmark = pytest.mark.live


def test_generated_requests_get_answers_that_the_schema_describes(scratch):
    with idle_server(scratch) as server:
        fuzz = Fuzz(server, seed=2027)
        fuzz.run(examples=6)
    assert fuzz.complaints == []
    assert {200, 400, 404, 409} <= set(fuzz.statuses)
    assert 401 not in fuzz.statuses
    naming_the_outside = ("host.add", "project.add", "project.check")
    assert {f"/api/commands/{name}" for name in naming_the_outside} <= set(fuzz.left_out)
