"""The heartbeat's part in readings: which chats are watched, and which have changed."""

import secrets
import time
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from activity.readings import task
from activity.readings.watcher import Chat, Look, Watcher
from fleet.scheduler import BINDING_ENDS, Beat, woken_by
from ledger.commands import readings
from ledger.commands.readings import Observation
from ledger.models import Host, Session
from ledger.queries.lookups import todos_by_session

RETRY_SECONDS = 5
# A link that has not come up in this time since a start leaves its chats unknown.
FIRST_ATTEMPT_SECONDS = 10


class Read(NamedTuple):
    fingerprint: str
    looked_at: datetime


class Request(NamedTuple):
    ticket: str
    chats: dict[Chat, Read]


@woken_by(
    "session.continued",
    "dispatch.accepted",
    "dispatch.declined",
    "dispatch.withdrawn",
    *BINDING_ENDS,
)
class Readings:
    def __init__(self) -> None:
        # The sessions whose reading has been confirmed since office last started or woke.
        self.current: set[int] = set()
        self._hosts: dict[int, HostReadings] = {}

    def __call__(self, beat: Beat) -> None:
        self.current = set()
        watched = todos_by_session().keys()
        claiming = set(Session.objects.filter(watched=True).values_list("id", flat=True))
        if dropped := claiming - watched:
            readings.stop_watching(dropped)
        by_host = _chats_by_host(watched, beat.hosts)
        for host_id in self._hosts.keys() - by_host.keys():
            self._hosts.pop(host_id).watcher.end()
        for host_id in by_host.keys() - self._hosts.keys():
            self._hosts[host_id] = HostReadings(Watcher(beat.hub))
        # Task workers are few, so the same hosts must not always ask first.
        for host_id, host in sorted(self._hosts.items(), key=lambda pair: pair[1].served_at):
            self.current |= host.tend(beat, beat.hosts[host_id], by_host[host_id])


def _chats_by_host(session_ids: Iterable[int], host_ids: Iterable[int]) -> dict[int, list[Chat]]:
    rows = Session.objects.filter(pk__in=list(session_ids), host_id__in=list(host_ids))
    by_host = defaultdict(list)
    for row in rows.order_by("id").values("host_id", "id", "vendor", "native_id"):
        by_host[row["host_id"]].append(Chat(row["id"], row["vendor"], row["native_id"]))
    return by_host


class HostReadings:
    def __init__(self, watcher: Watcher) -> None:
        self.watcher = watcher
        self.served_at = 0.0
        self._read: dict[Chat, Read] = {}
        self._retry_at: dict[Chat, float] = {}
        self._offered: Request | None = None
        self._started: Request | None = None

    def tend(self, beat: Beat, host: Host, chats: list[Chat]) -> set[int]:
        """Gives the sessions whose reading is current."""
        self.watcher.watch(host.name, chats if host.reachable else ())
        awake_since = beat.now - timedelta(seconds=beat.awake_seconds)
        if not (look := self._present_look(beat, host, chats, awake_since)):
            beat.again_in()
            return set()
        self._collect(host)
        self._mark_unknown({chat: look.troubles[chat] for chat in chats if chat in look.troubles})
        seen = {
            c: Read(look.fingerprints[c], look.began_at) for c in chats if c in look.fingerprints
        }
        self._read = {chat: self._read[chat] for chat in seen if chat in self._read}
        if changed := {chat: read for chat, read in seen.items() if self._has_changed(chat, read)}:
            self._ask(beat, host, changed)
        # A chat that never stops changing is current by any reading since office woke.
        return {
            chat.session_id
            for chat, read in self._read.items()
            if chat not in changed or read.looked_at >= awake_since
        }

    def _present_look(
        self, beat: Beat, host: Host, chats: list[Chat], awake_since: datetime
    ) -> Look | None:
        if not host.reachable:
            if not host.problem and beat.awake_seconds < FIRST_ATTEMPT_SECONDS:
                return None
            return Look(beat.now, {}, dict.fromkeys(chats, host.problem or f"{host} is away."))
        look = self.watcher.look
        return look if look and look.began_at >= awake_since else None

    def _has_changed(self, chat: Chat, seen: Read) -> bool:
        return chat not in self._read or self._read[chat].fingerprint != seen.fingerprint

    def _collect(self, host: Host) -> None:
        """The fingerprints from before a reading count as read, so a change during it is seen."""
        if not self._started or (failed := task.failures(host.pk, self._started.ticket)) is None:
            return
        for chat, read in self._started.chats.items():
            self._read[chat] = read
            if chat.session_id in failed:
                del self._read[chat]
                self._retry_at[chat] = time.monotonic() + RETRY_SECONDS
        self._started = self._offered = None

    def _mark_unknown(self, causes: dict[Chat, str]) -> None:
        if not causes:
            return
        if self._started and self._started.chats.keys() & causes.keys():
            self._started = self._offered = None  # what it read is being overwritten
        by_id = {chat.session_id: Observation("unknown", cause) for chat, cause in causes.items()}
        sessions = Session.objects.filter(pk__in=by_id).defer("recent", "last_words")
        readings.observe({session: by_id[session.pk] for session in sessions})

    def _ask(self, beat: Beat, host: Host, chats: dict[Chat, Read]) -> None:
        """A request keeps its ticket, so that repeating one that died waits out the pause."""
        beat.again_in()
        self._retry_at = {chat: at for chat, at in self._retry_at.items() if at > time.monotonic()}
        if not (
            chats := {chat: read for chat, read in chats.items() if chat not in self._retry_at}
        ):
            return
        if not self._offered or _fingerprints(self._offered.chats) != _fingerprints(chats):
            self._offered = Request(secrets.token_hex(8), chats)
        arguments = (host.pk, tuple(chat.session_id for chat in chats), self._offered.ticket)
        if beat.start(task.read, *arguments, lane="read", host_id=host.pk, pause=RETRY_SECONDS):
            self._started = self._offered
            self.served_at = beat.now.timestamp()


def _fingerprints(chats: dict[Chat, Read]) -> dict[Chat, str]:
    return {chat: read.fingerprint for chat, read in chats.items()}
