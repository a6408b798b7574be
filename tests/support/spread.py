"""A night of unattended todos, spread over four checkouts on two hosts."""

import time
from collections import defaultdict

import tomlkit

from tests.support.claude import home as claude_home
from tests.support.processes import until
from tests.support.workers import accept, commit, done, enroll, sh, work

CHECKOUTS = 4
RESOLVE = """git rebase origin/main; echo 'By both.' > README.md && git add -A &&
GIT_EDITOR=true git rebase --continue"""


class Night:
    """In an unattended World with both vendors. The first two todos after the chain change the
    same line. `times` has, for each todo, when its worker reached each step."""

    def __init__(self, world, chain, others):
        self.world, self.laptop = world, world.add_host()
        world.do("project.set", name="shop", sync=True, default_host="any")
        for machine in (world.office, self.laptop):
            self._add_another_checkout(machine)
        self.chain = []
        for _ in range(chain):
            self.chain.append(world.add("A step", project="shop", after=self.chain[-1:]))
        self.others = [world.add("A chore", project="shop") for _ in range(others)]
        self.todos, self.rivals = self.chain + self.others, self.others[:2]
        self.times, self._asked_first = defaultdict(dict), {}
        for _ in self.todos:
            world.crew.opening(self._note_first_request, enroll, accept, work)

    def _add_another_checkout(self, machine):
        folder = machine.home / "shop-2"
        claude_home.prepare(machine.home, folder, self.world.claude_model.url)
        config = tomlkit.parse((path := machine.home / ".codex/config.toml").read_text())
        config["projects"][str(folder)] = {"trust_level": "trusted"}
        path.write_text(tomlkit.dumps(config))
        machine.sh(f"git clone -q {self.world.origin} .", cwd=folder)
        self.world.do("project.add", name="shop", path=str(folder), host=machine.name, another=True)

    def _note_first_request(self, chat):
        self._asked_first[chat] = time.time()

    def script(self, todo, *thinking):
        """Its worker takes these steps, commits and reports. After a conflict it reports again."""
        times = self.times[todo]

        def begin(chat):
            times.update(asked=self._asked_first.get(chat), began=time.time())

        def end(_):
            times["reported"] = time.time()

        change = commit
        if todo in self.chain[1:]:  # it fails without its predecessor's commit
            before, own = f"todo-{todo - 1}.txt", f"todo-{todo}.txt"
            change = sh(f"cp {before} {own} && git add {own} && git commit -m 'Add {own}'")
        elif todo in self.rivals:
            change = sh(f"echo 'By {todo}.' > README.md && git commit -am 'Reword for {todo}'")
        again = [sh(RESOLVE), end, done("Resolved.")] if todo in self.rivals else []
        self.world.crew.script(todo, begin, *thinking, change, end, done(), "Reported.", *again)

    def until_drained(self, seconds):
        def is_over():
            time.sleep(0.5)  # this read costs the server more than most
            return not self.world.read("queue")["items"]

        until("the queue to drain", is_over, seconds)

    def assert_true(self):
        """Each todo is completed by its one chat, and each commit is on origin once."""
        shown = [self.world.show(todo) for todo in self.todos]
        assert {each["todo"]["outcome"] for each in shown} == {"completed"}
        workers = [chat.todo_id for chat in self.world.crew.chats.values() if chat.todo_id]
        assert sorted(workers) == self.todos
        subjects = [
            f"Reword for {todo}" if todo in self.rivals else f"Add todo-{todo}.txt"
            for todo in self.todos
        ]
        assert sorted(self.world.origin_log()) == sorted([*subjects, "Open the shop"])
        assert self.world.office.sh("git show main:README.md", cwd=self.world.origin) == "By both."
        assignments = [each["assignment"] for each in shown]
        assert len({(each["host"], each["folder"]) for each in assignments}) == CHECKOUTS
        return dict(zip(self.todos, assignments, strict=True))
