"""The one process that owns the links to hosts, and turns due rows into tasks."""

import logging
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from django.conf import settings
from django.db import close_old_connections, connections

from activity.chief.duty import Supervision
from activity.metering import meter_workers
from activity.morning import Morning
from activity.notify import services
from activity.notify.inbox import Tidying
from activity.notify.outbox import Post
from activity.readings.duty import Readings
from control.telegram import channel as telegram
from control.telegram.poller import Polling
from coopsite import config
from coopsite.serve.liveness import Liveness
from coopsite.storage import backups
from fleet.evidence.gathering import gather_due
from fleet.launch import launches
from fleet.launch.hosts import HostCare
from fleet.launch.retirement import retire_chats
from fleet.links.hub import Hub
from fleet.links.link import Link
from fleet.nudges import Listener, nudge
from fleet.queue import repeats
from fleet.queue.duty import run_queue
from fleet.scheduler import Beat, Dispatcher, woken_by
from fleet.worker import delivery
from fleet.worker.branches import switch_checkouts
from fleet.worker.checks import tend_checks
from fleet.worker.landings import land_due
from fleet.worker.pull_requests import watch_pull_requests
from fleet.worker.shelves import tend_shelves
from fleet.worker.verbs import answer_call
from ledger import clock
from ledger.commands import places
from ledger.models import Host
from ledger.search import index
from ledger.wire.fields import Json, storable

logger = logging.getLogger(__name__)

Duty = Callable[[Beat], None]
# With nothing under way, only a lost nudge or a distant deadline is left to look for.
REST_SECONDS = 10
# A gap between beats that only sleep explains.
SLEEP_SECONDS = 30
WORKERS_ANSWERED_AT_ONCE = 32
BACKUP_LOOK_SECONDS = 1800


def duties() -> list[Duty]:
    return [
        launches.stop_chats,
        launches.start_chats,
        launches.search_for_chats,
        retire_chats,
        delivery.deliver_messages,
        delivery.lapse_invitations,
        tend_checks,
        land_due,
        gather_due,
        HostCare(),
        readings := Readings(),
        meter_workers,
        Supervision(readings),
        tend_shelves,
        switch_checkouts,
        watch_pull_requests,
        repeats.make_due,
        run_queue,
        Morning(),
        Tidying(),
        _index_todos,
        Polling(),
        Post([*services.channels(), *telegram.channels()]),
        telegram.Editing(),
    ]


@woken_by("todo.edited", "todo.redacted", "import.*")
def _index_todos(beat: Beat) -> None:
    if index.is_behind():
        beat.start(index.catch_up, lane="search")


class Heartbeat:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._duties = duties()
        self._dispatcher = Dispatcher()
        self._awake_since = self._last_beat = clock.now()

    def beat(self) -> float:
        """Gives the seconds until the next beat, unless a nudge comes first."""
        now = clock.now()
        longest_gap = SLEEP_SECONDS + settings.COOP.heartbeat_seconds
        if not 0 <= (now - self._last_beat).total_seconds() < longest_gap:
            self._awake_since = now
        self._last_beat = now
        self._dispatcher.forget_finished()
        awake_seconds = (now - self._awake_since).total_seconds()
        beat = Beat(now, awake_seconds, self._look_at_hosts(), self._hub, self._dispatcher)
        for duty in self._duties:
            try:
                duty(beat)
            except Exception:
                logger.exception("A duty failed; the others go on.")
                beat.again_in()
        return float(max(settings.COOP.heartbeat_seconds, min(beat.next_in, REST_SECONDS)))

    def _look_at_hosts(self) -> dict[int, Host]:
        hosts = {host.pk: host for host in Host.objects.filter(archived=False)}
        self._hub.keep({host.name: host.ssh_target for host in hosts.values()})
        for host in hosts.values():
            facts, problem, _ = self._hub.status(host.name)
            seen = {
                "reachable": bool(facts),
                "problem": "" if facts else storable(problem),
                "facts": facts._asdict() if facts else host.facts,
            }
            if any(getattr(host, name) != value for name, value in seen.items()):
                places.observe_host(host.pk, **seen)
                host.refresh_from_db()
        return hosts


def _answer_worker(link: Link, call: Json) -> Json:
    close_old_connections()
    return answer_call(link.host, call, link)


def _beat_for_ever(alive: Callable[[], None]) -> None:
    # These threads last, and so do their connections to the database.
    answering = ThreadPoolExecutor(WORKERS_ANSWERED_AT_ONCE)
    hub: Hub = Hub(
        settings.COOP_HOME,
        settings.COOP.ssh_config,
        lambda host, call: answering.submit(_answer_worker, hub.link(host), call).result(),
        lambda: nudge("heartbeat"),
    )
    with closing(Listener("heartbeat")) as listener, hub:
        heartbeat = Heartbeat(hub)
        while True:
            close_old_connections()
            try:
                pause = heartbeat.beat()
            except Exception:
                logger.exception("A beat failed.")
                pause = settings.COOP.heartbeat_seconds
            alive()
            listener.wait(pause)


def run(name: str, liveness: Liveness) -> None:
    # Workers inherit this process's environment, and Coop's settings may hold secrets.
    for variable in (*config.variables(os.environ), "DJANGO_SETTINGS_MODULE"):
        del os.environ[variable]
    threading.Thread(target=_back_up_daily, daemon=True).start()
    _beat_for_ever(lambda: liveness.beat(name))


def _back_up_daily() -> None:
    while True:
        try:
            backups.keep_daily()
        except Exception:
            logger.exception("The daily backup failed")
        connections.close_all()
        time.sleep(BACKUP_LOOK_SECONDS)
