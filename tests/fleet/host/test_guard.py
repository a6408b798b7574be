import json
import shlex
import subprocess

import pytest

from fleet.host.guard import is_allowed
from fleet.host.layout import Layout
from fleet.host.placing import place_todo
from tests.support.links import todo

PATH = "/Users/아빠's Mac/.coop/bin/todo"
TODO = shlex.quote(PATH)


def hook(tool, given):
    """As both vendors write it."""
    call = {"effort": {"level": "high"}, "tool_name": tool, "tool_input": given, "tool_use_id": "t"}
    return json.dumps(call, separators=(",", ":"), ensure_ascii=False)


def bash(command):
    return hook("Bash", {"command": command})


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


MORE = [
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
]


@pytest.mark.parametrize("rest", MORE)
def test_anything_more_on_the_line_is_refused(rest):
    assert not is_allowed(bash(f"{TODO} accept 3f9c{rest}"), PATH)


@pytest.mark.parametrize(
    "call",
    [
        bash(f"{TODO} done ok"),
        bash(TODO),
        bash(f"X=1 {TODO} accept 3f9c"),
        bash("todo accept 3f9c"),
        bash(None),
        hook("Monitor", {"command": f"{TODO} accept 3f9c"}),
        hook("Read", {"file_path": "/a"}),
        hook("mcp__coop__done", {}),
        "[]",
        "",
    ],
)
def test_other_calls_are_refused(call):
    assert not is_allowed(call, PATH)


def test_the_handshake_is_allowed_as_mcp_tools():
    assert is_allowed(hook("mcp__coop__accept", {}), PATH)


def test_the_placed_guard_knows_its_own_path_and_needs_no_link(away):
    placed = shlex.quote(f"{away.home}/bin/todo")

    allowed = todo(away.home, "guard", stdin=bash(f"{placed} enroll 3f9c"), env={})
    refused = todo(away.home, "guard", stdin=bash("ls"), env={})

    assert (allowed.returncode, refused.returncode) == (0, 2)
    assert f"{placed} enroll|accept|decline" in refused.stderr


def test_the_guard_reads_a_call_of_many_lines_whole(away):
    call = json.loads(bash(f"{shlex.quote(f'{away.home}/bin/todo')} decline 3f9c '{'x' * 5000}'"))
    assert todo(away.home, "guard", stdin=json.dumps(call, indent=2), env={}).returncode == 0


@pytest.mark.parametrize("shell", [["sh"], ["bash", "--posix"]])
@pytest.mark.parametrize("home", ["plain", '아빠\'s [a-z]* "$Mac" \\'])
def test_without_python_only_the_dictated_calls_pass(scratch, monkeypatch, shell, home):
    monkeypatch.setattr("sys.executable", "false")
    layout = Layout(str(scratch / home))
    place_todo(layout, "library")
    program = shlex.quote(layout.todo)
    accept = f"{program} accept 3f9c"
    handshake = [
        bash(accept),
        hook("Bash", {"command": f"{program} enroll 3f9c", "description": "Enroll {now}"}),
        hook("mcp__coop__enroll", {"marker": "3f9c"}),
    ]
    others = [
        *(bash(accept + rest) for rest in [*MORE, '"; ls "', "\\"]),
        bash(f"ls; {accept}"),
        bash(accept).partition("3f9c")[0],
        bash(f"{program} done 3f9c"),
        hook("Bash", {"description": bash(accept), "command": "ls"}),
        hook("Monitor", {"command": accept}),
        hook("mcp__coop__accept_all", {}),
        *(hook("mcp__other__run", json.loads(call)) for call in handshake),
        *(f'{{"tool_input":{call},"tool_name":"mcp__other__run"}}' for call in handshake),
        "",
    ]

    def passes(call):
        return subprocess.run([*shell, layout.todo, "guard"], input=call.encode()).returncode == 0

    assert list(filter(passes, handshake + others)) == handshake
    assert all(is_allowed(call, layout.todo) for call in handshake)
