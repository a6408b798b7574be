from typing import Any

from django.apps import AppConfig

from fleet.nudges import nudge

# A beat would only take time from the request. The last is a task's, whose end brings one anyway.
NOTHING_FALLS_DUE = {"todo.added", "entry.note", "entry.report", "assignment.awaiting_session"}


class FleetConfig(AppConfig):
    name = "fleet"

    def ready(self) -> None:
        from ledger.commands.core import committed

        committed.connect(_pass_on)


def _pass_on(kinds: set[str], **_: Any) -> None:
    nudge("events")
    if kinds - NOTHING_FALLS_DUE:
        nudge("heartbeat")
