"""The vendors' PreToolUse hook: until a chat accepts, it may only enroll, accept or decline."""

from __future__ import annotations

import json
import re
import shlex
import sys

from fleet.host.layout import Layout

ALLOWED_VERBS = ("enroll", "accept", "decline")
# Claude Code may show an MCP tool only once the model has searched for it.
ALLOWED_TOOLS = ["ToolSearch", *(f"mcp__coop__{verb}" for verb in ALLOWED_VERBS)]
# One piece of a command line in which the shell finds nothing to run, expand or redirect.
PLAIN_PIECE = r"""
    [ \t\w@%+=:,./-] | [^\x00-\x7f]
  | '[^']*'
  | "(?: [^"\\$`] | \\[\s\S] )*"
  | \\[^\n]
"""


def hook_line(layout: Layout, marker: str) -> str:
    """Only exit status 2 blocks a tool, so a guard that cannot run must end in it too."""
    key = shlex.quote(layout.key(marker))
    return f"test -e {key} || {shlex.quote(layout.todo)} guard || exit 2"


def guard(todo: str) -> int:
    if is_allowed(sys.stdin.read(), todo):
        return 0
    print(
        "Until you accept or decline the todo, the only tool call allowed is one plain Bash "
        f"command, with nothing before or after it: {shlex.quote(todo)} enroll|accept|decline ... "
        "(put a reason in single quotes), or the coop MCP tools of those names.",
        file=sys.stderr,
        flush=True,
    )
    return 2


def is_allowed(hook_input: str, todo: str) -> bool:
    try:
        hook = json.loads(hook_input)
        if hook["tool_name"] in ALLOWED_TOOLS:
            return True
        command = hook["tool_input"]["command"].strip(" \t\n")
        if hook["tool_name"] != "Bash" or re.sub(PLAIN_PIECE, "", command, flags=re.VERBOSE):
            return False
        program, verb, *_ = shlex.split(command)
    except (ValueError, LookupError, TypeError, AttributeError):
        return False
    return program == todo and verb in ALLOWED_VERBS
