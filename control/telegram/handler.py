"""One Telegram update in, one reply or silence out."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from control.client.assistant import Client, NotConfirmed, NotSent, Refused
from control.telegram import orders, presses
from control.telegram.buttons import ACTIONS
from control.telegram.commands import Command, is_command, parse
from control.telegram.door import Door
from control.telegram.screens import Button, Call, Screen, answering, sending
from control.telegram.text import cut, result_that_invited, todo_that_invited
from ledger.wire.fields import Json, storable
from ledger.wire.refusals import Busy

TEXT_ONLY = "Coop takes text only, so nothing was recorded. Send the words as a message."
ATTACHED = ("photo", "document", "voice", "audio", "video", "video_note")
OFFER = Screen(
    "Coop has recorded nothing yet. Is this a new todo?",
    [Button("Add as a todo", "add"), presses.NEVER_MIND],
    "quoting",
)


class Reply(NamedTuple):
    """`text` is plain text, to be sent with no parse mode. `calls` show it with its buttons."""

    chat_id: int
    text: str
    # False when Coop gave no verdict. Handling the same update again is safe, and may get one.
    settled: bool = True
    calls: Sequence[Call] = ()


def owners_message(update: Json, user_id: int | str | None) -> Json | None:
    """A new message from exactly this user, or the one whose button he pressed, in private."""
    press = update.get("callback_query") or {}
    message = (press or update).get("message") or {}
    is_owners = user_id and (press or message).get("from", {}).get("id") == int(user_id)
    return message if is_owners and message.get("chat", {}).get("type") == "private" else None


def handle_update(
    update: Json, user_id: int | str | None, client: Client | None = None, alone: bool = False
) -> Reply | None:
    """None for an update that is not the owner's, or is not meant for Coop.

    When Coop is `alone` in the chat, all that the owner writes is meant for it.
    """
    if not (message := owners_message(update, user_id)):
        return None
    words = storable(message.get("text") or message.get("caption") or "")
    door = Door(client or Client(), message["chat"]["id"], update["update_id"], words)
    if press := update.get("callback_query"):
        if not (button := Button.pressed(press.get("data", ""))):
            return None
        pressed = presses.Press(replace(door, quote=button.verb), button, message)
        screen, settled = _outcome(lambda: presses.outcome(pressed))
        return Reply(door.chat_id, screen.text, settled, answering(press, screen))
    if not (respond := _meaning(door, message, alone)):
        return None
    screen, settled = _outcome(respond if "text" in message else lambda: Screen(TEXT_ONLY))
    call = sending(door.chat_id, screen, quoted=message.get("message_id", 0))
    return Reply(door.chat_id, screen.text, settled, [call])


def _meaning(door: Door, message: Json, alone: bool) -> Callable[[], Screen] | None:
    words, earlier = door.quote, message.get("reply_to_message") or {}
    # In a private chat, the only bot that can be a sender is this one.
    ours = earlier.get("text", "") if earlier.get("from", {}).get("is_bot") else ""
    todo_id, result = todo_that_invited(ours), result_that_invited(ours)
    if "forward_origin" not in message:  # forwarded words are someone else's
        # A reply may begin with a path, so there only a known verb is a command.
        if is_command(words, bare=alone, known_only=bool(todo_id or result)):
            return lambda: _obey(door, parse(words))
        if result:
            return lambda: orders.carry_out(door, Command("back", {**result, "body": words}))
        if todo_id:
            return lambda: _reply(door, todo_id)
    return (lambda: OFFER) if alone and (words or message.keys() & ATTACHED) else None


def _obey(door: Door, command: Command) -> Screen:
    if command.action in ACTIONS and command.params.keys() == {"id"}:
        return presses.typed(door, command.action, command.params["id"])
    return orders.carry_out(door, command)


def _reply(door: Door, todo_id: int) -> Screen:
    if (card := door.card(todo_id))["result"] and not card["invited_back"]:
        return presses.about_a_result(card)
    return orders.carry_out(door, Command("reply", {"id": todo_id, "body": door.quote}))


def _outcome(respond: Callable[[], Screen]) -> tuple[Screen, bool]:
    try:
        return respond(), True
    except Refused as refusal:
        return Screen(cut(refusal.message)), not isinstance(refusal, Busy)
    except NotSent as failure:
        return Screen(f"{failure} Nothing was changed."), False
    except NotConfirmed as failure:
        doubt = "Coop did not confirm that, and it may have taken effect."
        advice = "A new message is a new request, so look first with /coop list."
        return Screen(f"{doubt} {failure} {advice}"), False
