"""Whether a failed turn met a limit that ends by itself, and when it does."""

import re
from datetime import datetime, timedelta, tzinfo

from fleet.links.link import Link

USAGE_LIMIT = "usage_limit_exceeded"
# In the host's own time zone, and with a date unless that is the day of the error.
TRY_AGAIN_AT = re.compile(r"(?i)try again at (?:(\w{3} \d+)\w\w(, \d{4}) )?(\d+:\d\d [AP]M)")


def never_ends(words: str) -> bool:
    """Codex files a spent quota, a spend cap and a plan without Codex as usage limits too. Only
    their words differ."""
    return not re.search("(?i)try again|usage limit", words)


def end_named_in(words: str, said_at: float, zone: tzinfo) -> float | None:
    """For a subscription's limit the rollout has the time nowhere else."""
    if not (found := TRY_AGAIN_AT.search(words)):
        return None
    day = found[1] + found[2] if found[1] else f"{datetime.fromtimestamp(said_at, zone):%b %d, %Y}"
    try:
        named = datetime.strptime(f"{day} {found[3]}", "%b %d, %Y %I:%M %p").replace(tzinfo=zone)
    except ValueError:
        return None
    return (named + timedelta(minutes=1)).timestamp()  # its seconds were cut off


def zone_of(link: Link) -> tzinfo:
    zone = datetime.strptime(link.run(["date", "+%z"]).out.strip(), "%z").tzinfo
    assert zone
    return zone
