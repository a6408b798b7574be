"""What a worker records: notes, questions, results and follow-ups."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial

from fleet.evidence import assessment
from fleet.worker import landings, notices, objections, receipts, texts
from fleet.worker.callers import Caller
from ledger import clock
from ledger.commands import bindings, checks, children, evidence, messages, todos
from ledger.commands.bindings import Excuses
from ledger.commands.core import Origin, Provisional, once
from ledger.commands.landings import abandon as abandon_landing
from ledger.models import Child, Dispatch, Entry
from ledger.queries.children import parts_of, planning_of
from ledger.queries.lookups import dispatch_numbered, live_dispatch
from ledger.wire.facade import digest
from ledger.wire.fields import Json
from ledger.wire.refusals import Refused

MOST_OPTIONS = 10


def _once(owner: object, verb: str, words: object, change: Callable[[], Json]) -> Json:
    """The same words to the same dispatch are the same call, so a retry is harmless."""
    return once(f"worker:{digest([owner, verb, words])}", change)[0]


def _record(
    caller: Caller,
    dispatch: Dispatch,
    verb: str,
    change: Callable[[Origin, int, str], Dispatch],
    words: str,
    confirmation: str,
) -> Json:
    origin = caller.origin
    receipts.collect(caller, dispatch.session)

    def write() -> Json:
        held = dispatch_numbered(dispatch.pk).holds
        after = change(origin, dispatch.pk, words)
        return {"ok": True, "text": f"#{after.todo_id}: {confirmation}" if held else _late(after)}

    return _unless_invited_back(caller, dispatch, _once(dispatch.pk, verb, words, write))


def _unless_invited_back(caller: Caller, dispatch: Dispatch, answer: Json) -> Json:
    """A chat that skipped the invitation must not think that its words have reached the owner."""
    live = None if dispatch.holds or caller.spooled else live_dispatch(dispatch.todo_id)
    if not live or live.holds or live.session_id != dispatch.session_id:
        return answer
    unanswered = notices.invitation_unanswered(live)
    return {"ok": False, "text": f"Your words are in the thread, and nobody is told. {unanswered}"}


def _late(dispatch: Dispatch) -> str:
    return f"Your words are in the thread, and change nothing else. {texts.ended(dispatch)}"


def note(caller: Caller, text: str, id: int | None = None) -> Json:
    return _record(caller, caller.dispatch(id), "note", bindings.note, text, "noted.")


def ask(caller: Caller, question: str, id: int | None = None, option: Sequence[str] = ()) -> Json:
    dispatch, options = caller.dispatch(id), list(filter(None, option))
    if len(options) > MOST_OPTIONS:
        raise Refused(f"A question takes {MOST_OPTIONS} options at most. Keep the likeliest.")
    asked_before = dispatch.entries.filter(type=Entry.Type.QUESTION, body=question).exists()
    if asked_before and dispatch.holds and not (dispatch.question_id or caller.spooled):
        # As a replay, this would leave the chat waiting for a reply that nobody owes it.
        answered = (
            "You asked just that before, and got a reply. To ask again, say what is still open."
        )
        return {"ok": False, "text": answered}
    waiting = f"{texts.owner()} has your question. End your turn; the reply comes as a message."
    return _record(
        caller, dispatch, "ask", partial(bindings.ask, options=options), question, waiting
    )


def _ended_at(caller: Caller) -> datetime:
    return caller.called_at if caller.spooled else clock.now()


def release(caller: Caller, reason: str, id: int | None = None) -> Json:
    dispatch = caller.dispatch(id)
    sighting = assessment.glance(caller.link, dispatch) if dispatch.holds else None

    def give_back(origin: Origin, dispatch_id: int, reason: str) -> Dispatch:
        after = bindings.release(origin, dispatch_id, reason)
        if dispatch.holds:
            evidence.witness(dispatch_id, _ended_at(caller), sighting)
        return after

    confirmation = "given back. Stop working on it."
    return _record(caller, dispatch, "release", give_back, reason, confirmation)


def done(
    caller: Caller, report: str, id: int | None = None, unpushed: str = "", uncommitted: str = ""
) -> Json:
    dispatch, origin = caller.dispatch(id), caller.origin
    # Kept before anything is asked of the host, which may not answer.
    bindings.keep_report(origin, dispatch.pk, report)
    receipts.collect_patiently(caller, dispatch)
    read_in_time = receipts.read_before_reporting(caller, dispatch) if dispatch.holds else 0
    given = Excuses(unpushed.strip(), uncommitted.strip())
    ruling = (
        objections.rule(caller.link, dispatch, given, report)
        if dispatch.holds
        else objections.Ruling()
    )
    sighting, excuses = ruling.sighting, ruling.excuses

    def judge() -> Json:
        current = dispatch_numbered(dispatch.pk)
        if not current.holds:
            return {"ok": True, "text": _late(current)}
        if news := _missed_news(caller, current, receipts.revision_known(current, read_in_time)):
            return Provisional(ok=False, text=news)
        if planning_of(current):
            if not parts_of(current.todo_id).exists():
                return Provisional(ok=False, text=texts.no_parts(current))
            bindings.propose(origin, current, report)
            evidence.witness(current.pk, _ended_at(caller), sighting)
            return {"ok": True, "text": texts.ended(current)}
        if ruling.objection:
            return Provisional(ok=False, text=ruling.objection)
        if found := ruling.to_publish:
            begun = landings.begin(origin, current, caller.called_at, report, found, excuses)
            return Provisional(ok=True, text=begun)
        abandon_landing(current, checks.REPORTED_AGAIN)
        if current.changes and current.project and current.project.check_command:
            tips = (sighting or {}).get("tips", {})
            check = checks.attempt(origin, current, caller.called_at, report, excuses, tips)
            return Provisional(ok=True, text=notices.check_runs(current, check))
        bindings.resolve(origin, current, report, excuses, sighting)
        evidence.witness(current.pk, _ended_at(caller), sighting)
        return {"ok": True, "text": texts.ended(current)}

    return _unless_invited_back(caller, dispatch, _once(dispatch.pk, "done", report, judge))


def _missed_news(caller: Caller, dispatch: Dispatch, known: int) -> str:
    """What to tell a worker that reported without knowing of a reply or an edit."""
    # For a spooled call only messages count: it may be the very one whose answer was lost.
    seen = known if caller.spooled else max(known, dispatch.shown_revision)
    if seen >= dispatch.todo.revision:
        return ""
    if caller.spooled:
        messages.doubt_shown(dispatch)
        return notices.news_follows(dispatch)
    bindings.show_news(caller.origin, dispatch)
    return notices.unseen_news(dispatch, seen)


def add(caller: Caller, title: str, body: str = "", after: Sequence[int] = ()) -> Json:
    """File a todo under the chat's newest: a part of its plan, or a follow-up. It is never run."""
    origin = caller.origin
    own = Dispatch.objects.filter(session=caller.session).select_related("todo__scope", "project")
    newest = own.order_by("id").last()

    def write() -> Json:
        if not newest:
            todo = todos.add(origin, title, body, after=after)
        elif newest.holds and planning_of(newest):
            todo = children.propose(origin, newest, title, body, after)
        else:
            todo = children.add(origin, newest, Child.Kind.FOLLOW_UP, title, body=body, after=after)
        return {"ok": True, "text": f"Filed as #{todo.pk}. {texts.owner()} decides when it runs."}

    return _once(newest.pk if newest else caller.native_id, "add", [title, body, *after], write)


def drop(caller: Caller, part: int, reason: str) -> Json:
    dispatch, origin = caller.dispatch(None), caller.origin

    def write() -> Json:
        children.withdraw(origin, dispatch, part, reason)
        return {"ok": True, "text": f"#{part} is no longer a part of the plan."}

    return _once(dispatch.pk, "drop", part, write)
