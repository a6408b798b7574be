"""A rollout as a person would follow it.

The model calls a script, and each command, patch or tool that the script runs leaves an item when
it ends. The script itself is shown only while it runs, or if it left no item.
"""

import json
import re
from dataclasses import replace

from fleet.links.link import Link
from fleet.vendors.codex import files
from fleet.vendors.codex.history import command_of
from fleet.vendors.codex.rollout import (
    FROM_COOP,
    SHELL_CALL,
    Row,
    questions,
    row_of,
    step_of,
    user_message,
)
from fleet.vendors.conversation import (
    Outcome,
    Part,
    Rows,
    Stretch,
    call,
    cut_off,
    heard,
    read_stretch,
)
from fleet.vendors.values import joined, listed, parsed, part, pick, text

NEEDLES = (
    *('"item_completed"', '_call"', '_call_output"', '"task_complete"', '"turn_aborted"'),
    *('"user_message"', '"agent_message"'),
)
PATCHED = re.compile(r"\*\*\* (?:Add|Update|Delete) File: (.+?)(?:\\n|\n)")
TOOL_CALL = re.compile(r"\btools\.(\w+)\((.*?)\)(?:;|$)", re.DOTALL)
GOES_ON = re.compile(r'^Script running|"session_id": ?\d+(?![\s\S]*"exit_code")')
# The first two only wait for a command, and the last leaves its question as words.
UNSHOWN = ("wait", "write_stdin", "request_user_input_async")


def conversation(link: Link, native_id: str, before: str) -> Stretch:
    paths = [file.path for file in files.rollouts(link, [native_id])[native_id]]
    return read_stretch(link, paths, before, NEEDLES, _parts)


def _parts(rows: Rows) -> list[tuple[int, Part]]:
    parts: dict[int, Part] = {}
    unanswered: dict[str, int] = {}  # where each script is, by its call's id
    newest_item = -1
    for offset, row in ((offset, row_of(record)) for offset, record in rows):
        if row.kind in ("custom_tool_call", "function_call"):
            parts[offset], unanswered[text(row.body, "call_id")] = _script(row), offset
        elif (at := unanswered.pop(text(row.body, "call_id"), None)) is not None:
            if newest_item > at:
                parts.pop(at, None)
            else:
                parts[at] = _answered(parts[at], row)
        elif item := _item(row):
            parts = {at: each for at, each in parts.items() if not _became(each, item)}
            parts[offset], newest_item = item, offset
        elif row.kind in ("task_complete", "turn_aborted"):
            parts = dict(cut_off(parts.items()))
            if error := text(row.body, "error", "message"):
                parts[offset] = Part("error", error)
        elif message := user_message(row):
            parts[offset] = heard(message.words, message.client_id.startswith(FROM_COOP))
        elif step := step_of(row):
            parts[offset] = Part("said", step.words)
    return [(offset, each) for offset, each in parts.items() if each.tool not in UNSHOWN]


def _became(script: Part, item: Part) -> bool:
    is_the_same = script.kind == item.kind and (script.kind == "coop" or script.words == item.words)
    return script.outcome in ("running", "unknown") and is_the_same


def _script(row: Row) -> Part:
    given, step = text(row.body, "input") or text(row.body, "arguments"), step_of(row)
    if step and SHELL_CALL.search(given):
        return call("Shell", step.words)
    if asked := questions(parsed(given)):
        return call(text(row.body, "name"), asked)
    if paths := PATCHED.findall(given):
        return call("Edit", joined(paths))
    if inner := TOOL_CALL.search(given):
        return call(inner[1], inner[2])
    return call(joined([text(row.body, "namespace"), text(row.body, "name")], "__"), given)


def _answered(script: Part, row: Row) -> Part:
    """A command or a patch that left no item runs on, or was refused."""
    output = text(row.body, "output") or _texts(row.body, "output")
    if GOES_ON.search(output):
        return script
    outcome: Outcome = "unknown" if script.tool in ("Shell", "Edit") else "ok"
    if output.startswith("Script failed") or re.search(r'"exit_code": ?[1-9]', output):
        outcome = "failed"
    return replace(script, outcome=outcome, output=output)


def _item(row: Row) -> Part | None:
    item = row.body
    if row.kind == "CommandExecution":
        made, output = call("Shell", command_of(item)), text(item, "aggregated_output")
    elif row.kind == "FileChange":
        made, output = call("Edit", joined(part(item, "changes"))), text(item, "stderr")
    elif row.kind == "McpToolCall":
        tool = f"mcp__{text(item, 'server')}__{text(item, 'tool')}"
        made = call(tool, json.dumps(pick(item, "arguments"), ensure_ascii=False))
        output = _texts(item, "result", "content") or text(item, "error", "message")
    else:
        return None
    went_well = text(item, "status") == "completed" and not pick(item, "exit_code")
    return replace(made, outcome="ok" if went_well else "failed", output=output)


def _texts(record: object, *keys: str) -> str:
    return joined(text(each, "text") for each in listed(record, *keys))
