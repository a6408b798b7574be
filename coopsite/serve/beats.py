"""The part that runs the heartbeat."""

import os

from coopsite import heartbeat
from coopsite.serve.pulses import Pulses


def run(name: str, pulses: Pulses) -> None:
    # Workers inherit this process's environment, and Coop's settings may hold secrets.
    for variable in list(os.environ):
        if variable.startswith(("COOP_", "DJANGO_SETTINGS_")) and variable != "COOP_HOME":
            del os.environ[variable]
    heartbeat.run(lambda: pulses.beat(name))
