"""The worker's door: what `todo` can ask, whether a link carries the call or HTTP does."""

from collections.abc import Callable
from typing import Any, NamedTuple

from fleet.links.link import Link
from fleet.worker import browsing, enrolment, results, spooled
from fleet.worker.callers import Caller
from ledger.models import Host
from ledger.queries.lookups import named
from ledger.wire import terms
from ledger.wire.fields import (
    Json,
    Shape,
    choice,
    foreign_id,
    line,
    nested,
    normalise,
    number,
    quoted,
    storable,
    text,
)
from ledger.wire.refusals import NotFound, Refused

PREFIX = "worker."
ID = number("The todo's number, unless the chat holds just one.")
PAGE = number("Which page of a long text.")
TOKEN = line("The token in the invitation.", 100).needed()
REASON = text("Why.").needed()
CHAT: Shape = {
    "host": terms.HOST.optional(terms.OFFICE),
    "vendor": choice("The chat's vendor.", terms.VENDORS).needed(),
    "native_id": foreign_id("The vendor's own id of the calling chat.").needed(),
}


class Verb(NamedTuple):
    help: str
    fields: Shape
    answer: Callable[..., Json]

    @property
    def http_fields(self) -> Shape:
        return {"chat": nested("The chat that calls.", CHAT).needed(), **self.fields}


VERBS = {
    "enroll": Verb(
        "Fetch the invitation.",
        {"marker": line("The marker in the set-up prompt.", 100).needed(), "page": PAGE},
        enrolment.enroll,
    ),
    "accept": Verb(
        "Accept, and get the envelope.", {"token": TOKEN, "page": PAGE}, enrolment.accept
    ),
    "decline": Verb("Refuse an invitation.", {"token": TOKEN, "reason": REASON}, enrolment.decline),
    "take": Verb("Take an open todo.", {"id": terms.TODO, "page": PAGE}, enrolment.take),
    "list": Verb("List held and open todos.", {}, browsing.list_todos),
    "show": Verb("Read a todo.", {"id": ID, "page": PAGE}, browsing.show),
    "note": Verb("Record progress.", {"id": ID, "text": text("The note.").needed()}, results.note),
    "ask": Verb(
        "Ask the owner.", {"id": ID, "question": text("The question.").needed()}, results.ask
    ),
    "done": Verb(
        "Record the result.",
        {
            "id": ID,
            "report": text("What was done, how it was checked, and what is left.").needed(),
            "unpushed": text("Why its commits cannot be pushed.", 10_000),
        },
        results.done,
    ),
    "release": Verb("Give the todo back.", {"id": ID, "reason": REASON}, results.release),
    "add": Verb(
        "File a follow-up.", {"title": terms.TITLE.needed(), "body": terms.BODY}, results.add
    ),
}


def verb_named(name: str) -> Verb:
    if name not in VERBS:
        raise NotFound(f"There is no verb {quoted(name)}. The verbs are {', '.join(VERBS)}.")
    return VERBS[name]


def _caller(host: str, vendor: str, native_id: str, **circumstances: Any) -> Caller:
    return Caller(named(Host, host), vendor, native_id, **circumstances)


def answer_request(name: str, body: Any) -> Json:
    verb = verb_named(name)
    values = normalise(verb.http_fields, body, name)
    return verb.answer(_caller(**values.pop("chat")), **values)


def answer_call(host: str, call: Json, link: Link | None = None) -> Json:
    """A refusal is an answer. Anything else that is raised makes `todo` wait or spool."""
    caller, refused = None, False
    try:
        chat = {"host": host, "vendor": call.get("vendor"), "native_id": call.get("native_id")}
        caller = _caller(
            **normalise(CHAT, chat, "The call"),
            spooled=bool(call.get("spooled")),
            waited=max(0, call.get("waited") or 0),
            made_at=call.get("made_at"),
            carried_by=link,
        )
        verb = verb_named(call["verb"])
        params = {k: storable(v) if isinstance(v, str) else v for k, v in call["params"].items()}
        answer = verb.answer(caller, **normalise(verb.fields, params, call["verb"]))
    except Refused as refusal:
        answer, refused = {"ok": False, "text": refusal.message}, True
    if caller and caller.spooled and not answer["ok"]:
        told = spooled.tell_chat(caller, call["verb"], answer["text"])
        if refused and not told:
            spooled.tell_owner(caller, call["verb"], call["params"], answer["text"])
    return answer
