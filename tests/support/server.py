"""A real `coop serve` in a scratch HOME, with an emptied environment.

def test_something(scratch):
    with Server(scratch, settings={"heartbeat_seconds": 0.1}) as server:
        todo = server.control("add", {"title": "Fix it"}).json()["todo"]
"""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import textwrap
import uuid
from pathlib import Path

import httpx
import psutil

from tests.support.processes import SYSTEM_PATH, until

CHECKOUT = Path(__file__).resolve().parents[2]
# Unlike PYTHONPATH, this leaves nothing in the environment for workers to inherit.
IN_CHECKOUT = f"import sys; sys.path[0] = {str(CHECKOUT)!r}\n"
RUN_COOP = IN_CHECKOUT + "from coopsite.entry import main; sys.exit(main())"
SET_UP_DJANGO = IN_CHECKOUT + "from coopsite.boot import set_up_django; set_up_django()\n"


class Server:
    """HOME is `folder`/home unless `env` names another. `settings` are COOP_* variables, and
    `arguments` go to `coop serve`. `program` is the `coop` command, as a list of words."""

    def __init__(
        self, folder, *, env=None, settings=None, database_url=None, arguments=(), program=None
    ):
        settings = {**(settings or {}), **({"database_url": database_url} if database_url else {})}
        self.env = {
            "HOME": str(Path(folder, "home")),
            "PATH": SYSTEM_PATH,
            "LANG": "C.UTF-8",
            **{f"COOP_{key.upper()}": str(value) for key, value in settings.items()},
            **{key: str(value) for key, value in (env or {}).items()},
        }
        self.home = Path(self.env["HOME"])
        self.home.mkdir(parents=True, exist_ok=True)
        self.coop_home = Path(self.env.get("COOP_HOME", self.home / ".coop"))
        self.ledger = self.coop_home / "ledger.sqlite3"
        self.program = program or [sys.executable, "-c", RUN_COOP]
        self.arguments = list(arguments)
        self.process = None
        self.url = None
        self._output = self.home / "serve.out"
        self._http = httpx.Client(trust_env=False, timeout=60)

    def __enter__(self):
        return self.start()

    def __exit__(self, failure, *_):
        self.stop()
        self._http.close()
        if failure:
            print(f"--- the server's log\n{self.log()}")

    # Running

    def start(self):
        """Start and wait until healthy. A restart keeps the port."""
        port = self.url.rpartition(":")[2] if self.url else "0"
        with self._output.open("a") as output:
            self.process = subprocess.Popen(
                [*self.program, "serve", "--port", port, *self.arguments],
                env=self.env,
                cwd=self.home,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        try:
            self.url = until("the server's address", self._published_url)
            self.until_healthy()
        except BaseException:
            self.stop()
            print(f"--- the server's log\n{self.log()}")
            raise
        return self

    def _published_url(self):
        assert self.process.poll() is None, f"coop serve ended:\n{self.log()}"
        with contextlib.suppress(FileNotFoundError):
            published = json.loads((self.coop_home / "server.json").read_text())
            return published["pid"] == self.process.pid and published["url"]

    def is_healthy(self):
        with contextlib.suppress(httpx.TransportError):
            return self.get("/healthz", role=None).status_code == 200

    def until_healthy(self):
        until("every part to run", self.is_healthy)

    def stop(self, how=signal.SIGTERM):
        """Gives the exit status."""
        self.process.send_signal(how)
        return self.process.wait(60)

    def kill(self, part="supervisor"):
        """kill -9 of "supervisor", "web", "cluster" or "heartbeat". For all but the first, this
        waits until the part has been started again."""
        if part == "supervisor":
            self.stop(signal.SIGKILL)
            return
        os.kill(pid := self.pid(part), signal.SIGKILL)
        until(f"a new {part}", lambda: self.pid(part) != pid)

    def restart(self):
        self.stop()
        return self.start()

    def pid(self, part):
        return int(re.findall(rf": {part} started as process (\d+)", self.log())[-1])

    def processes(self):
        """The supervisor and all its descendants, a chat among them until it has detached."""
        supervisor = psutil.Process(self.process.pid)
        return [supervisor, *supervisor.children(recursive=True)]

    def log(self):
        files = [self._output, *sorted(self.coop_home.glob("coop.log*"), reverse=True)]
        return "".join(file.read_text() for file in files if file.exists())

    # Asking. Each gives an httpx.Response.

    def token(self, role):
        return (self.coop_home / f"{role}.token").read_text()

    def request(self, method, path, *, role="operator", headers=None, **options):
        credential = {"Authorization": f"Bearer {self.token(role)}"} if role else {}
        headers = {**credential, **(headers or {})}
        return self._http.request(method, self.url + path, headers=headers, **options)

    def get(self, path, **options):
        return self.request("GET", path, **options)

    def control(self, action, params=None, source=None):
        """Without a source, each call comes from a new message."""
        source = source or {
            "surface": "pippa",
            "conversation_id": "c-1",
            "message_id": uuid.uuid4().hex,
            "actor": "pippa-claude",
        }
        body = {"action": action, "params": params or {}, "source": source}
        return self.request("POST", "/api/control", role="control", json=body)

    def command(self, name, /, **params):
        key = {"Idempotency-Key": uuid.uuid4().hex}
        return self.request("POST", f"/api/commands/{name}", headers=key, json=params)

    def sign_in(self):
        """The Cookie header of a browser that has followed a sign-in link."""
        link = self.command("login").json()["url"]
        with httpx.Client(trust_env=False) as browser:
            token = re.search(r'"csrfmiddlewaretoken" value="(\w+)"', browser.get(link).text)[1]
            browser.post(link, data={"csrfmiddlewaretoken": token})
            return "; ".join(f"{name}={value}" for name, value in browser.cookies.items())

    # Running programs on the same home, whether or not the server is up.

    def coop(self, *arguments, **options):
        """The `coop` command. Takes stdin, env and cwd, and gives a CompletedProcess with text."""
        return self._run([*self.program, *map(str, arguments)], **options)

    def django(self, code, **options):
        """What Python code prints when it runs with Django set up on this ledger."""
        ran = self._run([sys.executable, "-c", SET_UP_DJANGO + textwrap.dedent(code)], **options)
        assert ran.returncode == 0, ran.stderr
        return ran.stdout.strip()

    def violations(self):
        """The invariants that the ledger breaks."""
        code = "from ledger.invariants import violations; print(*violations(), sep='\\n')"
        return self.django(code).splitlines()

    def _run(self, argv, stdin="", env=None, cwd=None, seconds=180):
        return subprocess.run(
            argv,
            env={**self.env, **(env or {})},
            cwd=cwd or self.home,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=seconds,
        )
