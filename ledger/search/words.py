"""The condition that a todo holds every word. Its values are apart, so that it can be prepared."""

from typing import Any, Literal

from django.db import connection
from django.db.models import Func, Q
from django.db.models.lookups import LessThan

from ledger.search import tokens
from ledger.wire.fields import fold

# Which todos the scan has to read.
Reach = Literal["all", "none", "candidates", "candidates and older"]

# Words that more todos may hold are common enough for a scan of the older ones to end soon.
MOST_CANDIDATES = 1000

# One statement, so that no todo slips from the backlog into the index unseen.
_CANDIDATES = f"""
    SELECT json_group_array({tokens.MIRROR} - place), COUNT(*), {tokens.MIRROR} - MAX(place) FROM (
        SELECT rowid AS place FROM search_index WHERE search_index MATCH %s
        UNION SELECT {tokens.MIRROR} - id
        FROM (SELECT id FROM search_backlog ORDER BY id DESC LIMIT %s)
        ORDER BY 1 LIMIT %s
    )
"""


def scan_for(typed: str) -> tuple[Reach, list[Any]]:
    """The arguments of `holding`, without the index."""
    return "all", ["[]", 0, *_words_in(typed)]


def look_up(typed: str, status: str, scope_id: int) -> tuple[Reach, list[Any]]:
    """The arguments of `holding`, for a query that also asks for that status and that scope."""
    words = _words_in(typed)
    if not words or connection.vendor != "sqlite":
        return scan_for(typed)
    with connection.cursor() as cursor:
        asked = tokens.asked(words, status, scope_id)
        cursor.execute(_CANDIDATES, [asked, MOST_CANDIDATES, MOST_CANDIDATES])
        candidates, count, oldest = cursor.fetchone()
    values = [candidates, oldest or 0, *words]
    if count == MOST_CANDIDATES:
        return "candidates and older", values
    return "candidates" if count else "none", values


def _words_in(typed: str) -> set[str]:
    return set(fold(typed).split())


def unindexed(column: str) -> Func:
    """The same number, for which SQLite will use no index."""
    return Func(column, template="+%(expressions)s")


def holding(reach: Reach, candidates: Any, oldest: Any, *words: Any) -> Q:
    listed = Q(pk__in=Func(candidates, template="(SELECT value FROM json_each(%(expressions)s))"))
    older = Q(LessThan(unindexed("pk"), oldest))  # SQLite keeps to the index that gives the order
    within = {
        "all": Q(),
        "none": Q(pk=0),
        "candidates": listed,
        "candidates and older": older | listed,
    }
    return Q(within[reach], *(("search_text__contains", word) for word in words))
