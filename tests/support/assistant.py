"""What the tests of the two chat doors share: a store, a `coop` program, and a Coop to talk to."""

import json
import sys
from http.server import HTTPServer

from django.db import connections

from control.client.assistant import Client, Conversation, Message
from tests.support.server import RUN_COOP
from tests.support.serving import InBackground, QuietHandler


def coop_script(folder):
    """The `coop` command as an installation makes it, for a vendor's program to start."""
    path = folder / "coop"
    path.write_text(f"#!{sys.executable}\n{RUN_COOP}\n")
    path.chmod(0o755)
    return path


class Store:
    def __init__(self):
        self.conversations, self.paths = {}, {}

    def keep(self, id, *path, owner="dad", assistant="pippa", **traits):
        self.conversations[id] = Conversation(id, owner, assistant, **traits)
        self.paths[id] = list(path or [Message(f"{id}-m1", "user", "Please add it.")])

    def saved(self, conversation_id):
        return self.conversations.get(conversation_id)

    def active_path(self, conversation_id):
        return self.paths[conversation_id]


class Door(InBackground, HTTPServer):
    """The real API on a loopback port, on the test's own database, with a home that names it.

    Each entry of `faults` spoils one answer after its commit: "lose", or a status to send.
    """

    def __init__(self, api, home):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.api, self.home, self.faults, self.requests = api, home, [], 0
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.client = Client(home=home)
        (home / "server.json").write_text(json.dumps({"url": self.url}))
        for role in ("control", "telegram"):
            (home / f"{role}.token").touch(0o600)
            (home / f"{role}.token").write_text(f"secret-of-{role}")
        self._database = connections["default"]

    def __enter__(self):
        self._database.inc_thread_sharing()
        return super().__enter__()

    def __exit__(self, *_):
        self.stop()
        self._database.dec_thread_sharing()

    def serve(self):
        connections["default"] = self._database
        super().serve()


class _Relay(QuietHandler):
    def do_POST(self):
        self.server.requests += 1
        credential = {"Authorization": self.headers["Authorization"]}
        response = self.server.api.client.generic(
            self.command, self.path, self.body(), "application/json", headers=credential
        )
        fault = self.server.faults.pop(0) if self.server.faults else None
        if fault != "lose":
            self.send_response(fault or response.status_code)
            self.send_header("Location", f"{self.server.url}/api/control")
            self.end_headers()
            self.wfile.write(b"" if fault else response.content)

    do_GET = do_POST
