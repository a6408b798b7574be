"""Template tags for evidence and checks."""

from django import template

from control.client.evidence import amount, facts
from control.operations.review import for_review
from ledger.models import Check, Todo
from ledger.queries.evidence import check_json
from ledger.queries.rounds import rounds_of
from ledger.wire.fields import Json
from ledger.wire.wording import duration

register = template.Library()
register.filter("amount", amount)
register.filter("duration", duration)
register.filter("facts", lambda result: list(facts(result)))

RESULTS_SHOWN = 10
CHECKS_SHOWN = 5


@register.inclusion_tag("workspace/results/of_todo.html")
def results_of(todo: Todo) -> Json:
    """The newest result in full, with the checks since the one before it."""
    rounds = rounds_of([todo.pk])[todo.pk]
    rows = rounds[::-1][:RESULTS_SHOWN]
    checks = Check.objects.filter(dispatch__todo=todo).order_by("-id")[:CHECKS_SHOWN]
    older = {row.dispatch_id for row in rows[1:]}
    return {
        "todo": todo,
        "result": for_review(rows[0], rounds) if rows else None,
        "awaited": rows and rows[0].verdict == "awaited" and todo.closed_by_id,
        "earlier": rows[1:],
        "checks": [check_json(check) for check in checks if check.dispatch_id not in older],
    }
