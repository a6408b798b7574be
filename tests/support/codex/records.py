"""Rollouts on disk, made from the captures."""

import fcntl
import json
from contextlib import contextmanager
from pathlib import Path

CAPTURES = Path(__file__).with_name("captures")
THREAD = "01a2d599-d958-7231-a684-857b98591912"


def rollout_lines(capture):
    return (CAPTURES / capture / "rollout.jsonl").read_bytes().splitlines()


def row(kind, **fields):
    payload = {"type": kind, **fields}
    record = {"timestamp": "2027-01-02T09:00:00.000Z", "type": "event_msg", "payload": payload}
    return json.dumps(record, separators=(",", ":")).encode()


def write_rollout(codex_home, lines, thread=THREAD):
    path = codex_home / f"sessions/2027/01/02/rollout-2027-01-02T08-52-39-{thread}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(line + b"\n" for line in lines))
    return path


@contextmanager
def owned(codex_home, thread=THREAD):
    """Hold the lock that a Codex process holds on a thread that it has open."""
    path = codex_home / f"thread-writer-locks/{thread}.lock"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield
