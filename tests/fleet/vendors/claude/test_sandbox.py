"""A launched chat's MCP tools, its sandbox, and the settings that would undo a launch."""

import json
from itertools import pairwise

import pytest

from fleet.vendors.claude import VENDOR
from fleet.vendors.claude.settings import sandbox_problem
from fleet.vendors.interface import Allowed, NotStarted
from ledger.wire.run_options import RunOptions
from tests.support.claude.bench import bash, claude_bench
from tests.support.claude.model import Call
from tests.support.claude.terminal import attach
from tests.support.links import script
from tests.support.package_index import PackageIndex
from tests.support.processes import program, run_script, until

pytestmark = pytest.mark.live


def result_of(bench, chat, call):
    """What the model reads after making this call."""
    before = len(bench.model.requests)
    cue = bench.cue(call)
    bench.send(chat, cue)

    def following():
        heard = [each["last"] for each in bench.model.requests[before:] if not each["side"]]
        return [after for asked, after in pairwise(heard) if cue in asked]

    return until("the call's result", following)[0]


def test_the_tools_and_the_sandbox_last_through_a_clear_and_a_wake(scratch):
    def office(call):
        return {"text": f"Office heard {call['native_id']}.", "ok": True}

    note = Call("mcp__coop__note", {"text": "# A heading"})
    with claude_bench(scratch / "home", office) as bench, PackageIndex() as index:
        bench.configure(sandbox={"enabled": False, "filesystem": {"disabled": True}})
        first = bench.start(permission="sandbox", allowed=Allowed(["localhost"]))
        assert first in result_of(bench, first, note)
        bench.reads(first, "idle")
        with attach(bench.env, first) as terminal:
            terminal.say("/clear")
            chat = until("the new id", lambda: bench.snapshot(first).continued_as)

        for _ in ("cleared", "woken"):
            assert f"Office heard {chat}." in result_of(bench, chat, note)
            tried = result_of(bench, chat, bash(f"curl -s {index.url()}tinylib/; touch ../outside"))
            assert "tinylib" in tried
            assert "Read-only file system" in tried
            assert "No such tool" in result_of(bench, chat, Call("WebFetch", {"url": index.url()}))
            bench.reads(chat, "idle")
            VENDOR.stop(bench.link, chat)


def test_without_changes_commands_run_and_a_checkouts_settings_open_nothing(bench):
    loose = {"excludedCommands": ["touch *"], "network": {"allowedDomains": ["127.0.0.1"]}}
    settings = {"sandbox": loose, "permissions": {"allow": ["WebFetch(domain:127.0.0.1)"]}}
    run_script("git init -q; mkdir .claude; echo kept > a.txt", bench.folder, bench.env)
    (bench.folder / ".claude/settings.local.json").write_text(json.dumps(settings))
    (bench.folder / ".mcp.json").write_text(json.dumps({"mcpServers": {"new": {"command": "cat"}}}))
    chat = bench.start(permission="sandbox", options=RunOptions(changes=False))

    looked = result_of(bench, chat, bash("for f in *.txt; do tr a-z A-Z < $f; done; git add a.txt"))

    assert "KEPT" in looked
    assert "Read-only file system" in looked
    for call in (bash("touch b.txt"), bash("touch ../b.txt"), bash("sh -c 'rm a.txt'")):
        assert "`todo ask`" in result_of(bench, chat, call)
    with PackageIndex() as index:
        result_of(bench, chat, bash(f"curl --noproxy '' {index.url('127.0.0.1')}"))
        assert index.asked == []
    assert [path.name for path in bench.home.glob("**/?.txt")] == ["a.txt"]


OWNERS, CHECKOUTS = ".claude/settings.json", "shop/.claude/settings.local.json"


