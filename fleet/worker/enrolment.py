"""How a chat comes to hold a todo: enroll, accept, decline and take."""

import re

from fleet.evidence.assessment import at_acceptance
from fleet.launch.launches import launch_of
from fleet.launch.options import lies_in
from fleet.launch.plans import folder_of
from fleet.nudges import nudge
from fleet.vendors import vendor_named
from fleet.vendors.interface import Identity, NotStarted
from fleet.worker import branches, receipts, shelves, texts
from fleet.worker.callers import Caller
from fleet.worker.envelope import standing
from ledger.commands import assignments, invitations, messages, sessions
from ledger.commands.core import writing
from ledger.models import Assignment, Dispatch, Message
from ledger.queries import lookups
from ledger.wire.fields import Json
from ledger.wire.refusals import Conflict, Forbidden
from ledger.wire.terms import Mode

NOT_INVITED = "This chat was not invited with that marker. It has no work to do."


def enroll(caller: Caller, marker: str, page: int = 1) -> Json:
    assignment = lookups.assignment_marked(marker)
    if not (assignment and _is_invited(caller, assignment)):
        raise Forbidden(NOT_INVITED)
    native_id = caller.native_id
    folder = caller.session.folder if caller.session else caller.identity.folder
    with writing():
        if assignment.mode == Mode.MANUAL:
            checkout = folder_of(assignment.project, caller.host, folder)
            assignments.begin(assignment.pk, not_pulled=texts.ALREADY_OPEN)
            invitations.relocate(assignment.pk, caller.vendor, caller.host, checkout)
        session = assignments.found(assignment.pk, native_id, folder)
        if session.native_id != native_id:
            raise Forbidden(NOT_INVITED)
        dispatch = invitations.enroll(caller.origin, assignment.pk)
        for message in Message.objects.filter(assignment=assignment, kind=Message.Kind.SET_UP):
            messages.mark_delivered(message.pk)
    if not assignment.launches:
        nudge("heartbeat")  # it rests while it waits for the owner, and has a chat to watch now
    if not dispatch:
        raise Conflict(texts.no_work(lookups.assignment_numbered(assignment.pk)))
    return _answer(dispatch, page)


def _is_invited(caller: Caller, assignment: Assignment) -> bool:
    """A marker can turn up in other transcripts, so having it is not enough."""
    if assignment.session:
        return caller.session == assignment.session
    if assignment.mode == Mode.MANUAL:
        if not assignment.is_active:
            raise Conflict(texts.no_work(assignment))
        return True
    same_place = (caller.vendor, caller.host) == (assignment.vendor, assignment.host)
    if not same_place or assignment.mode == Mode.EXISTING or not assignment.expires_at:
        return False
    try:
        launched = vendor_named(caller.vendor).find(caller.link, launch_of(assignment))
    except NotStarted:
        return False
    if launched == caller.claimed_id:
        # That says all that the vendor's other records would.
        caller.identity = Identity(caller.claimed_id, assignment.folder, "", assignment.prompt)
    if launched:
        return launched == caller.native_id
    return assignment.prompt in caller.identity.first_prompt


def _answer(dispatch: Dispatch, page: int) -> Json:
    answer: Json = {"ok": dispatch.is_live, "text": standing(dispatch, page)}
    # The lock is that of the launch that made the chat, which may have ended without acceptance.
    if dispatch.holds and (
        first := Assignment.objects.filter(session=dispatch.session_id).order_by("id").first()
    ):
        answer["unlock"] = first.marker
    return answer


def _invitation(caller: Caller, token: str) -> Dispatch:
    dispatch = invitations.invitation(token, caller.session.pk if caller.session else None)
    if not dispatch.assignment:
        receipts.collect(caller, dispatch.session)
    return dispatch


def accept(caller: Caller, token: str, page: int = 1) -> Json:
    offered = _invitation(caller, token)
    place = (caller.host, offered.project, offered.folder)
    found = {} if offered.holds else at_acceptance(caller.link, *place)
    dispatch = invitations.accept(caller.origin, token, offered.session_id, found)
    if dispatch.state == Dispatch.State.INVITED:
        fresh = texts.invitation(dispatch)
        return {
            "ok": False,
            "text": f"Not accepted yet: the todo has changed. Read it again.\n\n{fresh}",
        }
    return _answer(_prepared(caller, dispatch), page)


def _prepared(caller: Caller, dispatch: Dispatch) -> Dispatch:
    """With its checkout on its own branch, if it has one, and its unfinished work back there."""
    dispatch = branches.enter(caller.link, dispatch)
    shelves.bring_back(caller.link, dispatch)
    return dispatch


def decline(caller: Caller, token: str, reason: str) -> Json:
    offered = _invitation(caller, token)
    dispatch = invitations.decline(caller.origin, token, offered.session_id, reason)
    if dispatch.is_live:
        fresh = texts.invitation(dispatch)
        return {"ok": False, "text": f"Your answer is sent, but there is a newer reply.\n\n{fresh}"}
    return {"ok": True, "text": texts.ended(dispatch)}


def take(caller: Caller, id: int, page: int = 1) -> Json:
    if _was_launched(caller):
        raise Forbidden(invitations.CANNOT_TAKE)
    folder = caller.identity.folder
    around = [c for c in caller.host.checkouts.select_related("project") if lies_in(folder, c.path)]
    checkout = max(around, key=lambda checkout: len(checkout.path), default=None)
    project, path = (checkout.project, checkout.path) if checkout else (None, folder)
    found = at_acceptance(caller.link, caller.host, project, path)
    origin = caller.origin
    with writing():
        session = sessions.session_for(caller.vendor, caller.host.pk, caller.native_id, folder)
        dispatch = invitations.take(origin, id, session, project, path, found)
    return _answer(_prepared(caller, dispatch), page)


def _was_launched(caller: Caller) -> bool:
    """Also for a chat that Coop has launched and not yet found."""
    markers = re.findall(r"\b[0-9a-f]{24}\b", caller.identity.first_prompt)[:10]
    return any(each and each.launches for each in map(lookups.assignment_marked, markers))
