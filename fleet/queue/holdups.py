"""Which queued todos wait because a worker waits for the owner."""

from collections.abc import Collection
from dataclasses import replace
from typing import TypedDict

from fleet.queue import facts, rules
from ledger.models import Dispatch, Shelf, Todo
from ledger.queries.notifications import ALARMS, standing
from ledger.queries.queue import waiting
from ledger.queries.standing import ASKING, derive, facts_of
from ledger.wire.wording import counted


class Holdup(TypedDict):
    count: int
    text: str
    way_out: str | None  # if stopping it would let others start: what becomes of its work


def of_todos(todos: Collection[Todo]) -> dict[int, Holdup]:
    """For those that need the owner, by their standing or by an escalation, and hold others up."""
    if not (todos and waiting().exists()):
        return {}
    alarmed = set(standing(*ALARMS).filter(todo__in=todos).values_list("todo", flat=True))
    stuck = [
        (each.dispatch, stands)
        for each in facts_of(todos).values()
        if each.dispatch and each.dispatch.holds
        if (stands := derive(each)).needs_owner or each.todo.pk in alarmed
    ]
    if not stuck:
        return {}
    known, found = facts.gather(list(waiting())), dict[int, Holdup]()
    for dispatch, stands in stuck:
        leaves = stands.name == ASKING.name and _is_being_set_aside(dispatch)
        crowded = set() if leaves else _crowded_out(known, dispatch.todo_id)
        if held := _with_followers(known, {dispatch.todo_id, *crowded}) - {dispatch.todo_id}:
            can_end = "stop" in stands.actions or stands.is_stranded
            found[dispatch.todo_id] = {
                "count": len(held),
                "text": f"It holds up {counted(len(held), 'todo')}: {rules.numbers(held)}.",
                "way_out": what_becomes_of_its_work(dispatch) if crowded and can_end else None,
            }
    return found


def what_becomes_of_its_work(dispatch: Dispatch) -> str:
    if dispatch.coop_sets_aside and not _cannot_be_set_aside(dispatch):
        return "Its unfinished work is set aside on a branch, and comes back when you run it again."
    return "Its files and commits stay in the checkout as they are, and the next worker finds them."


def _cannot_be_set_aside(dispatch: Dispatch) -> bool:
    return dispatch.shelves.filter(state=Shelf.State.HELD).exists()


def _is_being_set_aside(asker: Dispatch) -> bool:
    return asker.coop_sets_aside and not _cannot_be_set_aside(asker)


def _crowded_out(known: rules.Facts, todo_id: int) -> set[int]:
    """The entries that could each start, if only that worker had no place."""
    others = [worker for worker in known.workers if worker.todo_id != todo_id]

    def starts(request: rules.Request, workers: Collection[rules.Worker]) -> bool:
        return bool(rules.decide(replace(known, requests=[request], workers=list(workers))).start)

    return {
        request.todo_id
        for request in known.requests
        if starts(request, others) and not starts(request, known.workers)
    }


def _with_followers(known: rules.Facts, todo_ids: set[int]) -> set[int]:
    found, newest = set(todo_ids), todo_ids
    while newest:
        newest = {r.todo_id for r in known.requests if not newest.isdisjoint(r.blockers)} - found
        found |= newest
    return found
