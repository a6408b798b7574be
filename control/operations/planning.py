"""A worker's plan for a todo: seeing it, and queueing its parts."""

from collections.abc import Collection
from typing import Any

from control.operations import queue
from control.operations.binding import handles
from ledger.commands import children
from ledger.commands.core import Origin
from ledger.commands.evidence import judge
from ledger.models import Assignment, Evidence, Todo
from ledger.queries.children import order_of_parts, parts_of, planning_of
from ledger.queries.evidence import to_review
from ledger.queries.lookups import live_dispatch, todo_numbered
from ledger.queries.shapes import todo_json
from ledger.queries.standing import derive, facts_of
from ledger.wire.fields import Json
from ledger.wire.refusals import Conflict
from ledger.wire.run_options import ANY


@handles("todos/{id}/plan")
def show(id: int) -> Json:
    """`result` is that of a plan that waits for approval."""
    todo, order = todo_numbered(id), order_of_parts(id)
    awaited = to_review().filter(dispatch__todo=todo).first() if todo.is_planned else None
    items = [
        {**todo_json(facts.todo), "after": order.get(pk, []), "standing": derive(facts).as_json()}
        for pk, facts in facts_of(parts_of(id)).items()
    ]
    return {"items": items, "result": awaited.pk if awaited else None}


def _planning(todo: Todo) -> Assignment:
    if live_dispatch(todo.pk):
        raise Conflict(f"#{todo.pk} is with its worker, so a plan may still change. Wait for it.")
    if not (todo.is_planned and todo.closed_by and (asked := planning_of(todo.closed_by))):
        raise Conflict(f"#{todo.pk} has no plan. Ask for one: `coop run {todo.pk} --plan`.")
    return asked


def _as_planned(asked: Assignment, chosen: Json) -> Json:
    """A model is one vendor's, so it is not handed to another."""
    usual = {
        "host": ANY if asked.any_host else asked.host.name,
        "vendor": ANY if asked.any_vendor else asked.vendor,
        "effort": asked.effort,
    }
    if asked.model and (usual | chosen)["vendor"] == asked.vendor:
        usual["model"] = asked.model
    return usual | chosen


def _look_ahead(
    id: int, without: Collection[int] = (), result: int | None = None, **chosen: Any
) -> Json:
    asked = _planning(todo_numbered(id))
    if not (ids := [part.pk for part in children.unstarted_parts(id) if part.pk not in without]):
        queueing = None
    else:
        queueing = queue.plans_for(ids, **_as_planned(asked, chosen))
    return {"id": id, "without": without, "result": result, "queueing": queueing}


@handles("plan.approve", _look_ahead)
def approve(
    origin: Origin, id: int, without: Collection[int], result: int | None, queueing: Json | None
) -> Json:
    _planning(todo_numbered(id))
    if not (queueing or to_review().filter(dispatch__todo=id).exists()):
        raise Conflict(f"The plan of #{id} is approved already, and has no part left to queue.")
    judge(origin, id, Evidence.Verdict.GOOD, result)
    children.drop_parts(origin, id, without, f"It was left out of the plan of #{id}.")
    parts = children.unstarted_parts(id)
    if {part.pk for part in parts} != set(queueing["plans"] if queueing else ()):
        raise Conflict(f"The plan of #{id} has just changed, so nothing was queued. Look again.")
    if not queueing:
        return {"items": [], "message": f"#{id} has no part left to queue.", "problems": []}
    children.put_in_order(origin, id, parts)
    return queue.add(origin, **queueing)
