from typing import Any

from django.apps import AppConfig

from fleet.nudges import nudge

# A beat would only take time from the request.
NOTHING_FALLS_DUE = {"todo.added", "entry.note", "entry.report"}
# While a chat is launched the heartbeat does not rest, and its next beat is soon enough.
STEPS_OF_A_LAUNCH = {
    "assignment.awaiting_session",
    "session.found",
    "assignment.enrolling",
    "assignment.dispatched",
    "dispatch.invited",
}


class FleetConfig(AppConfig):
    name = "fleet"

    def ready(self) -> None:
        from ledger.commands.core import committed

        committed.connect(_pass_on)


def _pass_on(kinds: set[str], **_: Any) -> None:
    nudge("events")
    if kinds - NOTHING_FALLS_DUE - STEPS_OF_A_LAUNCH:
        nudge("heartbeat")
