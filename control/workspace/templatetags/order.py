"""Template tags for a todo's dependencies and its place in the queue."""

from django import template

from control.workspace.cards import Card, cards_of
from fleet.queue import overview
from ledger.queries import order
from ledger.wire.fields import Json

register = template.Library()

DRAWN = 12  # on each side


@register.inclusion_tag("workspace/queue/order.html")
def order_of(card: Card) -> Json:
    # Unfinished predecessors come first, since they are what it waits for.
    after = order.predecessors(card.id).select_related("scope").order_by("outcome", "id")[:DRAWN]
    before = order.followers(card.id).select_related("scope")[:DRAWN]
    cards = cards_of([*after, *before])
    return {
        "card": card,
        "entry": overview.of_todo(card.id),
        "after": cards[: len(after)],
        "before": cards[len(after) :],
        "more_after": order.predecessors(card.id).count() - DRAWN if len(after) == DRAWN else 0,
        "more_before": order.followers(card.id).count() - DRAWN if len(before) == DRAWN else 0,
    }
