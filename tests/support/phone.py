"""A service on loopback that takes what Apprise sends to a json:// URL."""

import json
from http.server import ThreadingHTTPServer

from tests.support.processes import until
from tests.support.serving import InBackground, QuietHandler


class Phone(InBackground, ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"json://127.0.0.1:{self.server_address[1]}/hook-s3cr3t"
        self.messages = []
        self.status = 200
        self.refused = 0

    def about(self, todo_id):
        """What it was told of a todo, apart from its acceptance."""
        own = [each for each in self.messages if each["title"].startswith(f"#{todo_id} ")]
        return [each["message"] for each in own if each["type"] != "info"]

    def hears(self, todo_id, words):
        def matching():
            return [text for text in self.about(todo_id) if words in text]

        return until(f"a notification with {words!r}", matching)[0]


class _Handler(QuietHandler):
    def do_POST(self):
        body = json.loads(self.body())
        if (status := self.server.status) == 200:
            self.server.messages.append(body)
        else:
            self.server.refused += 1
        self.send_response(status)
        self.send_header("content-length", "0")
        self.end_headers()
