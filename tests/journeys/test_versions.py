"""The oldest and the newest Python that Coop runs on, and an upgrade under a running worker."""

import subprocess
import sys

import pytest

from tests.support.processes import TOOLS, missing, run_script, until
from tests.support.server import CHECKOUT, RUN_COOP
from tests.support.workers import Gate, commit, done, verb
from tests.support.world import World

pytestmark = pytest.mark.live

RELEASES = {"0.2.0": "d4349a0"}
PAGES = ("/", "/todos?status=done", "/todos/1", "/review", "/admin/ledger/todo/")


@pytest.mark.parametrize("version", ["3.11", "3.15"])
def test_the_main_job_runs_on_python(scratch, version):
    """Office's `todo` runs on the server's Python. Every fleet host in the tests has 3.9."""
    if not (python := TOOLS.resolve().parent / f"venv{version}/bin/python").exists():
        missing(f"Python {version}")
    with World(scratch, codex=True, program=[python, "-c", RUN_COOP]) as world:
        server = world.server
        for todo, vendor in enumerate(("claude", "codex"), 1):
            assert server.coop("add", "탭 고치기", "--project", "shop").returncode == 0
            ran = server.coop("run", todo, "--vendor", vendor, "--wait")
            assert (ran.returncode, "Warning" in ran.stderr) == (0, False), ran.stdout + ran.stderr
            assert world.show(todo)["todo"]["outcome"] == "completed"
        assert world.office.sh("git ls-files 'todo-*'").split() == ["todo-1.txt", "todo-2.txt"]
        assert str(python) in (server.coop_home / "bin/todo").read_text()
        cookie = {"Cookie": server.sign_in()}
        for path in PAGES:
            assert "탭 고치기" in server.get(path, role=None, headers=cookie).text, path


@pytest.fixture(params=RELEASES)
def released_coop(request, scratch):
    archive = ["git", "archive", "-o", scratch / "release.tar", RELEASES[request.param]]
    if subprocess.run(archive, cwd=CHECKOUT, capture_output=True).returncode:
        missing(f"Release {request.param}", "`git fetch --unshallow` gets it")
    run_script("mkdir release; tar -xf release.tar -C release", scratch, None)
    return [sys.executable, "-c", RUN_COOP.replace(str(CHECKOUT), str(scratch / "release"))]


def test_a_worker_and_its_queued_follower_carry_on_after_an_upgrade(scratch, released_coop):
    with World(scratch, program=released_coop, database_url=None) as world:
        server = world.server
        first = world.add("Lay the table", project="shop")
        follower = world.add("Serve", project="shop", after=[first])
        note, report = verb("note", text="Said while Coop was down."), done("The table is laid.")
        world.crew.script(first, at_work := Gate(), note, noted := Gate(), commit, "Anything else?")
        world.run(first)
        world.do("queue.add", ids=[follower], effort="low")
        at_work.reached()
        cookie = {"Cookie": server.sign_in()}

        server.stop()
        at_work.open()
        noted.reached()
        server.program = [sys.executable, "-c", RUN_COOP]
        server.start()
        noted.open()
        (worker := world.crew.worker_of(first)).rests()
        worker.then(report)
        world.do("reply", id=first, body="Use the blue plates.")

        said = {entry["body"] for entry in world.until_done(first)["thread"]}
        assert said == {"Said while Coop was down.", "Use the blue plates.", "The table is laid."}
        assert "Use the blue plates." in worker.text
        assert "Run the command only if you have no such tool" in worker.text
        assert world.until_done(follower)["assignment"]["effort"] == "low"
        assert "The table is laid." in world.crew.worker_of(follower).text
        assert len(world.office.claude_chats()) == 2
        until("the queue to drain", lambda: not world.read("queue")["items"])
        assert server.get("/todos", role=None, headers=cookie).status_code == 200
