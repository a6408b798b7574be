"""`coop import` and `coop export` between real servers."""

import json
import os
import pty
import subprocess

import pytest

from tests.support.server import Server
from tests.support.transfer import SAMPLES, as_lines, many_beads

pytestmark = pytest.mark.live


def on_a_terminal(server, *arguments):
    """What the command writes to standard error, when that is a terminal."""
    ours, theirs = pty.openpty()
    argv = [*server.program, *map(str, arguments)]
    subprocess.run(argv, env=server.env, stdout=subprocess.DEVNULL, stderr=theirs, check=True)
    shown = os.read(ours, 2**16).decode()
    os.close(ours)
    os.close(theirs)
    return shown


def test_moving_in_and_on_to_another_home(scratch):
    (large := scratch / "large.jsonl").write_text(as_lines(many_beads(2000)), encoding="utf-8")
    with Server(scratch / "old") as old:
        preview = old.coop("import", SAMPLES / "backlog", "--dry-run")
        assert "Would add 7 todos from Backlog.md (#1 to #7)" in preview.stdout
        assert "1 × a file in milestones/" in preview.stdout
        assert preview.stderr == ""
        piped = old.coop("import", "-", "--dates", "dmy", stdin="title;created\n닭장;01.02.2024")
        assert "Added 1 todo from CSV (#1)" in piped.stdout
        progress = on_a_terminal(old, "import", large)
        assert "Reading: 2,000 todos" in progress
        assert "Writing 2,000 todos" in progress
        assert old.coop("export", file := scratch / "all.jsonl").returncode == 0
        assert file.stat().st_mode & 0o777 == 0o600
        assert "--force" in old.coop("export", file).stderr
        for words in (["export"], ["import", large]):
            assert "is a worker" in old.coop(*words, env={"COOP_WORKER": "1"}).stderr
        table, shown = old.coop("export", "--csv").stdout, old.get("/api/todos/2001").json()
    with Server(scratch / "new") as new:
        assert json.loads(new.coop("import", file, "--json").stdout)["added"] == 2001
        assert new.coop("export", "--csv").stdout == table
        assert new.get("/api/todos/2001").json() == shown


def test_without_a_server_nothing_is_written(scratch):
    server = Server(scratch)
    (kept := server.home / "kept.csv").write_text("title\nA\n")
    for words in (["import", kept], ["export", "new.jsonl"], ["export", kept, "--force"]):
        ran = server.coop(*words)
        assert (ran.returncode, "coop serve" in ran.stderr) == (1, True)
    assert list(server.home.iterdir()) == [kept]
    assert kept.read_text() == "title\nA\n"
