from typing import Any

from django.apps import AppConfig

from fleet.nudges import nudge


class FleetConfig(AppConfig):
    name = "fleet"

    def ready(self) -> None:
        from ledger.commands.core import committed

        committed.connect(_wake_readers)


def _wake_readers(**_: Any) -> None:
    nudge("events")
