import pytest

from fleet.vendors.interface import launch_effort


@pytest.mark.parametrize(
    ("requested", "scale", "applied"),
    [
        (None, ["low", "medium", "high"], "high"),
        ("max", ["low", "high", "xhigh"], "xhigh"),
        ("medium", ["low", "high"], "low"),
        ("low", ["medium"], None),
    ],
)
def test_a_missing_effort_becomes_the_highest_below_it(requested, scale, applied):
    assert launch_effort(requested, scale) == applied
