"""A long conversation, a stretch at a time, in each vendor's rows."""

import json
import uuid

import pytest

from fleet.vendors import vendor_named
from tests.support.links import local_link
from tests.support.processes import SYSTEM_PATH

CHAT = str(uuid.uuid4())
FILES = {
    "claude": f".claude/projects/shop/{CHAT}.jsonl",
    "codex": f".codex/sessions/2027/01/01/rollout-2027-01-01T00-00-00-{CHAT}.jsonl",
}


def claude_rows(call, command, code):
    def row(role, **block):
        return {"parentUuid": None, "type": role, "message": {"content": [block]}}

    yield row("assistant", type="tool_use", id=call, name="Bash", input={"command": command})
    if code is not None:
        yield row("user", type="tool_result", tool_use_id=call, content="out", is_error=bool(code))


def codex_rows(call, command, code):
    script = f"await tools.exec_command({json.dumps({'cmd': command})});"
    yield {"payload": {"type": "custom_tool_call", "call_id": call, "input": script}}
    if code is not None:
        item = {"type": "CommandExecution", "command": [command], "status": "completed"}
        item |= {"exit_code": code, "aggregated_output": "out"}
        yield {"payload": {"type": "item_completed", "item": item}}
        yield {"payload": {"type": "custom_tool_call_output", "call_id": call, "output": "Done"}}


@pytest.mark.parametrize(("vendor", "rows_of"), [("claude", claude_rows), ("codex", codex_rows)])
def test_each_call_shows_once_with_its_outcome_wherever_a_stretch_ends(tmp_path, vendor, rows_of):
    calls = [(f"step {n}", n % 3) for n in range(150)]
    calls += [("/home/dad/.coop/bin/todo note 1 Nearly", 0), ("sleep 600", None)]
    (path := tmp_path / FILES[vendor]).parent.mkdir(parents=True)
    rows = [row for n, call in enumerate(calls) for row in rows_of(f"call-{n}", *call)]
    path.write_text("".join(f"{json.dumps(row)}\nnot JSON\n" for row in rows))

    with local_link({"HOME": tmp_path, "PATH": SYSTEM_PATH}) as link:
        stretches = [vendor_named(vendor).conversation(link, CHAT, "")]
        while earlier := stretches[0].earlier:
            stretches.insert(0, vendor_named(vendor).conversation(link, CHAT, earlier))

    parts = [part for stretch in stretches for part in stretch.parts]
    outcomes = {0: "ok", 1: "failed", 2: "failed", None: "running"}
    assert len(stretches) > 3
    assert [(part.words, part.outcome) for part in parts] == [(c, outcomes[n]) for c, n in calls]
    assert [part.kind for part in parts[-3:]] == ["called", "coop", "called"]
    assert len({part.id for part in parts}) == len(parts)
