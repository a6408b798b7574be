"""Getting a todo to a worker, talking to it, and taking the todo back."""

from datetime import datetime
from typing import Any

from control.operations import queue
from control.operations.binding import handles
from fleet.launch import launches
from fleet.launch.options import options
from fleet.launch.plans import plan_for, what_follows
from fleet.queue import readiness, times
from fleet.queue.readiness import placed_now
from fleet.queue.rules import Spot
from fleet.worker import replies
from ledger.commands import assignments, overrides
from ledger.commands.assignments import Plan
from ledger.commands.core import Origin
from ledger.commands.queue import Obstacle
from ledger.queries import answers
from ledger.queries.children import planning_of
from ledger.queries.lookups import assignment_numbered, live_dispatch
from ledger.queries.shapes import assignment_json, session_json, todo_json
from ledger.queries.standing import former_chats, stopping_note
from ledger.wire.fields import Json, storable
from ledger.wire.refusals import Refused
from ledger.wire.terms import Mode


def plan_run(id: int, when_ready: bool | None = None, at: str = "", **request: Any) -> Json:
    plan = plan_for(id, **request)
    if at and when_ready is False:
        raise Refused("A todo that starts at a time waits in the queue. Leave out when_ready.")
    if not (at or plan.any_host or plan.any_vendor if when_ready is None else when_ready):
        return {"id": id, "plan": plan}
    if plan.mode != Mode.REMOTE:
        raise Refused("The queue starts new chats by itself. Leave out mode and candidate.")
    if at:
        return {"id": id, "plan": plan, "holds": {}, "at": times.moment_of(at)}
    return {"id": id, "plan": plan, "holds": readiness.foreseen(id, plan)}


@handles("run", plan_run)
def run(
    origin: Origin,
    id: int,
    plan: Plan,
    holds: dict[Spot, Obstacle] | None = None,
    at: datetime | None = None,
) -> answers.Ran:
    """It is queued if its checkouts were looked at for that."""
    if holds is None:
        assignment = assignments.prepare(origin, id, placed_now(id, plan))
        return {"assignment": assignment_json(assignment), "message": what_follows(assignment)}
    added = queue.add(origin, {id: plan}, {id: holds}, at)
    [entry], unstarted = added["items"], "No worker has accepted yet."
    told = [added["message"], entry["waits_for"]["text"], unstarted, *added["problems"]]
    return {"entry": entry, "message": " ".join(dict.fromkeys(told))}


def plan_handover(id: int, reason: str, **request: Any) -> Json:
    held = live_dispatch(id)
    if held and held.project and not held.todo.project_id:
        request.setdefault("project", held.project.name)
    if held:
        request.setdefault("plan", bool(planning_of(held)) and not request.get("changes"))
        request.setdefault("changes", held.changes)
    if held and (run := held.assignment):
        request = {"max_minutes": run.max_minutes, "max_tokens": run.max_tokens, **request}
    plan = placed_now(id, plan_for(id, **request))
    if held and held.session.can_be_reached:
        launches.require_startable(id, plan)
    worker = replies.look_at_worker(id)
    return {
        "id": id,
        "plan": plan,
        "reason": reason,
        "last_words": storable(worker.last_words) if worker else "",
    }


@handles("handover", plan_handover)
def hand_over(origin: Origin, id: int, plan: Plan, last_words: str, reason: str) -> answers.Started:
    assignment = overrides.hand_over(origin, id, plan, last_words, reason)
    away = [chat for chat in former_chats(id) if chat.note and not chat.session.host.reachable]
    told = " ".join([what_follows(assignment), *(chat.warning for chat in away)])
    return {"assignment": assignment_json(assignment), "message": told}


def look_at_worker(id: int, **reply: Any) -> Json:
    return {**reply, "todo_id": id, "worker": replies.look_at_worker(id)}


@handles("cancel")
def cancel(origin: Origin, assignment_id: int, reason: str = "") -> answers.OneAssignment:
    return {"assignment": assignment_json(assignments.cancel(origin, assignment_id, reason))}


@handles("steal")
def steal(origin: Origin, id: int, reason: str) -> answers.OneTodo:
    return {"todo": todo_json(overrides.steal(origin, id, reason))}


@handles("stop")
def stop(origin: Origin, id: int, session_id: int | None = None) -> answers.Stopped:
    if not (session := overrides.stop(origin, id, session_id)):
        return {"session": None, "message": f"The launch of #{id} is cancelled."}
    owes = (held := live_dispatch(id)) and held.session == session
    owed = f" Its result stays owed until you steal or close #{id}." if owes else ""
    return {"session": session_json(session), "message": stopping_note(session) + owed}


@handles("bind")
def bind(origin: Origin, id: int, session_id: int, reason: str) -> answers.Bound:
    dispatch = overrides.rebind(origin, id, session_id, reason)
    return {"todo": todo_json(dispatch.todo), "session": session_json(dispatch.session)}


@handles("assignments/{id}")
def show_assignment(id: int) -> answers.OneAssignment:
    return {"assignment": assignment_json(assignment_numbered(id))}


handles("reply", look_at_worker)(replies.reply)
handles("options")(options)
