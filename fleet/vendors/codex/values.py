"""Values inside Codex's records, any of which a new version may move or retype."""

import json
from collections.abc import Iterable


def pick(record: object, *keys: str) -> object:
    for key in keys:
        record = record.get(key) if isinstance(record, dict) else None
    return record


def text(record: object, *keys: str) -> str:
    value = pick(record, *keys)
    return value if isinstance(value, str) else ""


def listed(record: object, *keys: str) -> list[object]:
    value = pick(record, *keys)
    return value if isinstance(value, list) else []


def number(record: object, *keys: str) -> float:
    value = pick(record, *keys)
    return value if isinstance(value, int | float) and 0 <= value < 1e15 else 0


def joined(parts: Iterable[str], between: str = "\n") -> str:
    return between.join(filter(None, parts))


def parsed(source: str | bytes) -> object:
    """None for what is not whole JSON, such as a row that is still being written."""
    try:
        return json.loads(source)
    except (ValueError, RecursionError):
        return None
