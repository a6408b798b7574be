"""The control facade's actions, its two sources, and the key that they derive."""

import hashlib
import json
from typing import Any, NamedTuple

from ledger.wire.fields import (
    Field,
    Json,
    Shape,
    as_keyed,
    choice,
    fold,
    foreign_id,
    line,
    normalise,
    text,
)
from ledger.wire.operations import COMMANDS, READS
from ledger.wire.operations.declaration import PIPPA, TELEGRAM, Action, Operation
from ledger.wire.refusals import Forbidden, Refused


def _actions() -> dict[str, Operation]:
    """The operations that an assistant has, each with the name and the fields that it has there."""
    actions = {}
    for each in (*READS.values(), *COMMANDS.values()):
        if PIPPA in each.doors:
            name, fields, help = each.action or Action(each.name, each.fields)
            actions[name] = each._replace(fields=fields, help=help or each.help)
    return actions


SURFACES = (PIPPA, TELEGRAM)
ACTIONS = _actions()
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
    def operation(self) -> Operation:
        return ACTIONS[self.action]

    @property
    def key(self) -> str:
        """The same message asking the same thing is the same request."""
        fields = self.operation.fields
        params = {
            name: fold(value) if fields[name].caseless else value
            for name, value in as_keyed(fields, self.params).items()
        }
        source = {name: self.source[name] for name in ("conversation_id", "message_id", "surface")}
        return "control:" + digest({"action": self.action, "params": params, "source": source})


def parse_request(body: Any) -> Request:
    request = normalise(REQUEST, body, "The request")
    action, source = request["action"], parse_source(request["source"])
    return Request(action, normalise(ACTIONS[action].fields, request["params"], action), source)


def parse_source(given: Any) -> Json:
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
