"""A night of ten queued todos, set up as the README says, with steps that a model wrote."""

import json
import sys
from pathlib import Path

import pytest

from tests.support.package_index import PackageIndex
from tests.support.processes import program, until
from tests.support.workers import done, sh
from tests.support.world import World

pytestmark = [pytest.mark.live, pytest.mark.timeout(900)]
NIGHTS = Path(__file__).parents[1] / "support/nights"
SERVED = {"python": '"title": "Buy milk"', "node": '{"toc":'}
CACHES = {"python": "~/.cache/pip", "node": "~/.npm"}


def furnish(machine, index):
    """The owner's own tools, and his settings for them."""
    tools = {"python3": sys.executable, "node": program("node"), "npm": program("npm")}
    for name, path in tools.items():
        (machine.home / "bin" / name).symlink_to(Path(path).resolve())
    machine.sh(f"""mkdir -p ~/.config/pip
        printf '[global]\\nindex-url = {index.url()}\\n' > ~/.config/pip/pip.conf
        printf 'registry={index.registry}\\naudit=false\\nupdate-notifier=false\\n' > ~/.npmrc""")


def tried(command):
    """Codex itself rejects `rm -f`. Its workers are told to leave that option out."""

    def again(chat):
        without_force = command.replace("rm -rf", "rm -r").replace("rm -f", "rm")
        return sh(without_force)(chat) if "Rejected(" in chat.heard[-1] else None

    return [sh(command), again]


def publish(machine, files):
    for name, content in files.items():
        (machine.checkout / name).parent.mkdir(exist_ok=True)
        (machine.checkout / name).write_text(content)
    machine.sh("git add -A; git commit -qm 'Begin the project'; git push -q")


@pytest.mark.parametrize(
    ("vendor", "host", "language"),
    [
        ("claude", "office", "python"),
        ("claude", "laptop", "node"),
        ("codex", "office", "node"),
        ("codex", "laptop", "python"),
    ],
)
def test_ten_queued_todos_finish_with_no_prompt(scratch, vendor, host, language):
    night = json.loads((NIGHTS / f"{language}.json").read_text())
    with World(scratch, codex=vendor == "codex", project=False) as world, PackageIndex() as index:

        def coop(*words):
            ran = world.server.coop(*map(str, words))
            assert ran.returncode == 0, ran.stdout + ran.stderr

        publish(world.office, night["files"])
        machine = world.office if host == "office" else world.add_host(host, project=False)
        furnish(machine, index)
        coop("project", "add", "shop", machine.checkout, "--host", host, "--unattended", "--sync")
        coop("project", "allow", "shop", "--domain", "localhost", "--write", CACHES[language])
        coop("project", "check", "shop", night["check"])
        todos = dict(enumerate(night["todos"], 1))
        for number, todo in todos.items():
            coop("add", todo["title"], "--body", todo["body"], "--project", "shop")
            # The model took each command to start there, and Claude Code's shell keeps its folder.
            steps = [tried(f"cd {machine.checkout}\n{command}") for command in todo["commands"]]
            world.crew.script(number, *steps, done(todo["report"]), "Done.")

        coop("run", *todos, "--vendor", vendor, "--host", host, "--when-ready")

        def needs():
            return {(item["about"], item["type"]) for item in world.read("inbox")["items"]}

        for number, todo in todos.items():
            shown = world.until(number, "done", lambda s: s["todo"]["status"] == "done", 180)
            assert [e["body"] for e in shown["thread"] if e["type"] == "report"] == [todo["report"]]
        until("the queue's summary", lambda: ("queue", "result") in needs())
        assert needs() == {("todo", "result"), ("queue", "result")}
        events = [e for n in todos for e in world.read("events", todo=n, limit=1000)["items"]]
        assert "needs_input" not in {event["data"].get("activity") for event in events}
        kinds = [event["kind"] for event in events]
        assert kinds.count("check.started") == kinds.count("check.passed") == 10
        assert len(world.crew.chats) == 10
        assert len(world.origin_log()) == 12
        assert machine.sh("git status --short --branch") == "## main...origin/main"
        assert any(path.endswith((".whl", ".tgz")) for path in index.asked)
        assert SERVED[language] in world.crew.worker_of(8).text.replace('\\"', '"')
