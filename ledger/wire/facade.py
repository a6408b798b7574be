"""The control facade's seven actions, its two sources, and the key that they derive."""

import hashlib
import json
from typing import Any, NamedTuple

from ledger.wire import terms
from ledger.wire.fields import (
    Field,
    Json,
    Shape,
    choice,
    fold,
    foreign_id,
    line,
    normalise,
    text,
)
from ledger.wire.refusals import Forbidden, Refused


class Action(NamedTuple):
    help: str
    fields: Shape
    writes: bool = False


ACTIONS = {
    "list": Action(
        "Find todos: 40 at most, by priority and then newest first.",
        {"scope": terms.SCOPE, "status": terms.STATUS.optional("active"), "q": terms.WORDS},
    ),
    "show": Action(
        "Read one todo, with its thread, its assignment and what its worker is doing.",
        {"kind": terms.KIND, "id": terms.TODO},
    ),
    "options": Action(
        "See the projects, hosts and open chats that a todo can be run with.",
        {"scope": terms.SCOPE, "project": terms.PROJECT, "host": terms.HOST},
    ),
    "add": Action(
        "Write a todo down. It starts nothing.",
        {
            "scope": terms.SCOPE.optional(terms.DEFAULT_SCOPE),
            "title": terms.TITLE.needed(),
            "body": terms.BODY.optional(""),
            "priority": terms.PRIORITY.optional("normal"),
        },
        writes=True,
    ),
    "run": Action(
        "Ask for a todo to be handed to a chat. No worker has accepted when this returns.",
        {
            "kind": terms.KIND,
            "id": terms.TODO,
            "vendor": terms.VENDOR.optional("claude"),
            "project": terms.PROJECT.needed(),
            "candidate": terms.CANDIDATE,
            "changes": terms.CHANGES.optional(True),
            "host": terms.HOST.optional(terms.OFFICE),
            "effort": terms.EFFORT.optional(terms.DEFAULT_EFFORT),
        },
        writes=True,
    ),
    "reply": Action(
        "Add to a todo's thread. It goes to the todo's recorded worker and to no other chat.",
        {"kind": terms.KIND, "id": terms.TODO, "body": text("What to say.").needed()},
        writes=True,
    ),
    "cancel": Action(
        "Withdraw an assignment that no worker has accepted yet.",
        {"assignment_id": terms.ASSIGNMENT},
        writes=True,
    ),
}

SURFACES = ("pippa", "telegram")
SOURCE: Shape = {
    "surface": line("Where the message was written: pippa or telegram.").needed(),
    "conversation_id": foreign_id("The conversation or Telegram chat.").needed(),
    "message_id": foreign_id("The saved turn or Telegram update that asked.").needed(),
    "actor": line("Who acts; required for pippa.", 100),
    "quote": text("The words that asked; required for telegram."),
}
_OBJECT = Field("A JSON object.", {"type": "object"}, lambda _, value: value)
REQUEST: Shape = {
    "action": choice(f"One of {', '.join(ACTIONS)}.", list(ACTIONS)).needed(),
    "params": _OBJECT.optional({}),
    "source": _OBJECT._replace(help="It names the message that asked.").needed(),
}


class Request(NamedTuple):
    action: str
    params: Json
    source: Json

    @property
    def key(self) -> str:
        """The same message asking the same thing is the same request."""
        fields = ACTIONS[self.action].fields
        params = {
            name: fold(value) if fields[name].caseless else value
            for name, value in self.params.items()
        }
        source = {name: self.source[name] for name in ("conversation_id", "message_id", "surface")}
        return "control:" + digest({"action": self.action, "params": params, "source": source})


def parse_request(body: Any) -> Request:
    request = normalise(REQUEST, body, "The request")
    action = request["action"]
    source = _parse_source(request["source"])
    return Request(action, normalise(ACTIONS[action].fields, request["params"], action), source)


def _parse_source(given: Any) -> Json:
    source = normalise(SOURCE, given, "source")
    surface = source["surface"] = source["surface"].lower()
    if surface not in SURFACES:
        raise Forbidden("The facade takes requests from pippa and telegram only.")
    needed = "actor" if surface == "pippa" else "quote"
    if not source.get(needed, "").strip():
        raise Refused(f"A {surface} source needs {needed}.")
    return source


def digest(value: Any) -> str:
    """The SHA-256 of a value's canonical JSON: sorted keys, no spaces, UTF-8."""
    canonical = json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return hashlib.sha256(canonical.encode()).hexdigest()
