"""Any machine and both vendors: checkouts, pulls and pushes, and links that fail."""

import json

import pytest

from tests.support.processes import until
from tests.support.workers import Gate, commit, done, push, sh, verb, write
from tests.support.world import World

pytestmark = pytest.mark.live

BOTH = pytest.mark.parametrize("vendor", ["claude", "codex"])


def move_origin_on(world, name="news.txt"):
    world.office.sh(f"""git pull -q --rebase; echo news > {name}; git add {name}
        git commit -q -m 'Add {name}'; git push -q""")


@BOTH
def test_a_todo_is_done_on_office_and_on_a_fleet_host(scratch, vendor):
    with World(scratch, codex=vendor == "codex", checkout='it\'s my "가게" $x') as world:
        laptop = world.add_host()
        assert world.read("hosts")["items"][0]["programs"][vendor]["problem"] is None
        world.run(here := world.add(), vendor=vendor, effort="max")
        world.until_done(here)
        assert world.origin_log() == ["Open the shop"]
        assert world.crew.worker_of(here).efforts == {world.show(here)["assignment"]["effort"]}
        move_origin_on(world)

        world.run(there := world.add(), vendor=vendor, host="LAPTOP")
        shown = world.until_done(there)

        assert (shown["session"]["host"], shown["assignment"]["effort"]) == ("laptop", "high")
        assert world.crew.worker_of(there).efforts == {"high"}
        assert world.origin_log()[:2] == [f"Add todo-{there}.txt", "Add news.txt"]
        assert laptop.sh("git status -s; git rev-list --merges HEAD") == ""


def test_local_changes_and_diverged_history_lose_nothing(scratch):
    with World(scratch) as world:
        laptop = world.add_host()
        move_origin_on(world)

        def envelope_after(script):
            before = laptop.sh(f"{script}; git rev-parse HEAD; git status -s; git diff")
            world.crew.script(todo := world.add(), done())
            world.run(todo, host="laptop")
            world.until_done(todo)
            assert laptop.sh("git rev-parse HEAD; git status -s; git diff") == before
            return world.crew.worker_of(todo).text

        assert "because it has local changes" in envelope_after("echo mine >> README.md")
        mine = laptop.sh("git commit -q -am Mine; git rev-parse HEAD")
        world.run(held := world.add(), host="laptop")
        world.until_event(held, "assignment.failed")
        assert "1 unpushed commit on main" in world.show(held)["assignment"]["reason"]
        assert (laptop.sh("git rev-parse HEAD"), "Mine" in world.origin_log()) == (mine, False)


def test_unpushed_commits_keep_the_todo_taken_until_they_are_pushed_or_explained(scratch):
    with World(scratch) as world:
        world.add_host()
        pushed, explained = world.add(), world.add()
        world.crew.script(pushed, commit, done(), gate := Gate(), push, done())
        world.crew.script(explained, commit, done(), done(unpushed="Origin is read-only today."))

        world.run(pushed, host="laptop")
        gate.reached()
        assert world.show(pushed)["todo"]["status"] == "taken"
        assert f"Add todo-{pushed}.txt" in world.crew.worker_of(pushed).heard[-1]
        gate.open()
        assert [entry["type"] for entry in world.until_done(pushed)["thread"]] == ["report"]

        world.run(explained, host="laptop")
        assert "Origin is read-only today." in world.until_done(explained)["assignment"]["reason"]
        assert world.origin_log() == [f"Add todo-{pushed}.txt", "Open the shop"]


def test_chats_in_one_checkout_are_told_of_each_other(scratch):
    with World(scratch, codex=True) as world:
        first, second = world.add(), world.add()
        world.crew.script(first, "Thinking.")
        world.crew.script(second, done())
        world.run(first)
        (earlier := world.crew.worker_of(first)).rests()

        world.run(second, vendor="codex")

        later = world.crew.worker_of(second)
        assert "shared_checkout" not in earlier.text
        assert f"claude {earlier.native_id[:13]} on office, on #{first}" in later.text
        assert "only the files that you changed" in later.text
        earlier.hears(f"codex {later.native_id[:13]} on office, on #{second}")


