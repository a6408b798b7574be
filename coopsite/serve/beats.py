"""The part that runs the heartbeat, and beside it the daily backup."""

import logging
import os
import threading
import time

from django.db import connections

from coopsite import config, heartbeat
from coopsite.serve.liveness import Liveness
from coopsite.storage import backups

logger = logging.getLogger(__name__)

BACKUP_LOOK_SECONDS = 1800


def run(name: str, liveness: Liveness) -> None:
    # Workers inherit this process's environment, and Coop's settings may hold secrets.
    for variable in (*config.variables(os.environ), "DJANGO_SETTINGS_MODULE"):
        del os.environ[variable]
    threading.Thread(target=_back_up_daily, daemon=True).start()
    heartbeat.run(lambda: liveness.beat(name))


def _back_up_daily() -> None:
    while True:
        try:
            backups.keep_daily()
        except Exception:
            logger.exception("The daily backup failed")
        connections.close_all()
        time.sleep(BACKUP_LOOK_SECONDS)
