"""`json`'s own C core, without `json`, whose import of `re` takes as long as starting Python."""

from __future__ import annotations

import _json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Defaults:
    strict = True
    object_hook = object_pairs_hook = None
    parse_int = int
    parse_float = parse_constant = float


def dumps(value: object) -> str:
    make_encoder: Any = _json.make_encoder
    encode = make_encoder(
        None, None, _json.encode_basestring_ascii, None, ": ", ", ", False, False, True
    )
    return "".join(encode(value, 0))


def loads(text: str) -> Any:
    """For what `json.dumps` wrote, whole. It does not explain what is wrong with anything else."""
    make_scanner: Any = _json.make_scanner
    return make_scanner(_Defaults)(text, 0)[0]
