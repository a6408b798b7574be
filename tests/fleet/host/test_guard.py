import json
import shlex

import pytest

from fleet.host.guard import is_allowed
from tests.support.links import todo

PATH = "/Users/아빠's Mac/.coop/bin/todo"
TODO = shlex.quote(PATH)


def bash(command):
    return json.dumps({"tool_name": "Bash", "tool_input": {"command": command}})


@pytest.mark.parametrize(
    "command",
    [
        f"{TODO} enroll 3f9c",
        f"  {TODO} accept 3f9c --page 2\n",
        f'"{PATH}" accept 3f9c',
        "/Users/아빠\\'s\\ Mac/.coop/bin/todo accept 3f9c",
        f"{TODO} decline 3f9c 'a; b && c | $(d) `e` > f\nnext line'",
        f'{TODO} decline 3f9c "It isn\'t mine; it costs \\$5 (or \\"more\\")!"',
        f"{TODO} decline 3f9c 안돼요",
    ],
)
def test_one_plain_handshake_command_is_allowed(command):
    assert is_allowed(bash(command), PATH)


@pytest.mark.parametrize(
    "rest",
    [
        "; ls",
        " && ls",
        " & ls",
        " | cat",
        "\nls",
        "\rls",
        " $(ls)",
        " `ls`",
        ' "$(ls)"',
        ' "`ls`"',
        ' "\\\\$(ls)"',
        " \\\\; ls",
        " \\'; ls \\'",
        ' "\'"; ls "\'"',
        " $'\\''; ls ''",
        " # '\nls # '",
        " > file",
        " <(ls)",
        " <<END\nx\nEND",
        " *",
        " 'unfinished",
    ],
)
def test_anything_more_on_the_line_is_refused(rest):
    assert not is_allowed(bash(f"{TODO} accept 3f9c{rest}"), PATH)


@pytest.mark.parametrize(
    "hook",
    [
        bash(f"{TODO} done ok"),
        bash(TODO),
        bash(f"X=1 {TODO} accept 3f9c"),
        bash("todo accept 3f9c"),
        bash(None),
        json.dumps({"tool_name": "Monitor", "tool_input": {"command": f"{TODO} accept 3f9c"}}),
        json.dumps({"tool_name": "Read", "tool_input": {"file_path": "/a"}}),
        json.dumps({"tool_name": "mcp__coop__done", "tool_input": {}}),
        "[]",
        "",
    ],
)
def test_other_calls_are_refused(hook):
    assert not is_allowed(hook, PATH)


def test_the_handshake_is_allowed_as_mcp_tools():
    assert is_allowed(json.dumps({"tool_name": "mcp__coop__accept", "tool_input": {}}), PATH)


def test_the_placed_guard_knows_its_own_path_and_needs_no_link(away):
    placed = shlex.quote(f"{away.home}/bin/todo")

    allowed = todo(away.home, "guard", stdin=bash(f"{placed} enroll 3f9c"), env={})
    refused = todo(away.home, "guard", stdin=bash("ls"), env={})

    assert (allowed.returncode, refused.returncode) == (0, 2)
    assert f"{placed} enroll|accept|decline" in refused.stderr
