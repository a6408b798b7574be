"""What needs the owner, and whether notifications reach him."""

from activity.conversation import Conversation, conversation_of
from activity.notify import inbox
from control.operations.binding import handles
from control.operations.review import for_review
from control.operations.todos import show
from fleet.launch.plans import request_of
from fleet.queue import holdups
from ledger.commands import notifications, overrides
from ledger.commands.core import Origin
from ledger.models import QueueEntry
from ledger.queries import answers
from ledger.queries.evidence import evidence
from ledger.queries.lookups import live_dispatch, newest_assignment, todo_numbered
from ledger.queries.notifications import channels, not_passed
from ledger.queries.questions import open_questions
from ledger.queries.queue import the_queue, waiting
from ledger.queries.rounds import rounds_of
from ledger.queries.shapes import entry_json
from ledger.wire.fields import Json
from ledger.wire.refusals import Conflict, Refused


@handles("inbox.seen")
def seen(
    origin: Origin,
    all: bool,
    ids: list[int] | None = None,
    todo: int | None = None,
    up_to: int | None = None,
) -> Json:
    if [all, ids is not None, todo is not None].count(True) != 1:
        raise Refused("Say what you have seen with exactly one of ids, todo and all.")
    rows = not_passed(*(inbox.NEWS if ids is None else inbox.DISMISSIBLE))
    if ids is not None:
        rows = rows.filter(pk__in=ids)
    elif todo:
        rows = rows.filter(todo_id=todo)
    if up_to:
        rows = rows.filter(pk__lte=up_to)
    return {"seen": notifications.mark_seen(origin, rows)}


@handles("inbox")
def list_inbox() -> Json:
    return {"items": [item.as_json() for item in inbox.items()]}


@handles("control/inbox")
def short_inbox() -> Json:
    """The one read beside the facade that the control token has."""
    shown = ("type", "about", "todo_id", "title", "text")
    return {"items": [{name: item[name] for name in shown} for item in list_inbox()["items"]]}


@handles("todos/{id}/conversation")
def conversation(id: int, files: bool, before: str = "") -> Conversation:
    return conversation_of(todo_numbered(id), before, files)


@handles("make_way")
def make_way(origin: Origin, id: int) -> Json:
    if not ((held := live_dispatch(id)) and held.holds):
        raise Conflict(f"No chat holds #{todo_numbered(id).pk}, so it is in nobody's way.")
    work = holdups.what_becomes_of_its_work(held)
    if held.session.can_be_reached:
        overrides.stop(origin, id)
    overrides.steal(origin, id, "It was stopped, so that the queue could go on.")
    return {"message": f"#{id} is stopped and open again, and the queue goes on. {work}"}


class Card(answers.Detail):
    questions: list[answers.Entry]  # open, and such that a reply would reach who asked
    holds_up: holdups.Holdup | None
    result: Json | None
    request: Json | None  # the fields of `run` with which it is queued, or was last launched
    was_queued: bool
    queue_paused: bool


@handles("todos/{id}/card")
def card(id: int) -> Card:
    shown, todo, last = show(id), todo_numbered(id), newest_assignment(id)
    held = live_dispatch(id) if "reply" in shown["standing"]["actions"] else None
    result = evidence().filter(dispatch=todo.closed_by_id).first() if todo.closed_by_id else None
    asked = waiting().filter(todo=todo).first() or (last if last and last.launches else None)
    return {
        **shown,
        "questions": list(map(entry_json, open_questions(held))) if held else [],
        "holds_up": holdups.of_todos([todo]).get(id),
        "result": for_review(result, rounds_of([id])[id]) if result else None,
        "request": request_of(asked) if asked else None,
        "was_queued": bool(last and QueueEntry.objects.filter(assignment=last).exists()),
        "queue_paused": bool(the_queue().paused),
    }


@handles("channels")
def list_channels() -> Json:
    return {"items": channels()}
