"""A todo's plan, its follow-ups, second opinions and reverts, and what it came out of itself."""

from django import template

from control.workspace.cards import cards_of
from ledger.models import Checkout, Child, Evidence, Todo
from ledger.queries.children import order_of_parts, reports_of
from ledger.queries.shapes import as_shown
from ledger.wire.fields import Json

register = template.Library()

Kind = Child.Kind
HEADINGS = {
    Kind.SECOND_OPINION: "Second opinions",
    Kind.FOLLOW_UP: "Follow-ups",
    Kind.REVERT: "Reverts",
}


@register.inclusion_tag("workspace/results/children.html")
def children_of(todo: Todo, in_review: bool = False) -> Json:
    origin = Child.objects.filter(todo=todo).select_related("parent").first()
    rows = todo.children.exclude(todo__outcome=Todo.Outcome.DROPPED)
    if not (found := list(rows.select_related("todo__scope").order_by("id"))):
        return {"origin": origin}
    cards = {card.id: card for card in cards_of(row.todo for row in found)}
    of_kind = {kind: [row.todo for row in found if row.kind == kind] for kind in Kind}
    verdicts = reports_of(of_kind[Kind.SECOND_OPINION])
    result = Evidence.objects.filter(dispatch=todo.closed_by_id or 0).only("verdict").first()
    awaited = todo.is_planned and result and result.verdict == Evidence.Verdict.AWAITED
    if awaited:  # as they will be queued
        for part_id, after in order_of_parts(todo.pk).items():
            cards[part_id] = cards[part_id]._replace(blocked_by=tuple(after))
    parts = of_kind[Kind.PART]
    places = Checkout.objects.filter(project__in={part.project_id for part in parts})
    return {
        "todo": todo,
        "in_review": in_review,  # which has the verdict's own buttons
        "origin": origin,
        "result_id": result.pk if result and result.verdict != Evidence.Verdict.SENT_BACK else None,
        "awaited": result if awaited else None,
        "can_spread": awaited and places.values("host").distinct().count() > 1,
        "parts": [(cards[part.pk], as_shown(part, part.body)) for part in parts],
        "finished": sum(part.status == Todo.Status.DONE for part in parts),
        "others": [
            (heading, [(cards[each.pk], verdicts.get(each.pk)) for each in of_kind[kind]])
            for kind, heading in HEADINGS.items()
            if of_kind[kind]
        ],
    }
