import time
from datetime import UTC, datetime, timedelta, timezone

import pytest

from fleet.vendors.codex.limits import end_named_in
from tests.support.codex.model import Reply
from tests.support.processes import until


@pytest.mark.parametrize(
    ("named", "end"),
    [("4:03 PM", (5, 7, 4)), ("Jan 22nd, 2027 12:10 AM", (21, 15, 11))],
)
def test_the_time_in_the_error_is_the_hosts_own(named, end):
    said_at, seoul = datetime(2027, 1, 4, 23, tzinfo=UTC), timezone(timedelta(hours=9))
    found = end_named_in(f"Upgrade or try again at {named}.", said_at.timestamp(), seoul)
    assert found == datetime(2027, 1, *end, tzinfo=UTC).timestamp()


@pytest.mark.live
def test_a_plans_limit_has_an_end_and_a_spent_quota_is_no_rate_limit(host):
    def failure(headers=None, **error):
        host.model.policy = lambda _: Reply(status=429, error=error, headers=headers)
        thread = host.launch()
        return until("the error", lambda: (seen := host.snapshot(thread)).detail and seen)

    end = int(time.time()) + 90_000
    limited = failure(
        {"x-codex-active-limit": "premium"}, type="usage_limit_reached", resets_at=end
    )
    assert limited.rate_limited
    assert time.time() + limited.resets_in == pytest.approx(end + 60, abs=120)
    assert failure(type="usage_limit_reached").rate_limited

    no_credits = {"x-codex-rate-limit-reached-type": "workspace_owner_credits_depleted"}
    for spent in (
        failure(type="insufficient_quota", code="insufficient_quota"),
        failure(type="usage_not_included"),
        failure(no_credits, type="usage_limit_reached"),
    ):
        assert (spent.status, spent.rate_limited) == ("failed", False)
        assert spent.detail.endswith("Waiting will not end this.")
