"""How a declared operation gets its handler, and the one way to run a command."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar, cast

from ledger.commands.core import Origin, once, stored_answer
from ledger.queries.standing import require_as_seen
from ledger.wire.fields import Json

Answering = Callable[..., Mapping[str, Any]]
F = TypeVar("F", bound=Answering)


class Handler(NamedTuple):
    # A read's is called with the fields; a command's inside the transaction, with the origin too.
    answer: Answering
    # Called before that, with the fields. It may ask hosts, and gives what `answer` is called with.
    gather: Callable[..., Json] | None = None

    @property
    def answer_type(self) -> Any:
        return inspect.signature(self.answer, eval_str=True).return_annotation

    def run(self, origin: Origin, values: Json, key: str, digest: str = "") -> tuple[Json, bool]:
        """Gives a command's answer, and whether it is a replay."""
        seen = values.get("seen", "")
        values = {name: value for name, value in values.items() if name != "seen"}
        if self.gather:
            if (answer := stored_answer(key, digest)) is not None:
                return answer, True
            values = self.gather(**values)

        def change() -> Json:
            if seen:
                require_as_seen(seen)
            return cast(Json, self.answer(origin, **values))

        return once(key, change, digest)


HANDLERS: dict[str, Handler] = {}


def handles(name: str, gather: Callable[..., Json] | None = None) -> Callable[[F], F]:
    """Bind a function to the operation of that name in `ledger.wire.operations`."""

    def bind(answer: F) -> F:
        if name in HANDLERS:
            raise LookupError(f"The operation {name} has a handler already.")
        HANDLERS[name] = Handler(answer, gather)
        return answer

    return bind
