"""Text as Telegram measures it, in UTF-16 units, and the frame of a message about one todo."""

import re

MESSAGE = 3500
PAGE = 3000
_INVITATION = "Reply to this message to write to #{}."
_FRAMED = re.compile(r"#(\d{1,10})\s.*\n" + _INVITATION.format(r"\1"), re.DOTALL)
_SENDING_BACK = "Reply to this message to send result {} back."
_FRAMED_RESULT = re.compile(r"#(\d{1,10})\s.*\n" + _SENDING_BACK.format(r"(\d{1,10})"), re.DOTALL)


def units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _head(text: str, limit: int) -> str:
    """Half an emoji at the end is left out."""
    return text[:limit].encode("utf-16-le")[: 2 * limit].decode("utf-16-le", "ignore")


def cut(text: str, limit: int = MESSAGE) -> str:
    return text if units(text) <= limit else _head(text, limit - 1) + "…"


def one_line(text: str, limit: int) -> str:
    return cut(" ".join(text.split()), limit)


def pages(text: str) -> list[str]:
    found, start = [], 0
    while page := _head(text[start : start + PAGE], PAGE):
        found.append(page)
        start += len(page)
    return found or [""]


def inviting_reply(todo_id: int, text: str) -> str:
    """For a text that begins with the todo's number. A reply to it brings both ends back."""
    return f"{text}\n\n{_INVITATION.format(todo_id)}"


def todo_that_invited(text: str) -> int | None:
    found = _FRAMED.fullmatch(text)
    return int(found[1]) if found else None


def inviting_verdict(result_id: int, text: str) -> str:
    return f"{text}\n\n{_SENDING_BACK.format(result_id)}"


def result_that_invited(text: str) -> dict[str, int]:
    """The fields that name it for `review.back`, or none."""
    found = _FRAMED_RESULT.fullmatch(text)
    return {"id": int(found[1]), "result": int(found[2])} if found else {}
