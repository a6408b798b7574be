"""Claude Code's records without the program: captured ones, and ones that a test writes.

A capture (Claude Code 2.1.358 on Linux, against the scripted model) holds the registry entry,
the job and the transcript under claude/, the processes that lived, and in truth.json what the
chat was really doing. The vendor's prose reads "[vendor text]", and a huge string
"@@PAD:length@@".
"""

import json
import os
import re
import uuid
from datetime import UTC, datetime
from pathlib import Path

from activity.readings.decide import decide
from fleet.vendors.claude import VENDOR

CAPTURES = Path(__file__).parent / "captures"


def process_start(pid):
    stat = Path(f"/proc/{pid}/stat")
    return stat.read_text().rpartition(")")[2].split()[19] if stat.exists() else ""


class Captured:
    """One capture in a host's home. The process `pid` stands in for the chat's own."""

    def __init__(self, link, name, pid=None):
        self.link, self.home = link, Path(link.facts.homes["claude"])
        source = CAPTURES / name
        self.truth = json.loads((source / "truth.json").read_text())
        self.id = self.truth["session_id"]
        for path in self.truth["modified_at"]:
            data = (source / "claude" / path).read_bytes()
            (self.home / path).parent.mkdir(parents=True, exist_ok=True)
            padded = re.sub(rb"@@PAD:(\d+)@@", lambda pad: b"A" * int(pad[1]), data)
            (self.home / path).write_bytes(padded)
        self.transcript = next(self.home.glob(f"projects/*/{self.id}.jsonl"))
        self.job = self.home / "jobs" / self.id[:8] / "state.json"
        lived = {each["pid"] for each in json.loads((source / "processes.json").read_text())}
        for entry in source.glob("claude/sessions/*.json"):
            self._register(entry.name, pid or os.getpid(), alive=int(entry.stem) in lived)

    def _register(self, name, pid, alive):
        self.entry = (self.home / "sessions" / name).rename(self.home / f"sessions/{pid}.json")
        self.status_at = json.loads(self.entry.read_text())["statusUpdatedAt"] / 1000
        # A killed chat's pid has gone to another process, which started later.
        start = {"procStart": process_start(pid), "startedAt": None} if alive else {}
        update(self.entry, pid=pid, **start)

    def append(self, after, *rows):
        """Add rows, some seconds after the status was set."""
        stamp = datetime.fromtimestamp(self.status_at + after, UTC).isoformat()
        with self.transcript.open("a") as file:
            for row in rows:
                whole = {"parentUuid": None, "uuid": str(uuid.uuid4()), "timestamp": stamp, **row}
                file.write(json.dumps(whole, ensure_ascii=False, separators=(",", ":")) + "\n")

    def open_call(self):
        return re.findall(r'"id":"(toolu_\w+)"', self.transcript.read_text())[-1]

    def snapshot(self):
        return VENDOR.snapshots(self.link, [self.id])[self.id]

    def reading(self):
        return decide(self.snapshot())

    def fingerprint(self):
        return VENDOR.fingerprints(self.link, [self.id])[self.id]


def update(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def prompt(words, origin="human", **more):
    message = {"role": "user", "content": words}
    return {"type": "user", "message": message, "turnOrigin": origin, **more}


def said(words):
    return _reply({"type": "text", "text": words}, "end_turn")


def called(call_id, name="Bash", **arguments):
    return _reply({"type": "tool_use", "id": call_id, "name": name, "input": arguments}, "tool_use")


def result(call_id, output="Fine."):
    block = {"type": "tool_result", "tool_use_id": call_id, "content": output}
    return {"type": "user", "message": {"role": "user", "content": [block]}}


def _reply(block, stop_reason):
    message = {"id": uuid.uuid4().hex, "role": "assistant", "content": [block], "usage": {}}
    return {"type": "assistant", "message": {**message, "stop_reason": stop_reason}}


TURN_END = {"type": "system", "subtype": "turn_duration"}
