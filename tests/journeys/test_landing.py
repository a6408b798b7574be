"""Coop publishes for sandboxed workers, and keeps their unfinished work out of the way."""

import pytest

from tests.support.workers import Gate, done, sh, verb
from tests.support.world import World

pytestmark = [pytest.mark.live, pytest.mark.timeout(300)]

RESOLVE = """git rebase origin/main; printf 'office\\nlaptop\\n' > README.md && git add -A &&
GIT_EDITOR=true git rebase --continue"""


def test_two_checkouts_check_side_by_side_and_the_later_one_resolves_its_conflict(scratch):
    with World(scratch, codex=True, unattended=True) as world:
        machines = {"claude": world.office, "codex": world.add_host()}
        world.do("project.set", name="shop", sync=True)
        waits = "touch began; until [ -e go ]; do sleep 0.05; done"
        world.do("project.check", name="shop", command=waits)
        todos = {}
        for vendor, machine in machines.items():
            machine.sh("printf 'began\\ngo\\n' >> .git/info/exclude")
            todos[vendor] = todo = world.add()
            edit = sh(f"echo {machine.name} > README.md && git commit -qam 'From {machine.name}'")
            world.crew.script(todo, edit, done(), "Reported.", sh(RESOLVE), done("Resolved."))
            world.run(todo, vendor=vendor, host=machine.name)
        for vendor, machine in machines.items():
            began = machine.checkout / "began"
            world.until(todos[vendor], "its check", lambda _, began=began: began.exists(), 120)

        for vendor, machine in machines.items():
            machine.sh("touch go")
            world.until_done(todos[vendor])

        assert world.origin_log() == ["From laptop", "From office", "Open the shop"]
        assert "`git rebase origin/main`" in world.crew.worker_of(todos["codex"]).text
        assert world.events(todos["codex"]).count("check.passed") == 2


def test_a_queue_goes_on_past_unfinished_work_which_comes_back_when_its_todo_does(scratch):
    with World(scratch, codex=True, unattended=True) as world:
        world.do("project.set", name="shop", sync=True)
        stopped, released, plain = (world.add() for _ in range(3))
        half = "echo a > {0}-a && git add -A && git commit -qm 'Half {0}' && echo b > {0}-b"
        world.crew.script(stopped, sh(half.format("stopped")), thinking := Gate())
        world.crew.script(released, sh(half.format("released")), verb("release", reason="No."))
        for todo in (stopped, released, plain):
            world.do("queue.add", ids=[todo], project="shop")
        thinking.reached()

        world.do("stop", id=stopped)
        world.until_event(stopped, "session.stopped")
        thinking.open()
        world.until_done(plain)
        assert world.origin_log() == [f"Add todo-{plain}.txt", "Open the shop"]

        for todo, verb_name in ((stopped, "handover"), (released, "run")):
            world.crew.script(todo, sh(f"git add -A && git commit -m 'Rest {todo}'"), done())
            world.do(verb_name, id=todo, project="shop", vendor="codex")
            world.until_done(todo)
        assert world.origin_log()[:4] == ["Rest 2", "Half released", "Rest 1", "Half stopped"]
        assert world.office.sh("git status -s; git branch --list 'coop/*'") == ""
