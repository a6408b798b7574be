"""What a set-up would change in a file of settings, as it is shown before anything is written."""

import json
from collections.abc import Collection, Iterator, Mapping
from typing import Any


def differences(
    before: Mapping[str, Any], after: Mapping[str, Any], secret: Collection[str] = ()
) -> list[str]:
    """A line for each new or changed setting. The file may hold secrets, so no old value shows."""
    old = dict(_settings(before))
    return [
        f"{'~' if key in old else '+'} {key} = "
        + ("[secret]" if key in secret else json.dumps(value, ensure_ascii=False))
        for key, value in _settings(after)
        if key not in old or old[key] != value
    ]


def _settings(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        if isinstance(value, Mapping):
            yield from _settings(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value
