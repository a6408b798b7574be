"""Other ledgers, as `tools/install-peers` installs them, each on a scratch home."""

import contextlib
import json
import os
import socket
import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import psutil

from tests.support.processes import SYSTEM_PATH, TOOLS, end_processes_under, until
from tools.benchmarks.timing import fetch, run


class Unavailable(Exception):
    pass


class Peer:
    """Its calls take one of `Ledgers.questions`."""

    folder = ""

    def __init__(self, scratch):
        self.installed = TOOLS.parent / "peers" / self.folder
        self.home = scratch / self.folder
        self.env = {"HOME": str(self.home), "PATH": SYSTEM_PATH, "LANG": "C.UTF-8"}
        self.ids = []

    def __enter__(self):
        if not (self.installed / "installed").exists():
            raise Unavailable("it is not installed; `tools/install-peers` says why")
        self.home.mkdir()
        self.start()
        return self

    def __exit__(self, *_):
        end_processes_under(self.home)

    def start(self):
        pass

    def serve(self, command, health):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.url, env = f"http://127.0.0.1:{port}", {"HOST": "127.0.0.1", "PORT": str(port)}
        with (self.home / "log").open("w") as log:
            self.process = psutil.Popen(
                command,
                env=self.env | env,
                cwd=self.home,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        until(f"{self.folder} to answer", lambda: self._answers(health), 180)

    def _answers(self, path):
        if self.process.poll() is not None:
            raise Unavailable(f"it ended: {(self.home / 'log').read_text()[-300:]}")
        with contextlib.suppress(OSError, AssertionError):
            return fetch(self.url, path)

    def processes(self):
        return [self.process, *self.process.children(recursive=True)]

    def hold(self, todos):
        with ThreadPoolExecutor(4) as pool:
            self.ids += pool.map(lambda todo: self.create(*todo), todos)

    def add(self, question):
        self.create(question["todo"]["title"], question["todo"]["body"], False)

    def id_for(self, question):
        return self.ids[int(question["at"] * len(self.ids))]


class Paperclip(Peer):
    folder = "paperclip"

    def start(self):
        # Its PostgreSQL refuses to run as root, which is who the seal makes everybody.
        as_user = ["unshare", "--map-user=65534", "--map-group=65534"] if os.getuid() == 0 else []
        program = [
            self.installed / "node/bin/node",
            self.installed / "node_modules/.bin/paperclipai",
        ]
        self.env["PATH"] = f"{program[0].parent}:{SYSTEM_PATH}"
        self.serve([*as_user, *program, "onboard", "--yes", "--no-install-service"], "/api/health")
        company = json.loads(fetch(self.url, "/api/companies", {"name": "Bench"}))
        self._issues = f"/api/companies/{company['id']}/issues"

    def create(self, title, body, is_done):
        issue = {"title": title, "description": body, "status": "done" if is_done else "todo"}
        return json.loads(fetch(self.url, self._issues, issue))["id"]

    def list(self, question):
        fetch(self.url, f"{self._issues}?status=todo&limit=40")

    def show(self, question):
        fetch(self.url, f"/api/issues/{self.id_for(question)}")

    def search(self, question):
        fetch(self.url, f"{self._issues}?status=todo&limit=40&q={quote(question['word'])}")


class VibeKanban(Peer):
    """It has no search and no limit, and every new task is open."""

    folder = "vibe_kanban"

    def start(self):
        self.serve([self.installed / "vibe-kanban"], "/api/projects")
        project = {"name": "Bench", "git_repo_path": f"{self.home}/git", "use_existing_repo": False}
        self._project = json.loads(fetch(self.url, "/api/projects", project))["data"]["id"]

    def create(self, title, body, is_done):
        task = {"project_id": self._project, "title": title, "description": body}
        return json.loads(fetch(self.url, "/api/tasks", task))["data"]["id"]

    def list(self, question):
        fetch(self.url, f"/api/tasks?project_id={self._project}")

    def show(self, question):
        fetch(self.url, f"/api/tasks/{self.id_for(question)}")


class Taskwarrior(Peer):
    """A task has no body, so title and body together are its description."""

    folder = "taskwarrior"

    def start(self):
        (self.home / ".taskrc").write_text(f"data.location={self.home}\nconfirmation=no\n")

    def _task(self, *words):
        return run([self.installed / "usr/bin/task", *words], self.env)

    def hold(self, todos):
        tasks = [
            {
                "uuid": str(uuid.uuid4()),
                "description": f"{title} {body}",
                "status": "completed" if is_done else "pending",
            }
            for title, body, is_done in todos
        ]
        (self.home / "tasks.json").write_text(json.dumps(tasks, ensure_ascii=False))
        self._task("import", self.home / "tasks.json")
        self.ids = self._task("_ids").decode().split()

    def create(self, title, body, is_done):
        self._task("add", "--", f"{title} {body}")

    def list(self, question):
        self._task("list", "limit:40")

    def show(self, question):
        self._task(self.id_for(question), "info")

    def search(self, question):
        with contextlib.suppress(AssertionError):  # it exits with 1 when nothing matches
            self._task(f"/{question['word']}/", "list", "limit:40")
