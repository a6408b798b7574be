"""Who hears the objection to a spooled call, whose answer nobody is waiting for."""

from fleet.worker.callers import Caller
from ledger.commands import messages, todos
from ledger.commands.core import COOP, once, record
from ledger.commands.notifications import notify
from ledger.models import PENDING_STATES, Notification
from ledger.queries.lookups import dispatches
from ledger.wire.facade import digest
from ledger.wire.fields import BODY_LIMIT, Json, storable
from ledger.wire.masking import excerpt


def tell_chat(caller: Caller, verb: str, objection: str) -> bool:
    """False if the chat holds no todo, and so can be sent no message."""
    chat = {"session__native_id": caller.claimed_id, "session__host": caller.host}
    if not (held := dispatches().filter(state="accepted", **chat).order_by("id").last()):
        return False
    words = f"Your spooled `{verb}` has reached Coop, which answers:\n\n{objection}"
    if not held.messages.filter(detail=words, state__in=PENDING_STATES).exists():
        messages.prompt(held, words)
    return True


def tell_owner(caller: Caller, verb: str, params: Json, refusal: str) -> None:
    """The words get a todo of their own, because the one that they were meant for is a guess."""
    said = "\n\n".join(f"{name}: {value}" for name, value in params.items() if value)
    words = storable(
        f"While Coop was out of reach, the {caller.vendor} chat {caller.claimed_id} on "
        f"{caller.host} called `todo {verb}`. Coop had to refuse that: {refusal}\n\n{said}"
    )

    def file() -> Json:
        body = excerpt(words, BODY_LIMIT)
        todo = todos.add(COOP, "Read a worker's call that was refused", body)
        notify(record(COOP, "rescued", todo), Notification.Type.FAILURE, todo, caller.host, words)
        return {"todo_id": todo.pk}

    once(f"refused:{digest(words)}", file)
