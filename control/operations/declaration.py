"""What the API's commands and reads are made of, and the one way to run a command."""

from collections.abc import Callable
from typing import NamedTuple

from ledger.commands.core import Origin, once, stored_answer
from ledger.wire.fields import Json, Shape

OPERATOR = ("operator",)
OPERATOR_AND_CHIEF = ("operator", "chief")


class Command(NamedTuple):
    help: str
    fields: Shape
    # Called inside the transaction, with the origin and the fields.
    change: Callable[..., Json]
    # Called before it, with the fields. It may ask hosts, and gives what `change` is called with.
    gather: Callable[..., Json] | None = None
    roles: tuple[str, ...] = OPERATOR

    def run(self, origin: Origin, values: Json, key: str, digest: str = "") -> tuple[Json, bool]:
        """Gives the answer, and whether it is a replay."""
        if self.gather:
            if (answer := stored_answer(key, digest)) is not None:
                return answer, True
            values = self.gather(**values)
        return once(key, lambda: self.change(origin, **values), digest)


class Read(NamedTuple):
    help: str
    fields: Shape  # the path's {parts}, and the query's
    answer: Callable[..., Json]
    roles: tuple[str, ...] = OPERATOR_AND_CHIEF
