"""Claude Code's records are undocumented, so a missing or malformed value reads as empty."""

import json
import re
from datetime import datetime
from typing import Any

Record = dict[str, Any]
ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def parsed(data: str | bytes) -> Record:
    try:
        return part(json.loads(data))
    except (ValueError, RecursionError):
        return {}


def part(value: object, *path: str) -> Record:
    found = _at(value, path)
    return found if isinstance(found, dict) else {}


def items(value: object, *path: str) -> list[Any]:
    found = _at(value, path)
    return found if isinstance(found, list) else []


def text(value: object, *path: str) -> str:
    found = _at(value, path)
    return found if isinstance(found, str) else ""


def number(value: object, *path: str) -> int:
    found = _at(value, path)
    return int(found) if isinstance(found, int | float) and 0 <= found < 2**53 else 0


def chat_id(value: object, *path: str) -> str:
    """An id goes into paths and patterns, so anything but a UUID is none."""
    found = text(value, *path)
    return found if ID.fullmatch(found) else ""


def moment(value: object, *path: str) -> float:
    """Seconds since the epoch, from milliseconds or from ISO 8601."""
    try:
        return number(value, *path) / 1000 or datetime.fromisoformat(text(value, *path)).timestamp()
    except (ValueError, OverflowError):
        return 0


def _at(value: object, path: tuple[str, ...]) -> object:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value
