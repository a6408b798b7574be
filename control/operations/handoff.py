"""Getting a todo to a worker, talking to it, and taking the todo back."""

from typing import Any

from control.operations.declaration import OPERATOR_AND_CHIEF, Command, Read
from fleet.launch.options import options
from fleet.launch.plans import plan_for, what_follows
from fleet.worker import replies
from ledger.commands import assignments, overrides
from ledger.commands.assignments import Plan
from ledger.commands.core import Origin
from ledger.models import Assignment
from ledger.queries.lookups import assignment_numbered, live_dispatch
from ledger.queries.shapes import assignment_json, session_json, todo_json
from ledger.wire import terms
from ledger.wire.facade import ACTIONS
from ledger.wire.fields import Json, Shape, choice, number, storable


def _fields_of(action: str) -> Shape:
    return {name: field for name, field in ACTIONS[action].fields.items() if name != "kind"}


RUN: Shape = {
    **_fields_of("run"),
    "project": terms.PROJECT._replace(help="The project, unless the todo names one; or :none."),
    "mode": choice("How to get a chat: remote, or existing with a candidate.", terms.MODES),
}


def _started(assignment: Assignment) -> Json:
    return {"assignment": assignment_json(assignment), "message": what_follows(assignment)}


def plan(id: int, **request: Any) -> Json:
    return {"id": id, "plan": plan_for(id, **request)}


def run(origin: Origin, id: int, plan: Plan) -> Json:
    return _started(assignments.prepare(origin, id, plan))


def plan_handover(id: int, reason: str, **request: Any) -> Json:
    held = live_dispatch(id)
    if held and held.project and not held.todo.project_id:
        request.setdefault("project", held.project.name)
    if held:
        request.setdefault("changes", held.changes)
    planned = plan(id, **request)
    worker = replies.look_at_worker(id)
    return {
        **planned,
        "reason": reason,
        "last_words": storable(worker.last_words) if worker else "",
    }


def hand_over(origin: Origin, id: int, plan: Plan, last_words: str, reason: str) -> Json:
    return _started(overrides.hand_over(origin, id, plan, last_words, reason))


def look_at_worker(id: int, body: str) -> Json:
    return {"todo_id": id, "body": body, "worker": replies.look_at_worker(id)}


def cancel(origin: Origin, assignment_id: int, reason: str = "") -> Json:
    return {"assignment": assignment_json(assignments.cancel(origin, assignment_id, reason))}


def steal(origin: Origin, id: int, reason: str) -> Json:
    return {"todo": todo_json(overrides.steal(origin, id, reason))}


def stop(origin: Origin, id: int) -> Json:
    session = overrides.stop(origin, id)
    owed = " Its result stays owed until you steal or close the todo." if live_dispatch(id) else ""
    stopping = f"Coop is stopping the chat of #{id}.{owed}"
    return {
        "session": session_json(session) if session else None,
        "message": stopping if session else f"The launch of #{id} is cancelled.",
    }


def bind(origin: Origin, id: int, session_id: int, reason: str) -> Json:
    dispatch = overrides.rebind(origin, id, session_id, reason)
    return {"todo": todo_json(dispatch.todo), "session": session_json(dispatch.session)}


COMMANDS = {
    "run": Command(ACTIONS["run"].help, RUN, run, plan),
    "reply": Command(ACTIONS["reply"].help, _fields_of("reply"), replies.reply, look_at_worker),
    "cancel": Command(
        ACTIONS["cancel"].help, {**_fields_of("cancel"), "reason": terms.REASON}, cancel
    ),
    "steal": Command(
        "Take a todo back from its worker, which is told. The todo is open again.",
        {"id": terms.TODO, "reason": terms.REASON.needed()},
        steal,
        roles=OPERATOR_AND_CHIEF,
    ),
    "stop": Command("Stop a todo's chat, if Coop launched it.", {"id": terms.TODO}, stop),
    "handover": Command(
        "Stop a todo's chat, take the todo back and run it elsewhere, in one step.",
        {
            **RUN,
            "changes": terms.CHANGES._replace(help="As before, unless you say."),
            "reason": terms.REASON.optional("It is handed over to another chat."),
        },
        hand_over,
        plan_handover,
    ),
    "bind": Command(
        "Record that a known chat is the one that holds a todo.",
        {
            "id": terms.TODO,
            "session_id": number("The session's number in the ledger.").needed(),
            "reason": terms.REASON.needed(),
        },
        bind,
    ),
}

READS = {
    "options": Read(ACTIONS["options"].help, ACTIONS["options"].fields, options),
    "assignments/{id}": Read(
        "One assignment as it stands.",
        {"id": terms.ASSIGNMENT},
        lambda id: {"assignment": assignment_json(assignment_numbered(id))},
    ),
}
