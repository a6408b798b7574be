"""The worker's door: what `todo` can ask, whether a link carries the call or HTTP does."""

from collections.abc import Callable
from typing import Any

from fleet.links.link import Link
from fleet.worker import browsing, enrolment, results, spooled
from fleet.worker.callers import Caller
from ledger.models import Host
from ledger.queries.lookups import named
from ledger.wire import terms
from ledger.wire.fields import Json, Shape, choice, foreign_id, nested, normalise, quoted
from ledger.wire.refusals import Forbidden, NotFound, Refused
from ledger.wire.worker_verbs import VERBS, Verb

PREFIX = "worker."
CHAT: Shape = {
    "host": terms.HOST.optional(terms.OFFICE),
    "vendor": choice("The chat's vendor.", terms.VENDORS).needed(),
    "native_id": foreign_id("The vendor's own id of the calling chat.").needed(),
}
HANDLERS: dict[str, Callable[..., Json]] = {
    "enroll": enrolment.enroll,
    "accept": enrolment.accept,
    "decline": enrolment.decline,
    "take": enrolment.take,
    "list": browsing.list_todos,
    "show": browsing.show,
    "note": results.note,
    "ask": results.ask,
    "done": results.done,
    "release": results.release,
    "add": results.add,
    "drop": results.drop,
}


def http_fields(verb: Verb) -> Shape:
    return {"chat": nested("The chat that calls.", CHAT).needed(), **verb.fields}


def verb_named(name: str) -> Verb:
    if name not in VERBS:
        raise NotFound(f"There is no verb {quoted(name)}. The verbs are {', '.join(VERBS)}.")
    return VERBS[name]


def _caller(host: str, vendor: str, native_id: str, **circumstances: Any) -> Caller:
    return Caller(named(Host, host), vendor, native_id, **circumstances)


def answer_request(name: str, body: Any) -> Json:
    values = normalise(http_fields(verb_named(name)), body, name)
    return _answer(VERBS[name], _caller(**values.pop("chat")), values)


def _answer(verb: Verb, caller: Caller, params: Json) -> Json:
    try:
        return HANDLERS[verb.name](caller, **params)
    except (NotFound, Forbidden) as unbound:
        is_live_report = verb.spooled and not caller.spooled
        if is_live_report and (
            kept := spooled.keep_if_forgotten(caller, verb.name, params, unbound.message)
        ):
            return kept
        raise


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
        answer = _answer(verb, caller, verb.params(call["params"]))
    except Refused as refusal:
        answer, refused = {"ok": False, "text": refusal.message}, True
    if caller and caller.spooled and not answer["ok"]:
        told = spooled.tell_chat(caller, call["verb"], answer["text"])
        if refused and not told:
            spooled.tell_owner(caller, call["verb"], call["params"], answer["text"])
    return answer
