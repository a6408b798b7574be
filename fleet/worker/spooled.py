"""Keeping the words of a refused call that the chat cannot put right: it was spooled, or the
ledger has been restored from before its todo was accepted."""

from fleet.worker.callers import Caller
from ledger.commands import messages, recovery, todos
from ledger.commands.core import COOP, once, record
from ledger.commands.notifications import notify
from ledger.models import PENDING_STATES, Dispatch, Notification
from ledger.queries.lookups import dispatches
from ledger.wire.facade import digest
from ledger.wire.fields import BODY_LIMIT, Json, storable
from ledger.wire.masking import excerpt


def tell_chat(caller: Caller, verb: str, objection: str) -> bool:
    """False if the chat holds no todo, and so can be sent no message."""
    chat = {"session__native_id": caller.claimed_id, "session__host": caller.host}
    if not (
        held := dispatches().filter(state=Dispatch.State.ACCEPTED, **chat).order_by("id").last()
    ):
        return False
    words = f"Your spooled `{verb}` has reached Coop, which answers:\n\n{objection}"
    if not held.messages.filter(detail=words, state__in=PENDING_STATES).exists():
        messages.prompt(held, words)
    return True


def keep_if_forgotten(caller: Caller, verb: str, params: Json, refusal: str) -> Json | None:
    """The answer to a live call about work that a restore has made the ledger forget."""
    if not recovery.has_been_restored():
        return None
    todo_id = tell_owner(caller, verb, params, f"{refusal} {recovery.RESTORED}")
    text = (
        f"{recovery.RESTORED} It has no record that you accepted this todo, so your words are "
        f"kept for the owner as #{todo_id}. No reply can reach you. Do not send them again."
    )
    return {"ok": True, "text": text}


def tell_owner(caller: Caller, verb: str, params: Json, refusal: str) -> int:
    """The words get a todo of their own, because the one that they were meant for is a guess."""
    said = "\n\n".join(f"{name}: {value}" for name, value in params.items() if value)
    words = storable(
        f"The {caller.vendor} chat {caller.claimed_id} on {caller.host} called `todo {verb}`"
        f"{' while Coop was out of reach' * caller.spooled}. "
        f"Coop had to refuse that: {refusal}\n\n{said}"
    )

    def file() -> Json:
        body = excerpt(words, BODY_LIMIT)
        todo = todos.add(COOP, "Read a worker's call that was refused", body)
        notify(record(COOP, "rescued", todo), Notification.Type.FAILURE, todo, caller.host, words)
        return {"todo_id": todo.pk}

    return int(once(f"refused:{digest(words)}", file)[0]["todo_id"])
