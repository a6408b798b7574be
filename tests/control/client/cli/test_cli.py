"""`coop` against a real server."""

import json
import os
import pty
import subprocess

import pytest

from control.client.cli.terminal import printable, table
from tests.support.server import Server

live = pytest.mark.live


@pytest.fixture
def server(scratch):
    with Server(scratch) as server:
        yield server


def test_a_table_lines_up_korean_and_carries_no_control_characters():
    drawn = table(("SCOPE", "TITLE"), [("가게", "a\x1b[2J\nb"), ("shop", "\u202ec\x9b")])
    assert drawn.splitlines() == ["SCOPE  TITLE", "가게   a[2J b", "shop   c"]
    assert printable("a\r\n\tb\x07") == "a\n\tb"


@live
def test_a_todos_life(server):
    coop = server.coop
    assert (
        coop("add", "Fix", "the", "door", "--priority", "HIGH", "--scope", "가게").returncode == 0
    )
    coop("add", "Paint it", "--body", "-", stdin="\ufeffGreen\x1b]0;x\x07, or 초록")
    assert [line.split() for line in coop("list").stdout.splitlines()] == [
        ["ID", "STATUS", "PRIORITY", "SCOPE", "TITLE"],
        ["#1", "open", "high", "가게", "Fix", "the", "door"],
        ["#2", "open", "normal", "general", "Paint", "it"],
    ]
    assert [
        t["id"] for t in json.loads(coop("--json", "list", "-q", "초록", "GREEN").stdout)["items"]
    ] == [2]
    server.env["PYTHONIOENCODING"] = "ascii"
    assert "\\uac00\\uac8c" in coop("list").stdout
    del server.env["PYTHONIOENCODING"]
    assert coop("list", "초록").stdout == coop("list", "-q", "초록").stdout
    assert coop("list", "-s", "genral").stdout.startswith("There is no scope genral.")
    assert coop("list", "-s", "General", "door").stdout.startswith("No unfinished todo matches.")
    assert "\nGreen]0;x, or 초록" in coop("show", "#2").stdout
    assert coop("edit", 2, "--title", "Paint it twice").stdout == "Saved #2 Paint it twice\n"
    assert "No other session was selected." in coop("reply", 2, "In", "June").stdout
    assert coop("close", 2, "--reason", "Sold", "--dropped").stdout.startswith("Closed as dropped")
    assert "dropped" in coop("list", "--status", "Done").stdout
    assert json.loads(coop("reopen", 2, "--json").stdout)["todo"]["status"] == "open"


@live
def test_exit_statuses_and_a_server_that_is_down(server):
    coop = server.coop
    refused = coop("show", 99, "--json")
    assert (refused.returncode, refused.stderr) == (1, "")
    assert json.loads(refused.stdout)["error"]["code"] == "not_found"
    for misuse in (["show", "x"], ["frobnicate"], ["close", 1], ["project", "burn"], ["edit", 1]):
        assert coop(*misuse).returncode == 2

    server.stop()
    down = coop("add", "Lost?")
    server.start()

    assert (down.returncode, "coop serve" in down.stderr) == (1, True)
    assert json.loads(coop("list", "--json").stdout)["items"] == []


@live
def test_adding_a_project_on_a_terminal_asks_once_for_each_vendor(server):
    (server.home / "shop").mkdir()

    def on_a_terminal(typed):
        keyboard, terminal = pty.openpty()
        os.write(keyboard, typed)
        argv = [*server.program, "project", "add", "shop", "shop"]
        subprocess.run(
            argv, env=server.env, cwd=server.home, stdin=terminal, stdout=terminal, check=True
        )
        os.close(terminal)
        with open(keyboard, "rb", buffering=0) as screen:
            shown = b""
            while b"The project shop" not in shown:
                shown += screen.read(65536)
        return shown.decode()

    assert on_a_terminal(b"2\nwhat\nCOMMIT\nsettings\n").count("without asking you?") == 2
    assert "without asking you?" not in on_a_terminal(b"")
    assert server.get("/api/projects").json()["items"][1]["permissions"] == {"claude": "commit"}
    for switch, syncs in (("--sync", True), ("--no-sync", False)):
        assert ("pull first" in server.coop("project", "set", "shop", switch).stdout) is syncs
    assert "Clone the repository" in server.coop("project", "add", "other", "nowhere").stderr


@live
def test_a_project_is_made_unattended_and_opens_what_its_lock_files_suggest(server):
    def project(*words):
        return server.coop("project", words[0], "shop", *words[1:])

    def stored(*names):
        return [server.get("/api/projects").json()["items"][1][name] for name in names]

    (server.home / "shop/web").mkdir(parents=True)
    (server.home / "shop/web/package-lock.json").touch()

    added = project("add", server.home / "shop", "--unattended").stdout

    assert stored("permissions") == [{"claude": "sandbox", "codex": "sandbox"}]
    assert "coop project allow shop --domain registry.npmjs.org --write '~/.npm'" in added
    opened = ["--domain", "HTTPS://Registry.npmjs.org/x", "--write", f"{server.home}/.npm/"]
    assert "suggest" not in project("allow", *opened, "--domain", "*.한국.kr").stdout
    assert stored("allowed_domains", "writable_folders") == [
        ["*.xn--3e0b707e.kr", "registry.npmjs.org"],
        ["~/.npm"],
    ]
    for wide in (["--domain", "*"], ["--domain", "*.com"], ["--write", "~/"], ["--write", "cache"]):
        assert " is not " in project("allow", *wide).stderr
    assert "does not allow pypi.org" in project("allow", "--remove", "--domain", "pypi.org").stderr
    project("allow", "--remove", *opened)
    assert stored("allowed_domains", "writable_folders") == [["*.xn--3e0b707e.kr"], []]
    assert project("set", "--unattended", "--permission-mode", "auto").returncode == 1
    project("set", "--no-unattended", "--codex-permission", "commit")
    assert stored("unattended", "permissions") == [False, {"codex": "commit"}]


@live
def test_the_inbox_names_each_todo_and_can_be_emptied(server):
    coop = server.coop
    coop("add", "문 고치기")
    coop("run", 1, "--project", ":none", "--wait")  # fails: no vendor is on this PATH
    heading, *_, hint = coop("inbox").stdout.splitlines()
    assert heading.startswith("#1 문 고치기 (failure, office, ")
    assert "coop inbox seen ID" in hint
    assert coop("inbox", "seen").returncode == 2
    assert coop("inbox", "seen", 1).stdout == "Marked 1 as seen.\n"
    assert coop("inbox").stdout == "Nothing needs you.\n"


@live
def test_adding_a_project_again_names_the_checkout_that_it_replaces(server):
    for folder in ("old", "new"):
        (server.home / folder).mkdir()
    server.coop("project", "add", "shop", "old")
    assert "replaces" not in server.coop("project", "add", "shop", "old").stdout
    moved = server.coop("project", "add", "Shop", "new").stdout
    assert f"This replaces its checkout at {server.home / 'old'}." in moved
