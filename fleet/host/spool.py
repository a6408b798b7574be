"""Workers' calls that wait on the host's disk for office."""

from __future__ import annotations

import json
import os
import time

from fleet.host.durable import write_file


def items(folder: str) -> list[str]:
    """The paths of the waiting calls, oldest first."""
    try:
        names = os.listdir(folder)
    except FileNotFoundError:
        return []
    return [os.path.join(folder, name) for name in sorted(names) if _is_item(name)]


def add(folder: str, call: object) -> None:
    newest = max((int(os.path.basename(path)[:20]) for path in items(folder)), default=0)
    place = max(time.time_ns(), newest + 1)  # the order holds when the clock is set back
    write_file(os.path.join(folder, f"{place:020}-{os.getpid()}.json"), json.dumps(call).encode())


def _is_item(name: str) -> bool:
    return name[:20].isdecimal() and name.endswith(".json")
