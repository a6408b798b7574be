"""Where a todo stands, as one word, one shape and one colour."""

from typing import NamedTuple

from ledger.models import Assignment, Dispatch, Todo


class Standing(NamedTuple):
    stage: str  # the board's column
    label: str
    glyph: str  # a symbol of glyphs.svg
    tone: str = "plain"  # a colour of todos.css

    @property
    def is_routine(self) -> bool:
        """A worker has it, or is about to, and wants nothing of you."""
        return self.stage in ("starting", "working") and self.tone in ("plain", "working")


OPEN = Standing("open", "Open", "open")
READY = OPEN._replace(label="Ready")
BLOCKED = Standing("blocked", "Blocked", "blocked")
STARTING = Standing("starting", "Starting", "starting")
AWAITS_OWNER = Standing("starting", "Starting, needs you", "starting", "waiting")
WORKING = Standing("working", "Working", "working", "working")
ASKING = Standing("working", "Asks you", "waiting", "waiting")
DONE = Standing("done", "Done", "done", "done")
DROPPED = Standing("done", "Dropped", "dropped")
STAGES = (READY, BLOCKED, STARTING, WORKING, DONE)

READINGS = {
    "working": WORKING,
    "idle": Standing("working", "Idle", "working"),
    "needs_input": Standing("working", "Waiting for you", "waiting", "waiting"),
    "error": Standing("working", "Error", "trouble", "trouble"),
    "stopped": Standing("working", "Stopped", "trouble"),
    "unknown": Standing("working", "Accepted, no reading", "working"),
}


def standing_of(todo: Todo, assignment: Assignment | None, dispatch: Dispatch | None) -> Standing:
    """From its active assignment and its live dispatch."""
    if todo.status == Todo.Status.DONE:
        return DROPPED if todo.outcome == Todo.Outcome.DROPPED else DONE
    if dispatch and dispatch.holds:
        activity = dispatch.session.activity
        asks = dispatch.question_id and activity not in ("needs_input", "error", "unknown")
        return ASKING if asks else READINGS[activity]
    if not assignment:
        return OPEN
    if session := assignment.session:
        return AWAITS_OWNER if session.activity in ("needs_input", "error") else STARTING
    return AWAITS_OWNER if assignment.waits_for_owner else STARTING
