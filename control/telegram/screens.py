"""What Coop shows, and the calls of the Bot API that show it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from control.telegram.text import cut, one_line
from ledger.wire.fields import Json

# The Bot API's limits: a button's data in bytes, and the answer to a press in characters.
DATA_LIMIT, TOAST_LIMIT = 64, 200
LABEL_LIMIT, ROW_WIDTH, MOST_BUTTONS = 60, 32, 40
PREFIX = "coop"  # sets Coop's buttons apart from those of a bot that shares the chat
# No parse mode, so that no character is markup. Telegram fetches none of the links.
PLAIN = {"link_preview_options": {"is_disabled": True}}


class Button(NamedTuple):
    label: str
    verb: str
    mark: str = ""  # of the standing that it was drawn for, which begins with the todo's number
    choice: str = ""

    @property
    def data(self) -> str:
        return "|".join([PREFIX, self.verb, self.mark, self.choice])

    @classmethod
    def pressed(cls, data: str) -> "Button | None":
        prefix, *parts = data.split("|", 3)
        return cls("", *parts) if prefix == PREFIX and len(parts) == 3 else None

    @property
    def todo_id(self) -> str:
        return self.mark.partition(":")[0]


class Screen(NamedTuple):
    text: str
    buttons: Sequence[Button] = ()
    # `quoting` is a reply to the owner's message, whose words a press then brings back. After a
    # press, `toast` leaves its message's text alone, and `instead` replaces that message.
    form: Literal["message", "quoting", "prompt", "toast", "instead"] = "message"


class Call(NamedTuple):
    method: str
    params: Json


def keyboard(buttons: Sequence[Button]) -> Json:
    """Rows that fit a phone."""
    rows: list[list[Json]] = []
    for button in buttons[:MOST_BUTTONS]:
        if len(button.data.encode()) > DATA_LIMIT:
            continue  # Telegram would refuse the whole message
        key = {"text": one_line(button.label, LABEL_LIMIT), "callback_data": button.data}
        row = [*rows[-1], key] if rows else []
        if row and len(row) * max(len(each["text"]) + 1 for each in row) <= ROW_WIDTH:
            rows[-1] = row
        else:
            rows.append([key])
    return {"inline_keyboard": rows}


def sending(chat_id: int, screen: Screen, silent: bool = True, quoted: int = 0) -> Call:
    params: Json = {"chat_id": chat_id, "text": screen.text, "disable_notification": silent}
    if screen.form == "prompt":
        params["reply_markup"] = {"force_reply": True}
    elif screen.buttons:
        params["reply_markup"] = keyboard(screen.buttons)
    if screen.form == "quoting":
        params["reply_parameters"] = {"message_id": quoted, "allow_sending_without_reply": True}
    return Call("sendMessage", params | PLAIN)


def editing(chat_id: int, message_id: int, screen: Screen) -> Call:
    params = {
        "chat_id": chat_id,
        "message_id": message_id,
        "reply_markup": keyboard(screen.buttons),
    }
    if screen.form == "toast":
        return Call("editMessageReplyMarkup", params)
    return Call("editMessageText", {**params, "text": screen.text, **PLAIN})


def answering(press: Json, screen: Screen) -> list[Call]:
    """A phone shows a spinner on the button until the first of these."""
    chat_id, message_id = press["message"]["chat"]["id"], press["message"]["message_id"]
    toast = cut(screen.text, TOAST_LIMIT) if screen.form == "toast" else ""
    calls = [Call("answerCallbackQuery", {"callback_query_id": press["id"], "text": toast})]
    if screen.form in ("toast", "instead"):
        calls.append(editing(chat_id, message_id, screen))
    if screen.form != "instead" and toast != screen.text:
        calls.append(sending(chat_id, Screen(screen.text) if toast else screen))
    return calls
