"""A stand-in for the Bot API on loopback, with its documented limits and errors.

with Telegram() as telegram:      # telegram.settings are a server's settings for it
    assert "Added #1" in telegram.ask("/coop add Fix it")["text"]
"""

import contextlib
import copy
import itertools
import json
import threading
import time
from collections import defaultdict
from http.server import ThreadingHTTPServer

from tests.support.processes import until
from tests.support.serving import InBackground, QuietHandler

TOKEN = "7000000001:made-up-token-for-the-stand-in-0000"
OWNER, STRANGER = 5_000_000_001, 42
BOT = {"id": 7000000001, "is_bot": True, "first_name": "Coop", "username": "coop_bot"}
LONGEST_TEXT, LONGEST_DATA, LONGEST_TOAST = 4096, 64, 200
TOO_OLD = "Bad Request: query is too old and response timeout expired or query ID is invalid"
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


def keys(shown):
    return [key for row in shown.get("reply_markup", {}).get("inline_keyboard", []) for key in row]


def labels(shown):
    return [key["text"] for key in keys(shown)]


def _content(text, request):
    """Of a message that is sent or edited. Only an inline keyboard stays with it."""
    if "parse_mode" in request and any(mark in text for mark in "*_[`<&"):
        raise Failure(400, "Bad Request: can't parse entities")
    if not text.strip():
        raise Failure(400, "Bad Request: message text is empty")
    if len(text.encode("utf-16-le")) > 2 * LONGEST_TEXT:
        raise Failure(400, "Bad Request: message is too long")
    for key in keys(request):
        if not (key["text"] and 1 <= len(key["callback_data"].encode()) <= LONGEST_DATA):
            raise Failure(400, "Bad Request: BUTTON_DATA_INVALID")
    return {"text": text.strip(), "reply_markup": request["reply_markup"] if keys(request) else {}}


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
        self.failures = defaultdict(list)  # by method, for its next calls
        self.toasts = []  # what each press was answered with
        self.unanswered = set()  # the presses whose spinner still turns
        self._said = {}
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
        said = message(text, message_id=next(self._message_ids), **more)
        self._said[said["message_id"]] = said
        return self._arrive(kind, said)

    def press(self, shown, label, sender=OWNER):
        """Tap a button of a message as it was `shown`. Telegram adds the message as it is now."""
        [data] = [key["callback_data"] for key in keys(shown) if key["text"] == label]
        now = copy.deepcopy(self._own(shown["message_id"]))
        self.unanswered.add(press_id := f"press-{self.next_update}")
        press = {"id": press_id, "from": message(None, sender)["from"], "data": data}
        return self._arrive("callback_query", {**press, "message": now})

    def tap(self, shown, label, showing=""):
        """Press, and give the first later message that shows some words."""
        since = len(self.sent)
        self.press(shown, label)
        return self.await_message(showing, since)

    def _arrive(self, kind, said):
        with self._changed:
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
        methods = {
            "getMe": lambda: BOT,
            "getUpdates": self._updates,
            "sendMessage": self._send,
            "editMessageText": self._edit,
            "editMessageReplyMarkup": self._edit,
            "answerCallbackQuery": self._answer_press,
        }
        if method not in methods:
            raise Failure(404, "Not Found")
        if self.failures[method]:
            raise self.failures[method].pop(0)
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
        sent = {**message(None, chat_id), **_content(text, request), "from": BOT}
        sent["message_id"] = next(self._message_ids)
        if quoted := self._said.get(request.get("reply_parameters", {}).get("message_id")):
            sent["reply_to_message"] = quoted
        self.sent.append({**sent, "request": request})
        return sent

    def _own(self, message_id):
        if found := [each for each in self.sent if each["message_id"] == message_id]:
            return found[0]
        raise Failure(400, "Bad Request: message to edit not found")

    def _edit(self, chat_id, message_id, text=None, **request):
        """In place, so a message that a test holds shows the edit."""
        sent = self._own(message_id)
        if "force_reply" in sent["request"].get("reply_markup", {}):
            raise Failure(400, "Bad Request: message can't be edited")
        content = _content(sent["text"] if text is None else text, request)
        if content.items() <= sent.items():
            raise Failure(400, "Bad Request: message is not modified")
        sent.update(content)
        return sent

    def _answer_press(self, callback_query_id, text=""):
        if len(text) > LONGEST_TOAST:
            raise Failure(400, "Bad Request: MESSAGE_TOO_LONG")
        if callback_query_id not in self.unanswered:
            raise Failure(400, TOO_OLD)
        self.unanswered.remove(callback_query_id)
        self.toasts.append(text)
        return True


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
