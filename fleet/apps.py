from typing import Any

from django.apps import AppConfig

from fleet.nudges import nudge


class FleetConfig(AppConfig):
    name = "fleet"

    def ready(self) -> None:
        from ledger.commands.core import committed

        committed.connect(_pass_on)


def _pass_on(kinds: set[str], **_: Any) -> None:
    nudge("events")
    if kinds != {"todo.added"}:  # the commonest change makes nothing due
        nudge("heartbeat")
