"""Evidence, checks and review, with both vendors' own programs, on office and over ssh."""

import json

import pytest

from tests.support.processes import until
from tests.support.workers import Gate, accept, commit, done, push, sh, write
from tests.support.world import World

pytestmark = pytest.mark.live

# What each scripted model reports for one response: input, cached and output tokens.
COST = {"claude": (120, 300, 10), "codex": (60, 40, 10)}


def gathered(world, todo, responses, vendor="claude"):
    """The todo's newest evidence, once it has the tokens of that many responses."""
    expected = [each * responses for each in COST[vendor]]
    seen = []

    def counted():
        seen[:] = world.read(f"todos/{todo}/evidence")["items"][:1]
        tokens = seen[0]["tokens"] or {}
        return [tokens.get(kind) for kind in ("input", "cached", "output")] == expected

    try:
        until("the tokens to agree with the model's", counted, 30)
    except AssertionError:
        pytest.fail(f"{expected} were reported, and the evidence is {seen}")
    return seen[0]


def finished(world, todo):
    world.until_done(todo)
    chat = world.crew.worker_of(todo)
    chat.rests()
    return chat


def as_git_has(commits):
    return "\n".join(f"{commit['id']} {commit['subject']}" for commit in commits)


def newest_check(world, todo, state):
    def found():
        checks = world.read(f"todos/{todo}/evidence")["checks"]
        return checks and checks[0]["state"] == state and checks

    return until(f"a check that is {state}", found, 60)


@pytest.mark.parametrize("vendor", ["claude", "codex"])
def test_evidence_agrees_with_git_and_the_model_on_office_and_over_ssh(scratch, vendor):
    with World(scratch, codex=vendor == "codex") as world:
        office, laptop = world.office, world.add_host()
        here, there = world.add("On office"), world.add("On the laptop")
        world.crew.script(
            here, commit, write("draft.txt", "Not yet."), done(uncommitted="A draft.")
        )
        world.crew.script(there, commit, gate := Gate(), sh("git pull --rebase"), push, done())
        world.run(here, vendor=vendor)
        world.run(there, vendor=vendor, host="laptop")
        gate.reached()
        before_rebase = laptop.sh("git rev-parse HEAD")
        office.sh(f"""git clone -q {world.origin} ../other; cd ../other; touch pulled.txt
            git add .; git commit -qm 'From elsewhere'; git push -q""")
        gate.open()

        local = gathered(world, here, len(finished(world, here).heard), vendor)
        chat = finished(world, there)
        first_turn = len(chat.heard)
        remote = gathered(world, there, first_turn, vendor)

        assert as_git_has(local["commits"]) == office.sh("git log -1 --format='%H %s'")
        assert (local["pushed"], local["uncommitted"]) == (False, ["?? draft.txt"])
        assert local["files"] == [{"path": "todo-1.txt", "added": 1, "removed": 0, "binary": False}]
        assert as_git_has(remote["commits"]) == laptop.sh("git log -1 --format='%H %s'")
        assert remote["commits"][0]["id"] != before_rebase
        assert (remote["pushed"], remote["uncommitted"], remote["other_commits"]) == (True, [], 1)

        more = [write("more.txt", "More."), sh("git add more.txt && git commit -q -m 'Add more'")]
        chat.then(accept, *more, push, done("Added more."))
        assert world.server.coop("review", "back", str(there), "Add more.").returncode == 0
        chat.hears("Add more.")
        until("a second result", lambda: len(world.read(f"todos/{there}/evidence")["items"]) == 2)
        second = gathered(world, there, len(finished(world, there).heard) - first_turn, vendor)

        assert as_git_has(second["commits"]) == laptop.sh("git log -1 --format='%H %s'")
        responses = sum(len(each.heard) for each in world.crew.chats.values())
        used = json.loads(world.server.coop("usage", "--json").stdout)["items"]
        assert sum(item["tokens"] for item in used) == sum(COST[vendor]) * responses
        assert "+More." in world.server.coop("evidence", str(there), "--diff").stdout
        assert world.server.coop("review", "good", str(there)).returncode == 0
        assert [item["todo"]["id"] for item in world.read("review")["items"]] == [here]
        assert [item["todo_id"] for item in world.read("inbox")["items"]] == [here]