@BOTH
def test_an_investigation_of_no_project_changes_nothing(scratch, vendor):
    with World(scratch, codex=vendor == "codex") as world:
        laptop = world.add_host()
        world.do("project.set", name=":none", permission_mode="commit", codex_permission="commit")
        attempt = write("note.txt", "x") if vendor == "claude" else sh("echo x > note.txt")
        world.crew.script(todo := world.add(), attempt, done("I only looked."))

        world.run(todo, vendor=vendor, host="laptop", project=":none", changes=False)

        folder = laptop.home / ".coop/scratch"
        assert world.until_done(todo)["session"]["folder"] == str(folder)
        assert "changes: not allowed" in world.crew.worker_of(todo).text
        assert not (folder / "note.txt").exists()


def test_codex_without_its_set_up_fails_and_names_the_step(scratch):
    with World(scratch, codex=True) as world:
        config = world.office.home / ".codex/config.toml"
        config.write_text(config.read_text().replace("mcp_servers.coop", "mcp_servers.other"))
        world.run(todo := world.add(), vendor="codex")
        assert "coop setup codex" in world.until_assignment(todo, "failed")["assignment"]["reason"]


@BOTH
def test_a_link_cut_in_the_launch_and_in_the_report_loses_and_doubles_nothing(scratch, vendor):
    with World(scratch, codex=vendor == "codex") as world:
        laptop = world.add_host()
        note = verb("note", text="Nearly there.")
        world.crew.script(todo := world.add(), gate := Gate(), note, done("First."), done("First."))
        world.run(todo, vendor=vendor, host="laptop")
        world.until_event(todo, "assignment.awaiting_session")
        until("the chat to start", lambda: world.crew.chats or laptop.claude_chats())
        laptop.sshd.cut()
        world.until_host("laptop", reachable=False)
        laptop.sshd.mend()

        gate.reached()
        laptop.sshd.cut()
        world.until_host("laptop", reachable=False)
        gate.open()
        (worker := world.crew.worker_of(todo)).rests()
        assert "spool" in worker.heard[-1]
        assert world.show(todo)["thread"] == []
        laptop.sshd.mend()

        assert [entry["body"] for entry in world.until_done(todo)["thread"]] == [
            "Nearly there.",
            "First.",
        ]
        assert len(world.crew.chats) == 1


def test_a_host_that_hangs_gives_a_reason_delays_no_other_and_recovers(scratch):
    with World(scratch) as world:
        laptop = world.add_host()
        world.until_host("laptop", reachable=True)
        laptop.sshd.hang()
        world.run(there := world.add(), host="laptop")
        world.run(here := world.add())

        world.until_done(here)
        assert world.show(there)["assignment"]["state"] == "prepared"
        hosts = json.loads(world.server.coop("options", "--json").stdout)["hosts"]
        assert [host["reachable"] for host in hosts] == [True, False]
        assert (
            "Check that it is awake"
            in world.until_assignment(there, "failed")["assignment"]["reason"]
        )

        laptop.sshd.mend()
        world.run(there, host="laptop")
        world.until_done(there)


def test_hosts_are_checked_when_added_and_can_be_renamed_and_archived(scratch):
    with World(scratch) as world:
        laptop, coop = world.add_host(), world.server.coop
        laptop.sh("git remote set-url origin /nowhere.git")
        checked = coop("host", "check", "laptop")
        assert (checked.returncode, "git cannot push" in checked.stdout) == (1, True)
        laptop.sh(f"git remote set-url origin {world.origin}")

        assert coop("host", "rename", "laptop", "맥북").returncode == 0
        world.run(todo := world.add(), host="맥북")
        assert "under way" in coop("host", "archive", "맥북").stderr
        assert world.until_done(todo)["session"]["host"] == "맥북"
        assert coop("host", "archive", "맥북").returncode == 0
        assert [host["name"] for host in world.read("options")["hosts"]] == ["office"]

        (laptop.sshd.etc / "authorized_keys").write_text("")
        refused = coop("host", "add", "맥북", "laptop")
        assert (refused.returncode, "key" in refused.stderr) == (1, True)
