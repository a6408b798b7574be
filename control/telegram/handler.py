"""One Telegram update in, one reply or silence out."""

from typing import NamedTuple

from control.client.assistant import Client, NotConfirmed, NotSent, Refused
from control.telegram.commands import Command, is_command, parse
from control.telegram.replies import HELP, reply_to
from control.telegram.text import cut, todo_that_invited
from ledger.wire.fields import Json, storable
from ledger.wire.refusals import Busy

TEXT_ONLY = "Coop takes text only, so nothing was recorded. Send the words as a message."


class Reply(NamedTuple):
    """To be sent as plain text, with no parse mode."""

    chat_id: int
    text: str
    # False when Coop gave no verdict. Handling the same update again is safe, and may get one.
    settled: bool = True


def owners_message(update: Json, user_id: int | str | None) -> Json | None:
    """A new message from exactly this user, in a private chat."""
    message = update.get("message") or {}
    is_owners = user_id and message.get("from", {}).get("id") == int(user_id)
    return message if is_owners and message["chat"]["type"] == "private" else None


def handle_update(
    update: Json, user_id: int | str | None, client: Client | None = None
) -> Reply | None:
    """None for an update that is not the owner's, or is not meant for Coop."""
    message = owners_message(update, user_id)
    if not message or "forward_origin" in message:  # forwarded words are someone else's
        return None
    words = storable(message.get("text") or message.get("caption") or "")
    todo_id, chat_id = _todo_replied_to(message), message["chat"]["id"]
    if not (is_command(words) or todo_id):
        return None
    if "text" not in message:
        return Reply(chat_id, TEXT_ONLY)
    source = {"surface": "telegram", "conversation_id": chat_id, "message_id": update["update_id"]}
    return Reply(chat_id, *_outcome(client or Client(), words, todo_id, {**source, "quote": words}))


def _todo_replied_to(message: Json) -> int | None:
    earlier = message.get("reply_to_message") or {}
    # In a private chat, the only bot that can be a sender is this one.
    is_ours = earlier.get("from", {}).get("is_bot")
    return todo_that_invited(earlier.get("text", "")) if is_ours else None


def _outcome(client: Client, words: str, todo_id: int | None, source: Json) -> tuple[str, bool]:
    try:
        if is_command(words):
            return _answer(client, parse(words), source), True
        return _answer(client, Command("reply", {"id": todo_id, "body": words}), source), True
    except Refused as refusal:
        return cut(refusal.message), not isinstance(refusal, Busy)
    except NotSent as failure:
        return f"{failure} Nothing was changed.", False
    except NotConfirmed as failure:
        return f"{failure} A new message is a new request, so look first with /coop list.", False


def _answer(client: Client, command: Command, source: Json) -> str:
    if command.action == "help":
        return HELP
    if command.action == "inbox":
        return reply_to(command, client.inbox())
    return reply_to(command, client.call(command.action, command.params, source))
