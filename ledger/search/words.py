"""The condition that a todo holds every word."""

from collections.abc import Collection

from django.db import connection
from django.db.models import BooleanField, Q
from django.db.models.expressions import RawSQL

from ledger.search import tokens
from ledger.wire.fields import fold

# Words that more todos may hold are common enough for a scan of the older ones to end soon.
MOST_CANDIDATES = 1000

# One statement, so that no todo slips from the backlog into the index unseen.
_CANDIDATES = """
    SELECT json_group_array(id), COUNT(*), MIN(id) FROM (
        SELECT rowid AS id FROM search_index WHERE search_index MATCH %s
        UNION SELECT id FROM search_backlog
        ORDER BY 1 DESC LIMIT %s
    )
"""
_IS_CANDIDATE = "ledger_todo.id IN (SELECT value FROM json_each(%s))"


def holding(typed: str, statuses: Collection[str], scope_id: int | None) -> Q:
    """It holds only for a query that also asks for those statuses and that scope."""
    words = set(fold(typed).split())
    scan = Q(*(("search_text__contains", word) for word in words))
    if not words or connection.vendor != "sqlite":
        return scan
    return _may_match(tokens.asked(words, statuses, scope_id)) & scan


def _may_match(question: str) -> Q:
    with connection.cursor() as cursor:
        cursor.execute(_CANDIDATES, [question, MOST_CANDIDATES])
        candidates, count, oldest = cursor.fetchone()
    if not count:
        return Q(pk__in=[])
    if count < MOST_CANDIDATES:
        return Q(RawSQL(_IS_CANDIDATE, [candidates], BooleanField()))
    # The plus keeps SQLite to the index that gives the order.
    or_older = f"+ledger_todo.id < %s OR {_IS_CANDIDATE}"
    return Q(RawSQL(or_older, [oldest, candidates], BooleanField()))
