"""Template tags for a todo's dependencies and its place in the queue."""

from django import template

from control.almanac.cards import Card, cards_of
from fleet.queue import overview
from ledger.queries import order
from ledger.wire.fields import Json

register = template.Library()

DRAWN = 12  # on each side
NAMED = 2


@register.filter
def turn(card: Card) -> str:
    """Such as "Queued, after #3 #4 +2"."""
    named = " ".join(f"#{todo_id}" for todo_id in card.blocked_by[:NAMED])
    more = f" +{len(card.blocked_by) - NAMED}" if len(card.blocked_by) > NAMED else ""
    parts = ["queued"] * card.queued + [f"after {named}{more}"] * bool(named)
    return ", ".join(parts).capitalize()


@register.inclusion_tag("almanac/queue/order.html")
def order_of(card: Card) -> Json:
    """Unfinished predecessors come first, since they are what it waits for."""
    earlier = order.predecessors(card.id).select_related("scope").order_by("outcome", "id")
    later = order.followers(card.id).select_related("scope")
    after, before = list(earlier[:DRAWN]), list(later[:DRAWN])
    cards = cards_of([*after, *before])
    return {
        "card": card,
        "entry": overview.of_todo(card.id),
        "after": cards[: len(after)],
        "before": cards[len(after) :],
        "more_after": earlier.count() - DRAWN if len(after) == DRAWN else 0,
        "more_before": later.count() - DRAWN if len(before) == DRAWN else 0,
    }
