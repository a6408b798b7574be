"""Values inside a vendor's records, which are undocumented: a malformed one reads as empty."""

import json
import re
from collections.abc import Iterable
from datetime import datetime
from typing import Any

Record = dict[str, Any]
UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def parsed(source: str | bytes) -> object:
    """None for what is not whole JSON, such as a row that is still being written."""
    try:
        return json.loads(source)
    except (ValueError, RecursionError):
        return None


def pick(record: object, *keys: str) -> object:
    for key in keys:
        record = record.get(key) if isinstance(record, dict) else None
    return record


def part(record: object, *keys: str) -> Record:
    value = pick(record, *keys)
    return value if isinstance(value, dict) else {}


def text(record: object, *keys: str) -> str:
    value = pick(record, *keys)
    return value if isinstance(value, str) else ""


def listed(record: object, *keys: str) -> list[object]:
    value = pick(record, *keys)
    return value if isinstance(value, list) else []


def number(record: object, *keys: str) -> int:
    value = pick(record, *keys)
    return int(value) if isinstance(value, int | float) and 0 <= value < 2**53 else 0


def chat_id(record: object, *keys: str) -> str:
    """An id goes into paths and patterns, so anything but a UUID is none."""
    value = text(record, *keys)
    return value if UUID.fullmatch(value) else ""


def moment(record: object, *keys: str) -> float:
    """Seconds since the epoch, from milliseconds or from ISO 8601."""
    if milliseconds := number(record, *keys):
        return milliseconds / 1000
    try:
        return datetime.fromisoformat(text(record, *keys)).timestamp()
    except (ValueError, OverflowError):
        return 0


def joined(parts: Iterable[str], between: str = "\n") -> str:
    return between.join(filter(None, parts))
