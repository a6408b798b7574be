"""Looking at one host's fingerprints, on a thread of its own, so that a hung host holds up none."""

import logging
import threading
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from django.conf import settings

from fleet.links.hub import Hub
from fleet.nudges import nudge
from fleet.reach import TROUBLE
from fleet.vendors import vendor_named
from ledger import clock
from ledger.wire.fields import storable

logger = logging.getLogger(__name__)


class Chat(NamedTuple):
    session_id: int
    vendor: str
    native_id: str


class Look(NamedTuple):
    began_at: datetime
    fingerprints: dict[Chat, str]
    troubles: dict[Chat, str]


class Watcher:
    def __init__(self, hub: Hub) -> None:
        self.look: Look | None = None
        self._hub = hub
        self._host = ""
        self._chats: frozenset[Chat] = frozenset()
        self._changed = threading.Event()
        self._ended = False
        threading.Thread(target=self._run, daemon=True).start()

    def watch(self, host: str, chats: Iterable[Chat]) -> None:
        if (wanted := (host, frozenset(chats))) != (self._host, self._chats):
            self._host, self._chats = wanted
            self._changed.set()

    def end(self) -> None:
        self._ended = True
        self._changed.set()

    def _run(self) -> None:
        while True:
            self._changed.wait(settings.COOP.heartbeat_seconds)
            self._changed.clear()
            if self._ended:
                return
            before, self.look = self.look, self._take_look(self.look)
            if not before or before[1:] != self.look[1:]:
                nudge("heartbeat")

    def _take_look(self, before: Look | None) -> Look:
        look, chats = Look(clock.now(), {}, {}), self._chats
        for vendor in {chat.vendor for chat in chats}:
            alike = sorted(chat for chat in chats if chat.vendor == vendor)
            try:
                look.fingerprints.update(self._fingerprints(vendor, alike))
            except Exception as trouble:
                cause = cause_of(trouble, known=before.troubles.values() if before else ())
                look.troubles.update(dict.fromkeys(alike, cause))
        return look

    def _fingerprints(self, vendor: str, chats: list[Chat]) -> dict[Chat, str]:
        native_ids = [chat.native_id for chat in chats]
        found = vendor_named(vendor).fingerprints(self._hub.link(self._host), native_ids)
        return {chat: found[chat.native_id] for chat in chats}


def cause_of(trouble: Exception, known: Iterable[str] = ()) -> str:
    """Why a chat reads `unknown`. What nobody foresaw is logged, unless it is known already."""
    if isinstance(trouble, TROUBLE):
        return storable(str(trouble))
    cause = f"Coop could not make sense of the chat's records ({type(trouble).__name__})."
    if cause not in known:
        logger.error(cause, exc_info=trouble)
    return cause