def test_in_a_shared_checkout_nobody_gets_anothers_commits(scratch):
    with World(scratch, codex=True) as world:
        todos = {"claude": world.add("For Claude"), "codex": world.add("For Codex")}
        gates = {vendor: (Gate(), Gate()) for vendor in todos}
        for vendor, todo in todos.items():
            world.crew.script(todo, gates[vendor][0], commit, gates[vendor][1], done())
            world.run(todo, vendor=vendor)
            # Codex comes second: news of a newcomer would make it drop the step that it waits for.
            gates[vendor][0].reached()
        for start, end in gates.values():
            start.open()
            end.reached()
        world.office.sh("touch own.txt; git add own.txt; git commit -qm 'By the owner'")
        for _, end in gates.values():
            end.open()

        for todo in todos.values():
            world.until_done(todo)
            path = f"todos/{todo}/evidence"
            until("evidence", lambda path=path: world.read(path)["items"][0]["state"] == "recorded")
            [result] = world.read(path)["items"]
            assert [each["subject"] for each in result["commits"]] == [f"Add todo-{todo}.txt"]
            assert [each["subject"] for each in result["unattributed_commits"]] == ["By the owner"]
            assert (result["other_commits"], result["shared_checkout"]) == (1, True)


def test_a_check_outlasts_a_kill_and_a_cut_link_and_its_failure_goes_back(scratch):
    impatient = {"idle_reminder_seconds": 1, "obligation_seconds": 3}
    with World(scratch, codex=True, settings=impatient) as world:
        laptop, todo = world.add_host(), world.add()
        runs, go = laptop.home / "runs", laptop.home / "go"
        check = f"echo run >> {runs}; until [ -e {go} ]; do sleep 0.1; done; cat fix.txt"
        told = world.server.coop("project", "check", "shop", check).stdout
        assert "runs the worker's code as you, with no prompt" in told
        mend = [write("fix.txt", "Fixed."), sh("git add fix.txt && git commit -m Fix"), push]
        world.crew.script(todo, commit, push, done(), "Waiting.", *mend, done())

        world.run(todo, vendor="codex", host="laptop")
        until("the check to start", runs.exists, 60)
        chat = world.crew.worker_of(todo)
        chat.rests()
        assert "End your turn now" in chat.heard[-1]
        assert [entry["type"] for entry in world.show(todo)["thread"]] == ["report"]
        world.until(todo, "an excuse", lambda s: "checked" in (s["obligation"]["parked"] or ""))
        assert "obligation.reminded" not in world.events(todo)
        world.server.kill()
        laptop.sshd.cut()
        world.server.start()
        go.touch()
        laptop.sshd.mend()
        finished(world, todo)

        assert "fix.txt: No such file" in chat.text
        assert [each["state"] for each in newest_check(world, todo, "passed")] == [
            "passed",
            "failed",
        ]
        assert runs.read_text() == "run\nrun\n"
        result = gathered(world, todo, len(chat.heard), "codex")
        assert [each["subject"] for each in result["commits"]] == ["Add todo-1.txt", "Fix"]
        until("the host to be tidy", lambda: not any((laptop.home / ".coop/checks").iterdir()))


def test_the_third_failure_escalates_and_a_reply_leads_to_a_pass(scratch):
    with World(scratch) as world:
        todo = world.add()
        world.do("project.check", name="shop", command="cat todo-1.txt")
        tries = [done(), "Waiting."] * 3
        world.crew.script(todo, *tries, "Waiting for the owner.", commit, done())
        world.run(todo)

        [alarm] = until("an escalation", lambda: world.read("inbox")["items"])

        assert (alarm["type"], "No such file" in alarm["text"]) == ("escalation", True)
        assert world.show(todo)["obligation"]
        chat = world.crew.worker_of(todo)
        chat.hears("Dad has been told")
        chat.rests()
        world.do("reply", id=todo, body="Add the file first.")
        world.until_done(todo)
        assert len(newest_check(world, todo, "passed")) == 4
        assert [item["type"] for item in world.read("inbox")["items"]] == ["result"]


def test_a_result_from_a_host_that_was_away_gets_its_evidence_later(scratch):
    with World(scratch) as world:
        laptop, todo = world.add_host(), world.add()
        world.crew.script(todo, commit, push, gate := Gate(), done())
        world.run(todo, host="laptop")
        gate.reached()
        own = laptop.sh("git log -1 --format='%H %s'")
        laptop.sshd.cut()
        gate.open()
        chat = world.crew.worker_of(todo)
        chat.hears("spooled")
        chat.rests()
        laptop.sh("touch later.txt; git add .; git commit -qm Later; git push -q")
        laptop.sshd.mend()

        world.until_done(todo)

        result = gathered(world, todo, len(chat.heard))
        assert as_git_has(result["commits"]) == own
