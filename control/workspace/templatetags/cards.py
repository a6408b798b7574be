"""Template tags that draw todos as rows and cards.

A template takes ten times as long to draw a row as the ledger takes to find it. So it is drawn once
for all the cards that look alike, with gaps for the number, the title and the age.
"""

import functools
from datetime import UTC, datetime
from html import escape

from django import template
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from control.workspace import times
from control.workspace.cards import Card

register = template.Library()

# No text in the ledger holds a NUL.
GAPS = {"id": "\0id", "title": "\0title", "age": "\0age"}
NO_TIME = datetime.min.replace(tzinfo=UTC)
BLOCKERS_NAMED = 2


@register.simple_tag
def rows(cards: list[Card], **options: bool) -> SafeString:
    return _drawn("workspace/parts/row.html", cards, options)


@register.simple_tag
def board_cards(cards: list[Card]) -> SafeString:
    return _drawn("workspace/parts/card.html", cards, {})


def _drawn(name: str, cards: list[Card], options: dict[str, bool]) -> SafeString:
    now = times.local_now()
    return SafeString(
        "".join(
            _with_gaps(name, card._replace(id=0, title="", since=NO_TIME), **options)
            .replace(GAPS["id"], str(card.id))
            .replace(GAPS["age"], times.age(card.since, now))
            .replace(GAPS["title"], escape(card.title))
            for card in cards
        )
    )


@functools.lru_cache(maxsize=1024)
def _with_gaps(name: str, card: Card, **options: bool) -> str:
    return render_to_string(name, {**GAPS, **options, "card": card, "turn": _turn(card)})


def _turn(card: Card) -> str:
    """Such as "Queued, after #3 #4 +2"."""
    named, more = card.blocked_by[:BLOCKERS_NAMED], len(card.blocked_by) - BLOCKERS_NAMED
    after = " ".join(f"#{todo_id}" for todo_id in named) + (f" +{more}" if more > 0 else "")
    return ", ".join(["queued"] * card.queued + [f"after {after}"] * bool(named)).capitalize()
