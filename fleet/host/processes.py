"""The helper's primitives for seeing and ending processes."""

from __future__ import annotations

import calendar
import contextlib
import os
import select
import signal
import subprocess
import sys
import time
from typing import Any, NamedTuple

GRACE_SECONDS = 3
COLUMNS = ("pid", "ppid", "pgid", "stat", "lstart", "command")
PS_ENVIRONMENT = {
    "PATH": f"/bin:/usr/bin:{os.environ.get('PATH', '')}",
    "TZ": "UTC",
    "LC_CTYPE": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
}


class Process(NamedTuple):
    pid: int
    parent: int
    group: int
    started: float  # by the host's clock, to the second
    command: str


def processes(pids: list[int] | None = None) -> list[Process]:
    argv = ["ps", "-A", "-ww", *(word for column in COLUMNS for word in ("-o", f"{column}="))]
    listing = subprocess.run(argv, env=PS_ENVIRONMENT, capture_output=True, check=True).stdout
    rows = (line.decode(errors="replace").split(None, 9) for line in listing.splitlines())
    found = (_process(row) for row in rows if not row[3].startswith("Z"))
    return [process for process in found if pids is None or process.pid in pids]


def _process(row: list[str]) -> Process:
    started = calendar.timegm(time.strptime(" ".join(row[5:9]), "%b %d %H:%M:%S %Y"))
    return Process(int(row[0]), int(row[1]), int(row[2]), started, "".join(row[9:]))


def children(pid: int) -> list[Process]:
    by_parent: dict[int, list[Process]] = {}
    for process in processes():
        by_parent.setdefault(process.parent, []).append(process)
    found = by_parent.pop(pid, [])
    for process in found:
        found.extend(by_parent.pop(process.pid, []))
    return found


def living(pids: list[int]) -> list[int]:
    return [pid for pid in pids if pid > 0 and _is_living(pid)]


def _is_living(pid: int) -> bool:
    try:
        os.getpgid(pid)  # macOS does not find a zombie; Linux does
        return not _is_zombie(pid)
    except (ProcessLookupError, OverflowError):
        return False
    except OSError:
        return True


def _is_zombie(pid: int) -> bool:
    if not hasattr(os, "pidfd_open"):
        return False
    with open(os.pidfd_open(pid), "rb", buffering=0) as handle:
        exits = select.poll()
        exits.register(handle, select.POLLIN)
        return bool(exits.poll(0))


def end(targets: list[list[Any]]) -> list[Process]:
    remaining = _still_running([Process(*target) for target in targets])
    for number in (signal.SIGTERM, signal.SIGKILL):
        for process in remaining:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.kill(process.pid, number)
        _await_exit([process.pid for process in remaining])
        remaining = _still_running(remaining)
    return remaining


def _still_running(targets: list[Process]) -> list[Process]:
    started = {target.pid: target.started for target in targets}
    found = processes(list(started)) if started else []
    # Linux derives a start from the boot time, so two listings can round it differently.
    return [process for process in found if abs(process.started - started[process.pid]) <= 1]


def _await_exit(pids: list[int]) -> None:
    deadline = time.monotonic() + GRACE_SECONDS
    while living(pids) and time.monotonic() < deadline:
        time.sleep(0.02)
