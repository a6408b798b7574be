"""A thread's sandbox, and the settings that would undo a launch."""

import json
import re
from pathlib import Path

import pytest

from fleet.vendors.codex import VENDOR
from fleet.vendors.interface import Allowed, NotStarted
from ledger.wire.run_options import RunOptions
from tests.support.codex.home import kill_daemon
from tests.support.links import script

pytestmark = pytest.mark.live


def configure(host, toml):
    with (host.home / ".codex/config.toml").open("a") as file:
        file.write(f"\n{toml}\n")


def test_the_owners_rules_and_servers_open_nothing_and_a_wake_keeps_the_limits(host):
    rule = 'prefix_rule(pattern=["touch"], decision="allow")'
    host.sh(f"mkdir ~/.codex/rules; echo '{rule}' > ~/.codex/rules/default.rules")
    configure(host, f'[mcp_servers.other]\ncommand = "{host.link.facts.todo}"\nargs = ["mcp"]')
    config = host.home / ".codex/config.toml"
    config.write_text(f'sandbox_mode = "danger-full-access"\n{config.read_text()}')
    thread = host.worker(permission="sandbox")

    for _ in ("launched", "woken"):
        assert "Read-only file system" in host.chat(thread, "run: touch ../outside")
        assert "cannot ask" in host.chat(thread, "escalate: touch ../outside")
        tools = host.chat(thread, "script: text(ALL_TOOLS.map(tool => tool.name).join())")
        assert ("mcp__coop__" in tools, "mcp__other__" in tools) == (True, False)
        kill_daemon(host.home)


def test_without_changes_commands_run_and_change_nothing(host):
    thread = host.worker(permission="sandbox", options=RunOptions(changes=False))

    said = host.chat(
        thread, "run: echo kept > $TMPDIR/a; tr a-z A-Z < $TMPDIR/a; touch b; git tag c"
    )

    assert "KEPT" in said
    assert said.count("Read-only file system") == 2
    assert host.sh("git status --short; git tag") == ""


def test_a_stop_takes_the_temporary_folder_away_and_a_wake_brings_it_back(host):
    thread = host.worker(permission="sandbox", allowed=Allowed(domains=["localhost"]))
    for _ in ("launched", "woken"):
        said = host.chat(thread, 'run: touch $TMPDIR/a && echo "<$TMPDIR $NO_PROXY>"')
        folder, unproxied = re.findall(r"<(/\S+) (\S+)>", said)[-1]
        assert (Path(folder, "a").exists(), unproxied) == (True, "127.0.0.1,::1")
        VENDOR.stop(host.link, thread)
        assert not Path(folder).exists()


def test_a_hook_that_writes_in_a_cache_is_named_and_works_once_that_is_allowed(host):
    script(host.folder / ".git/hooks/pre-commit", 'date > "$HOME/.cache/lint/ran"')

    with pytest.raises(NotStarted, match=r"coop project allow PROJECT --write '~/\.cache/lint'"):
        host.launch(permission="commit")

    host.sh("git remote rename origin upstream")
    thread = host.worker(permission="push", allowed=Allowed(folders=["~/.cache/lint"]))
    host.chat(thread, "run: git commit --allow-empty -m Linted && git push")
    assert host.sh("git -C ../origin.git log -1 --format=%s; ls ~/.cache/lint") == "Linted\nran"


def test_with_hooks_turned_off_no_thread_starts_and_an_inspection_says_why(host):
    config = host.home / ".codex/config.toml"
    config.write_text(config.read_text().replace("[features]\n", "[features]\nhooks = false\n"))

    with pytest.raises(NotStarted, match=r"`features\.hooks = false`"):
        host.launch()
    assert "features.hooks" in VENDOR.inspect(host.link).problem


def test_a_checkouts_own_hook_is_named_once_codex_would_run_it(host):
    hooks = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "make lint"}]}]}}
    (host.folder / ".codex").mkdir()
    (host.folder / ".codex/hooks.json").write_text(json.dumps(hooks))
    VENDOR.prepare(host.link, host.request(permission="sandbox"))
    [hook] = host.call("hooks/list", cwds=[str(host.folder)])["data"][0]["hooks"]
    configure(host, f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"')

    with pytest.raises(NotStarted, match=r"hooks\.json on office would let a worker past"):
        host.launch(permission="sandbox")
