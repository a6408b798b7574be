"""JSON for commands that must start at once. `json` imports `re`, which takes most of the time
that Python itself takes to start, so this calls the C functions behind it."""

from __future__ import annotations

import _json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Defaults:
    strict, object_hook, object_pairs_hook = True, None, None
    parse_int, parse_float, parse_constant = int, float, float


def loads(data: bytes | str) -> Any:
    text = (data.decode() if isinstance(data, bytes) else data).strip(" \t\r\n")
    try:
        value, end = _json.make_scanner(_Defaults)(text, 0)  # type: ignore[arg-type]
    except (StopIteration, SystemError):  # the second where its own error class is not imported
        end = -1
    if end != len(text):
        raise ValueError("This is not JSON.")
    return value


def dumps(value: Any, ensure_ascii: bool = True) -> str:
    quote = _json.encode_basestring_ascii if ensure_ascii else _json.encode_basestring
    encode = _json.make_encoder(None, _refuse, quote, None, ": ", ", ", False, False, True)
    return "".join(encode(value, 0))


def _refuse(value: object) -> None:
    raise TypeError(f"JSON cannot hold a {type(value).__name__}.")
