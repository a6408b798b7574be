"""A stand-in for the Bot API on loopback, with its documented limits and errors.

with Telegram() as telegram:      # telegram.settings are a server's settings for it
    assert "Added #1" in telegram.ask("/coop add Fix it")["text"]
"""

import contextlib
import itertools
import json
import threading
import time
from http.server import ThreadingHTTPServer

from tests.support.processes import until
from tests.support.serving import InBackground, QuietHandler

TOKEN = "7000000001:made-up-token-for-the-stand-in-0000"
OWNER, STRANGER = 5_000_000_001, 42
BOT = {"id": 7000000001, "is_bot": True, "first_name": "Coop", "username": "coop_bot"}
LONGEST_TEXT = 4096
OTHER_POLLER = (
    "Conflict: terminated by other getUpdates request; "
    "make sure that only one bot instance is running"
)


class Failure(Exception):
    def __init__(self, status, description="", **parameters):
        self.status, self.description, self.parameters = status, description, parameters


def too_many(seconds):
    return Failure(429, f"Too Many Requests: retry after {seconds}", retry_after=seconds)


def message(text, sender=OWNER, **more):
    return {
        "from": {"id": sender, "is_bot": False, "first_name": "Someone"},
        "chat": {"id": sender, "type": "private"},
        "date": int(time.time()),
        **({} if text is None else {"text": text}),
        **more,
    }


class Telegram(InBackground, ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.settings = {
            "telegram_api_url": self.url,
            "telegram_token": TOKEN,
            "telegram_user_id": OWNER,
        }
        self.next_update = 1000
        self.pending = []  # the updates that no offset has confirmed
        self.sent = []  # the bot's messages, each with the `request` that sent it
        self.calls = []  # (method, params), refused ones too
        self.failures = {"getMe": [], "getUpdates": [], "sendMessage": []}  # for the next calls
        self.allowed_updates = []  # it lasts until a call changes it; empty allows every kind
        self.down = False  # drops every connection
        self._message_ids = itertools.count(1)
        self._changed = threading.Condition()
        self._poll = None

    def stop(self):
        with self._changed:
            self._poll = None
            self._changed.notify_all()
        super().stop()

    # The phone

    def say(self, text, kind="message", **more):
        with self._changed:
            said = message(text, message_id=next(self._message_ids), **more)
            update = {"update_id": self.next_update, kind: said}
            if kind in (self.allowed_updates or [kind]):
                self.pending.append(update)
            self.next_update += 1
            self._changed.notify_all()
        return update

    def ask(self, text, showing="", **more):
        """Say something, and give the first later message that shows some words."""
        since = len(self.sent)
        self.say(text, **more)
        return self.await_message(showing, since)

    def await_message(self, showing, since=0):
        def probe():
            return next((each for each in self.sent[since:] if showing in each["text"]), None)

        return until(f"a Telegram message with {showing!r}", probe)

    @property
    def texts(self):
        return [each["text"] for each in self.sent]

    # The bot's methods

    def answer(self, token, method, params):
        self.calls.append((method, params))
        if token != TOKEN:
            raise Failure(401, "Unauthorized")
        if method not in self.failures:
            raise Failure(404, "Not Found")
        if self.failures[method]:
            raise self.failures[method].pop(0)
        methods = {"getMe": lambda: BOT, "getUpdates": self._updates, "sendMessage": self._send}
        return methods[method](**params)

    def _updates(self, offset=0, limit=100, timeout=0, allowed_updates=None):
        with self._changed:
            if allowed_updates is not None:
                self.allowed_updates = allowed_updates
            self._poll = mine = object()
            self._changed.notify_all()
            self.pending = [each for each in self.pending if each["update_id"] >= offset]
            self._changed.wait_for(lambda: self.pending or self._poll is not mine, timeout)
            if self._poll is not mine:
                raise Failure(409, OTHER_POLLER)
            return self.pending[:limit]

    def _send(self, chat_id, text, **request):
        if "parse_mode" in request and any(mark in text for mark in "*_[`<&"):
            raise Failure(400, "Bad Request: can't parse entities")
        if not text.strip():
            raise Failure(400, "Bad Request: message text is empty")
        if len(text.encode("utf-16-le")) > 2 * LONGEST_TEXT:
            raise Failure(400, "Bad Request: message is too long")
        sent = {
            **message(text.strip(), chat_id),
            "from": BOT,
            "message_id": next(self._message_ids),
        }
        self.sent.append({**sent, "request": request})
        return sent


class _Handler(QuietHandler):
    def do_POST(self):
        params = json.loads(self.body())
        if self.server.down:
            return
        token, _, method = self.path.removeprefix("/bot").partition("/")
        try:
            result = self.server.answer(token, method, params)
            self._respond(200, json.dumps({"ok": True, "result": result}))
        except Failure as failure:
            self._respond(failure.status, self._described(failure))

    def _described(self, failure):
        if not failure.description:
            return "<html><body>Bad Gateway</body></html>"
        error = {"ok": False, "error_code": failure.status, "description": failure.description}
        return json.dumps(
            error | ({"parameters": failure.parameters} if failure.parameters else {})
        )

    def _respond(self, status, body):
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body.encode())