def test_settings_that_would_let_a_worker_out_are_named(bench):
    def allowing(*rules):
        return {"permissions": {"allow": list(rules)}}

    hooks = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "make lint"}]}]}}
    cases = [
        (OWNERS, {"sandbox": {"excludedCommands": ["docker *"]}}, "`sandbox.excludedCommands`"),
        (OWNERS, {"sandbox": {"filesystem": {"allowWrite": ["~/.kube"]}}}, "writing in ~/.kube"),
        (OWNERS, allowing("WebFetch(domain:example.com)"), "the domain example.com"),
        (OWNERS, {"sandbox": {"filesystem": {"allowRead": ["~/.coop"]}}}, "reading ~/.coop"),
        (OWNERS, allowing("Edit(//etc/**)"), "writing in /etc/**"),
        (CHECKOUTS, allowing("Write"), "with no path"),
        (CHECKOUTS, {"permissions": {"additionalDirectories": ["../api"]}}, "writing in ../api"),
        (CHECKOUTS, hooks, "`hooks`"),
        (OWNERS, hooks | allowing("Bash(make *)", "Edit(./**)", "Edit(~/.npm/**)"), ""),
        (OWNERS, allowing("WebFetch", "WebFetch(domain:pypi.org)"), ""),
        (CHECKOUTS, allowing("Edit(/src/**)", "WebFetch(domain:example.com)"), ""),
    ]
    launch = bench.launch_of(permission="sandbox", allowed=Allowed(["pypi.org"], ["~/.npm"]))
    (bench.folder / ".claude").mkdir()
    for name, settings, named in cases:
        (file := bench.home / name).write_text(json.dumps(settings))
        problem = sandbox_problem(bench.link, launch)
        assert (named in problem and str(file) in problem) if named else problem == ""
        file.unlink()

    bench.configure(sandbox={"excludedCommands": ["docker *"]})
    with pytest.raises(NotStarted, match="past its sandbox"):
        VENDOR.prepare(bench.link, launch)
    assert VENDOR.prepare(bench.link, bench.launch_of(permission="commit"))


def test_with_hooks_turned_off_no_chat_starts_and_an_inspection_says_why(bench):
    bench.configure(disableAllHooks=True)

    with pytest.raises(NotStarted, match=r"`disableAllHooks` in .*/\.claude/settings\.json"):
        bench.start()
    assert "disableAllHooks" in VENDOR.inspect(bench.link).problem


def test_a_wrapper_that_moves_the_records_is_named_before_any_chat_starts(scratch):
    home = scratch / "home"
    wrapper = script(scratch / "bin/claude", f'exec {program("claude")} "$@"')
    with claude_bench(home, PATH=f"{wrapper.parent}:/usr/bin:/bin") as bench:
        assert VENDOR.prepare(bench.link, bench.launch_of())
        script(wrapper, f'CLAUDE_CONFIG_DIR=~/work exec {program("claude")} "$@"')

        with pytest.raises(NotStarted, match=f"export CLAUDE_CONFIG_DIR={home}/work"):
            bench.start()
        assert "export CLAUDE_CONFIG_DIR" in VENDOR.inspect(bench.link).problem
        assert not list(home.glob("*/jobs/*"))


def test_a_dialog_before_the_first_request_is_quoted_and_its_chat_can_be_stopped(bench):
    (bench.folder / ".mcp.json").write_text(json.dumps({"mcpServers": {"new": {"command": "cat"}}}))

    chat = bench.start()

    bench.reads(chat, "needs_input", "approve 1 new project MCP server")
    assert VENDOR.stop(bench.link, chat) == ""
    bench.reads(chat, "stopped")


def test_a_remote_of_another_name_is_pushed_to_unasked(bench):
    set_up = """git init -q -b main; git -c user.name=O -c user.email=o@example.com commit -q \\
        --allow-empty -m First; git init -q --bare ../far.git; git remote add upstream ../far.git"""
    run_script(set_up, bench.folder, bench.env)
    chat = bench.start(permission="commit")

    assert "[new branch]" in result_of(bench, chat, bash("git push upstream HEAD"))
