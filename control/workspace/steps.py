"""An assignment's way from request to result, each step with its time."""

from datetime import datetime
from typing import NamedTuple

from ledger.models import Assignment, Event

ENDINGS = {
    "resolved": "done",
    "declined": "waiting",
    "failed": "trouble",
    "expired": "trouble",
    "cancelled": "plain",
}


class Step(NamedTuple):
    label: str
    at: datetime | None  # None while it is still to come
    tone: str = "plain"


def steps_of(assignment: Assignment) -> list[Step]:
    events = Event.objects.filter(table="assignment", row=assignment.pk)
    reached = dict(events.values_list("kind", "at"))
    waiting = "Launched" if assignment.launches else "Offered"
    steps = [
        Step("Requested", assignment.created_at),
        Step(waiting, reached.get("assignment.awaiting_session")),
        Step("Chat found", reached.get("assignment.enrolling")),
        Step("Invited", reached.get("assignment.dispatched")),
        Step("Accepted", assignment.accepted_at, "working"),
    ]
    if assignment.is_active:
        return [*steps, Step("Result", None)]
    return [*(step for step in steps if step.at), _ending(assignment)]


def _ending(assignment: Assignment) -> Step:
    state = getattr(assignment, "dispatch", assignment).state
    overruled = {"stolen": "Taken back", "closed": "Closed for it", "released": "Given back"}
    if state in overruled:
        return Step(overruled[state], assignment.ended_at)
    return Step(assignment.state.capitalize(), assignment.ended_at, ENDINGS[assignment.state])
