"""`--wait`: an assignment's steps as they happen."""

import time

from control.client.cli.frame import Cli, Failed
from control.client.cli.listing import assignment_text, entry_text, runtime_text
from control.client.cli.terminal import local_time, styled
from control.client.transport import Json
from ledger.wire.terms import ACTIVE_STATES

STEPS = {
    "assignment.awaiting_session": "Waiting for the chat",
    "assignment.enrolling": "The chat is there",
    "assignment.dispatched": "The chat has its invitation",
    "dispatch.accepted": "The chat has accepted",
}


def follow(cli: Cli, assignment: Json) -> Json:
    """Gives the assignment once it has ended. A restart of Coop is waited out."""
    story, away = _Story(cli, assignment), False
    while assignment["state"] in ACTIVE_STATES:
        try:
            story.catch_up()
            assignment = cli.read(f"assignments/{assignment['id']}")["assignment"]
            if assignment["state"] not in ACTIVE_STATES:
                story.catch_up(wait=0)
            away = False
        except Failed as failure:
            if failure.error["code"] not in ("unreachable", "busy"):
                raise
            if not away:
                cli.say(
                    "Coop is not answering. Still waiting; Ctrl-C stops that, and not the work."
                )
            away = True
            time.sleep(0.5)
    cli.say(assignment_text(assignment))
    return {"assignment": assignment}


class _Story:
    def __init__(self, cli: Cli, assignment: Json) -> None:
        self._cli, self._todo, self._since = cli, assignment["todo_id"], assignment["created_at"]
        self._after = 0
        self._trouble: str | None = None

    def catch_up(self, wait: int = 2) -> None:
        events = self._cli.read("events", todo=self._todo, after=self._after, limit=1000, wait=wait)
        shown = self._cli.read(f"todos/{self._todo}")
        self._after = events["next"]
        entries = {entry["id"]: entry for entry in shown["thread"]}
        for event in events["items"]:
            if event["at"] < self._since:
                continue
            if step := STEPS.get(event["kind"]):
                self._cli.say(f"{styled(local_time(event['at'], '%H:%M:%S'), 'dim')}  {step}")
            elif event["kind"].startswith("entry.") and event["row"] in entries:
                self._cli.say(entry_text(entries[event["row"]]))
        self._mention_trouble(shown["session"]["runtime"] if shown["session"] else {})

    def _mention_trouble(self, runtime: Json) -> None:
        stuck = runtime.get("activity") in ("needs_input", "error")
        trouble = runtime["waiting_on"] if stuck else None
        if trouble and trouble != self._trouble:
            self._cli.say(runtime_text(runtime))
        self._trouble = trouble
