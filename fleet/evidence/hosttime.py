"""Transcripts and reflogs go by the host's clock, which need not agree with office's."""

from datetime import datetime

from fleet.links.link import Link
from ledger import clock


def host_time(link: Link, start: datetime, end: datetime) -> tuple[float, float]:
    before, there, after = clock.now().timestamp(), link.now(), clock.now().timestamp()
    # The least difference that explains the answer, so none where the clocks agree.
    ahead = there - min(max(there, before), after)
    return start.timestamp() + ahead, end.timestamp() + ahead
