"""Coop as a wheel, away from the checkout. `make test-install` names a real installation."""

import os
import subprocess
import sys
import zipfile

import httpx
import psutil
import pytest

from tests.support.server import CHECKOUT
from tests.support.workers import Gate, commit, done
from tests.support.world import World

pytestmark = pytest.mark.live


@pytest.fixture
def coop(scratch):
    if installed := os.environ.get("TEST_INSTALLED_COOP"):
        return [installed]
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", scratch]
    subprocess.run(build, cwd=CHECKOUT, check=True, capture_output=True)
    with zipfile.ZipFile(next(scratch.glob("*.whl"))) as wheel:
        wheel.extractall(site := scratch / "site")
    run = f"import sys; sys.path[0] = {str(site)!r}; from coopsite import entry; exit(entry.main())"
    return [sys.executable, "-c", run]


def test_the_wheel_runs_the_main_job_across_a_restart_and_serves_its_pages(scratch, coop):
    with World(scratch, program=coop, settings={"owner_name": "Mum"}) as world:
        todo = world.add()
        world.crew.script(todo, gate := Gate(), commit, done())
        world.run(todo)
        gate.reached()
        [chat] = world.office.live_claude_chats()
        inherited = psutil.Process(int(chat.stem)).environ()
        assert not {"COOP_OWNER_NAME", "DJANGO_SETTINGS_MODULE"} & inherited.keys()
        world.server.restart()
        world.server.kill()
        world.server.start()
        gate.open()
        world.until_done(todo)
        assert len(world.office.claude_chats()) == 1
        mine = world.office.checkout / "README.md"
        assert (mine.parent / f"todo-{todo}.txt").stat().st_mode == mine.stat().st_mode

        with httpx.Client(base_url=world.server.url, trust_env=False) as browser:
            assert browser.get("/signin/").status_code == 200
            served = {
                file: browser.get(f"/static/{file.relative_to(folder)}").content
                for folder in CHECKOUT.glob("control/*/static")
                for file in folder.rglob("*.*")
            }
        assert served
        assert [file for file, content in served.items() if content != file.read_bytes()] == []
