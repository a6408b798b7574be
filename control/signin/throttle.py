"""A limit on guessing a short code or the password.

It counts every address together, because behind a proxy they all look alike. A sign-in link is
too long to guess and is never throttled, so a guesser cannot keep the owner out.
"""

import math
from collections.abc import Callable

from control.models import Guess
from ledger import clock
from ledger.commands.core import writing
from ledger.wire.refusals import Refused

TRIES = 10
WINDOW_SECONDS = 300


class Throttled(Refused):
    status = 429
    code = "throttled"


def attempt(method: str, is_right: Callable[[], bool]) -> bool:
    """The guess counts before it is judged, so that guesses sent together gain nothing."""
    _refuse_too_many(method)  # so that a flood never takes the writers' turn
    with writing():
        _refuse_too_many(method)
        Guess.objects.filter(at__lte=clock.after(-WINDOW_SECONDS)).delete()
        guess = Guess.objects.create(method=method, at=clock.now())
    if right := is_right():
        guess.delete()
    return right


def _refuse_too_many(method: str) -> None:
    start = clock.after(-WINDOW_SECONDS)
    recent = list(Guess.objects.filter(method=method, at__gt=start).order_by("at"))
    if len(recent) >= TRIES:
        minutes = math.ceil((recent[0].at - start).total_seconds() / 60)
        raise Throttled(
            f"Too many wrong {method}s. Try again in {minutes} min, "
            "or open a sign-in link from `coop login`, which works now."
        )
