"""A todo's `search_text`: its title and body, and then each further word of its thread once."""

from collections.abc import Iterable

from ledger.wire.fields import fold
from ledger.wire.masking import mask


def search_text(title: str, body: str, thread: Iterable[str] = ()) -> str:
    return extended(fold(f"{title}\n{body}"), thread)


def extended(text: str, thread: Iterable[str]) -> str:
    if not (said := [word for body in thread for word in fold(body).split()]):
        return text
    known = set(text.split())
    return " ".join([text, *dict.fromkeys(word for word in said if word not in known)])


def as_read(body: str, dispatch_id: int | None) -> str:
    """An entry's body. A chat's secrets are masked, so that no search can spell one out."""
    return mask(body) if dispatch_id else body
