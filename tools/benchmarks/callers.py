"""Coop through each of its doors. Every call takes one of `Ledgers.questions`."""

import json
import subprocess
import time
import uuid
from urllib.parse import urlencode

from tests.support.homes import query
from tools.benchmarks.timing import fetch, run


class Door:
    """A subclass says how it sends one of the facade's actions, or overrides these."""

    def __init__(self, server):
        self.server = server
        [(self._todos,)] = query(server.ledger, "SELECT MAX(id) FROM ledger_todo")

    def id_for(self, question):
        return 10 * int(question["at"] * (self._todos // 10)) + question["digit"]

    def add(self, question):
        self.send("add", question["todo"])

    def list(self, question):
        self.send("list", {})

    def show(self, question):
        self.send("show", {"id": self.id_for(question)})

    def search(self, question):
        self.send("list", {"q": question["word"]})

    def reply(self, question):
        self.send("reply", {"id": self.id_for(question), "body": question["todo"]["body"]})

    def options(self, question):
        self.send("options", {})


class Facade(Door):
    def __init__(self, server):
        super().__init__(server)
        self._headers = {"Authorization": f"Bearer {server.token('control')}"}

    def send(self, action, params):
        message = {"conversation_id": "c-1", "message_id": uuid.uuid4().hex}
        source = {"surface": "pippa", "actor": "pippa-claude", **message}
        body = {"action": action, "params": params, "source": source}
        return fetch(self.server.url, "/api/control", body, self._headers)


class OperatorApi(Door):
    def __init__(self, server):
        super().__init__(server)
        self._headers = {"Authorization": f"Bearer {server.token('operator')}"}

    def get(self, path):
        return fetch(self.server.url, f"/api/{path}", None, self._headers)

    def send(self, action, params):
        if action == "list":
            return self.get(f"todos?{urlencode(params)}")
        if action == "show":
            return self.get(f"todos/{params['id']}")
        headers = {**self._headers, "Idempotency-Key": uuid.uuid4().hex}
        return fetch(self.server.url, f"/api/commands/{action}", params, headers)

    def edit(self, question):
        self.send("edit", {"id": self.id_for(question), "title": question["todo"]["title"]})


class Command(Door):
    def coop(self, *words):
        return run([*self.server.program, *words], self.server.env)

    def add(self, question):
        self.coop("add", question["todo"]["title"], "--body", question["todo"]["body"])

    def list(self, question):
        self.coop("list")

    def show(self, question):
        self.coop("show", self.id_for(question))

    def search(self, question):
        self.coop("list", "-q", question["word"])

    def inbox(self, question):
        self.coop("inbox")

    def backup(self, question):
        self.coop("backup", "--force", self.server.home / "backup.sqlite3")


class Worker(Door):
    """`todo`, called from a chat that takes a todo in each round, and later reports on it."""

    def __init__(self, server, chat_id):
        super().__init__(server)
        self._env = {**server.env, "CLAUDE_CODE_SESSION_ID": chat_id}
        self._open = query(
            server.ledger, "SELECT id FROM ledger_todo WHERE status = 'open' LIMIT 99"
        )
        self._held = {}

    def todo(self, *words):
        return run([self.server.coop_home / "bin/todo", *words], self._env)

    def add(self, question):
        self.todo("add", question["todo"]["title"], "--body", question["todo"]["body"])

    def list(self, question):
        self.todo("list")

    def take(self, question):
        [self._held[question["at"]]] = self._open.pop()
        self.todo("take", self._held[question["at"]])

    def show(self, question):
        self.todo("show", self._held[question["at"]])

    def note(self, question):
        self.todo("note", self._held[question["at"]], f"Note: {question['todo']['title']}")

    def done(self, question):
        self.todo("done", self._held[question["at"]], f"Report: {question['todo']['body']}")


class Mcp(Door):
    """`coop mcp`, kept running as a chat keeps it."""

    def __enter__(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self._process = subprocess.Popen(
            [*self.server.program, "mcp"], env=self.server.env, **pipes
        )
        client = {"name": "bench", "version": "1"}
        self._ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self._tell(method="notifications/initialized")
        return self

    def __exit__(self, *_):
        self._process.communicate()

    def _tell(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self._process.stdin, flush=True)

    def _ask(self, method, **params):
        self._tell(id=uuid.uuid4().hex, method=method, params=params)
        return json.loads(self._process.stdout.readline())["result"]

    def send(self, action, params):
        result = self._ask(
            "tools/call", name="coop", arguments={"action": action, "params": params}
        )
        assert not result.get("isError"), result


class Phone(Door):
    """From Telegram's stand-in having a message to its having the reply."""

    def __init__(self, server, telegram):
        super().__init__(server)
        self._telegram = telegram

    def send(self, action, params):
        words = {"add": "{title}\n{body}", "show": "{id}", "list": "{q}"}[action]
        answered, deadline = len(self._telegram.sent), time.monotonic() + 30
        self._telegram.say(f"/coop {action} {words.format_map({'q': '', **params})}")
        while len(self._telegram.sent) == answered:
            assert time.monotonic() < deadline, "the bot never replied"
            time.sleep(0.0003)
