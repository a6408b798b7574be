"""A cheap value for each thread, taken every second over one kept connection."""

import glob
import threading
import time
from collections.abc import Sequence

from fleet.links.link import Link
from fleet.vendors.codex import files
from fleet.vendors.codex.dialogs import open_dialog
from fleet.vendors.codex.server import Server, is_waiting, join_daemon, status, subagents
from fleet.vendors.interface import VendorError
from fleet.vendors.snapshot import mark_of
from fleet.vendors.values import text
from ledger.wire.vendors import CODEX

ANSWER_SECONDS = 3  # a hung daemon must not hold up the host's other chats for long
KEEP_SECONDS = 15  # for an unused connection, and for where rollouts were last seen


class Watch:
    """What is kept for one host between two looks."""

    def __init__(self) -> None:
        self._server: Server | None = None
        self._closer: threading.Timer | None = None
        self._paths: dict[str, str] = {}
        self._searched_at = 0.0

    def look(self, link: Link, native_ids: Sequence[str]) -> dict[str, str]:
        daemon, states = self._ask_daemon(link, native_ids)
        paths = self._rollouts(link, native_ids) | {key: path for key, (path, _) in states.items()}
        locks = {key: files.lock_path(link, key) for key in native_ids if key not in states}
        wanted = [glob.escape(path) for path in (*paths.values(), *locks.values()) if path]
        sizes = {file.path: (file.size, file.modified) for file in link.glob(*wanted)}
        # A lock file outlives an owner that crashed.
        owned = {key for key, lock in locks.items() if lock in sizes and files.is_owned(link, key)}
        return {
            key: mark_of(daemon, states.get(key), sizes.get(paths[key]), key in owned)
            for key in native_ids
        }

    def _rollouts(self, link: Link, native_ids: Sequence[str]) -> dict[str, str]:
        if time.monotonic() - self._searched_at > KEEP_SECONDS:
            self._paths, self._searched_at = {}, time.monotonic()
        new = [key for key in native_ids if key not in self._paths]
        for key, found in files.rollouts(link, new).items():
            self._paths[key] = found[-1].path if found else ""
        return {key: self._paths[key] for key in native_ids}

    def _ask_daemon(
        self, link: Link, native_ids: Sequence[str]
    ) -> tuple[str, dict[str, tuple[str, object]]]:
        if self._closer:
            self._closer.cancel()
        kept = self._server
        try:
            self._server = server = kept or join_daemon(link, ANSWER_SECONDS)
            if server is None:
                return "down", {}
            self._close_later(server)
            return "up", _states(server, native_ids)
        except VendorError:
            self._close(self._server)
            return self._ask_daemon(link, native_ids) if kept else ("silent", {})

    def _close_later(self, server: Server) -> None:
        self._closer = threading.Timer(KEEP_SECONDS, self._close, [server])
        self._closer.daemon = True
        self._closer.start()

    def _close(self, server: Server | None) -> None:
        self._server = None
        if server:
            server.close()


def _states(server: Server, native_ids: Sequence[str]) -> dict[str, tuple[str, object]]:
    """For each loaded thread, its rollout and the state of its family."""
    loaded = server.loaded_threads()
    # The daemon subscribes every connection to a new subagent, which would keep that loaded.
    joined = [key for key, thread in loaded.items() if text(thread, "parentThreadId")]
    server.attempt_all([("thread/unsubscribe", {"threadId": key}) for key in joined])
    server.requests.clear()
    families = {
        key: {key: loaded.get(key), **subagents(loaded, key)}
        for key in native_ids
        if key in loaded or subagents(loaded, key)
    }
    return {
        key: (
            text(family[key], "path"),
            sorted(_state(server, member, thread) for member, thread in family.items()),
        )
        for key, family in families.items()
    }


def _state(server: Server, native_id: str, thread: object) -> tuple[str, str, str]:
    # One dialog can follow another with no change to the status or the rollout.
    dialog = is_waiting(thread) and open_dialog(server, native_id, with_paths=False)
    return native_id, status(thread), repr(dialog)


_watches: dict[tuple[str, str], Watch] = {}


def fingerprints(link: Link, native_ids: Sequence[str]) -> dict[str, str]:
    watch = _watches.setdefault((link.host, link.facts.homes[CODEX.name]), Watch())
    return watch.look(link, native_ids) if native_ids else {}
