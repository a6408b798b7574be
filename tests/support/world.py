"""A whole Coop for journeys: the server, both vendors' programs on scripted models, a project
`shop` whose origin is a bare repository, and fleet hosts behind a real sshd.

    with World(scratch) as world:
        todo = world.add("Fix it")
        world.crew.script(todo, sh("ls"), done())
        world.run(todo)
        world.until_done(todo)
"""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from fleet.vendors.codex import setup as codex_setup
from tests.support.claude import home as claude_home
from tests.support.claude.model import Model as ClaudeModel
from tests.support.codex import home as codex_home
from tests.support.codex.model import Model as CodexModel
from tests.support.links import local_link
from tests.support.postgres import database_for_a_journey
from tests.support.processes import SYSTEM_PATH, program, run_script, until
from tests.support.server import Server
from tests.support.sshd import FleetHost
from tests.support.workers import Crew

GIT_CONFIG = "[user]\nname = Owner\nemail = owner@example.com\n[init]\ndefaultBranch = main\n"


@dataclass
class Machine:
    name: str
    home: Path
    checkout: Path
    env: dict
    sshd: FleetHost | None = None

    def sh(self, script, cwd=None):
        return run_script(script, cwd or self.checkout, self.env)

    def claude_chats(self):
        """Every background chat that Claude Code has ever started here."""
        return sorted(path.parent.name for path in self.home.glob(".claude/jobs/*/state.json"))

    def live_claude_chats(self):
        return list(self.home.glob(".claude/sessions/*.json"))


class World:
    """`codex` sets that vendor up too. `project` False leaves the ledger empty. `unattended`
    runs the project's workers in the vendors' sandboxes. Other keywords go to Server."""

    def __init__(
        self,
        folder,
        *,
        codex=False,
        project=True,
        unattended=False,
        checkout="shop",
        settings=None,
        **server,
    ):
        self.folder, self.origin = folder, folder / "origin.git"
        self._codex, self._project, self._checkout = codex, project, checkout
        self._unattended = unattended
        self._settings, self._server = settings or {}, server
        server.setdefault("database_url", database_for_a_journey())
        self.crew = Crew(folder / "office/.coop/bin/todo")

    def __enter__(self):
        with ExitStack() as self._stack:
            self.claude_model = self._stack.enter_context(ClaudeModel(self.crew.claude))
            self.codex_model = self._stack.enter_context(CodexModel(self.crew.codex))
            self.office = self._furnish("office")
            (self.folder / "ssh_config").touch()
            settings = {"ssh_config": self.folder / "ssh_config", **self._settings}
            server = Server(self.folder, env=self.office.env, settings=settings, **self._server)
            self.server = self._stack.enter_context(server)
            if self._project:
                self._add_checkout(self.office)
            self._stack = self._stack.pop_all()
        return self

    def __exit__(self, failure, *details):
        with self._stack:
            if failure:
                self._tell_what_happened()
            else:
                assert self.server.violations() == []
                assert "Traceback" not in self.server.log(), self.server.log()

    def _tell_what_happened(self):
        for chat in self.crew.chats.values():
            print(
                f"--- {chat.vendor} {chat.native_id} heard",
                *(h[-700:] for h in chat.heard),
                sep="\n> ",
            )
        print(f"--- the server's log\n{self.server.log()}")
        if self.server.is_healthy():
            for event in self.read("events", limit=1000)["items"][-60:]:
                print(event["at"][11:23], event["kind"], event["row"], str(event["data"])[:200])
            for todo in self.read("todos")["items"][:5]:
                print(self.show(todo["id"]) | {"todo": todo["id"], "thread": None})

    def _furnish(self, name):
        home = self.folder / name
        checkout, scratch = home / self._checkout, home / ".coop/scratch"
        env = claude_home.prepare(home, checkout, self.claude_model.url)
        claude_home.prepare(home, scratch, self.claude_model.url)
        (home / ".coop").chmod(0o700)
        (home / "bin").mkdir()
        (home / "bin/claude").symlink_to(program("claude").resolve())
        env["PATH"] = f"{home}/bin:{SYSTEM_PATH}"
        if self._codex:
            path = codex_home.prepare(home, self.codex_model.url, [checkout, scratch])["PATH"]
            env["PATH"] = f"{home}/bin:{path}"
            with local_link(env) as link:
                codex_setup.apply(link, codex_setup.planned_changes(link))
        (home / ".gitconfig").write_text(GIT_CONFIG)
        machine = Machine(name, home, checkout, env)
        if self.origin.exists():
            machine.sh(f"git clone -q {self.origin} .")
        else:
            machine.sh(f"""git init -q --bare {self.origin}; git init -q
                echo '# Shop' > README.md; git add .; git commit -q -m 'Open the shop'
                git remote add origin {self.origin}; git push -q -u origin main""")
        return machine

    def _add_checkout(self, machine):
        unasked = {"permission_mode": "commit", "codex_permission": "push"}
        if self._unattended:
            unasked = dict.fromkeys(unasked, "sandbox")
        place = {"path": str(machine.checkout), "host": machine.name}
        self.do("project.add", name="shop", **place, **unasked)

    def add_host(self, name="laptop", project=True):
        """A fleet host with its own home and checkout. `.sshd` cuts, hangs and mends its link."""
        machine = self._furnish(name)
        machine.sshd = self._stack.enter_context(FleetHost(self.folder, name, machine.env))
        self.do("host.add", name=name, ssh_target=name)
        if project:
            self._add_checkout(machine)
        return machine

    def do(self, name, /, **params):
        """An operator's command that must succeed."""
        return _succeeded(self.server.command(name, **params))

    def read(self, path, **query):
        return _succeeded(self.server.get(f"/api/{path}", params=query))

    def add(self, title="Fix the tab strip", **fields):
        return self.do("add", title=title, **fields)["todo"]["id"]

    def run(self, todo_id, **request):
        return self.do("run", **{"id": todo_id, "project": "shop", **request})["assignment"]

    def show(self, todo_id):
        return self.read(f"todos/{todo_id}")

    def until(self, todo_id, what, holds, seconds=60):
        """What `show` gives once `holds` is true of it."""
        return until(what, lambda: holds(shown := self.show(todo_id)) and shown, seconds)

    def until_status(self, todo_id, status):
        return self.until(
            todo_id, f"#{todo_id} to be {status}", lambda s: s["todo"]["status"] == status
        )

    def until_done(self, todo_id):
        return self.until_status(todo_id, "done")

    def until_assignment(self, todo_id, state):
        return self.until(
            todo_id, f"an assignment {state}", lambda s: s["assignment"]["state"] == state
        )

    def events(self, todo_id):
        return [event["kind"] for event in self.read("events", todo=todo_id, limit=1000)["items"]]

    def until_event(self, todo_id, kind, after=0):
        """Returns within milliseconds of the commit."""
        for _ in range(100):
            page = self.read("events", todo=todo_id, after=after, wait=1)
            if any(event["kind"] == kind for event in page["items"]):
                return
            after = page["next"]
        raise AssertionError(f"#{todo_id} never had the event {kind}")

    def until_host(self, name, reachable):
        def state():
            return {host["name"]: host["reachable"] for host in self.read("hosts")["items"]}

        until(f"{name} to be reachable={reachable}", lambda: state()[name] == reachable)

    def origin_log(self):
        return self.office.sh("git log --format=%s main", cwd=self.origin).splitlines()


def _succeeded(response):
    assert response.status_code == 200, response.text
    return response.json()
