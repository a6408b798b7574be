"""Gathering the evidence on threads, without loading or changing any."""

from collections.abc import Sequence
from dataclasses import replace

from fleet.links.link import Link
from fleet.links.shapes import FileInfo
from fleet.vendors.codex import files, limits
from fleet.vendors.codex.dialogs import Dialog, open_dialog
from fleet.vendors.codex.reading import CUT_OFF, Evidence, snapshot
from fleet.vendors.codex.server import Server, is_waiting, running_daemon, status, subagents
from fleet.vendors.interface import VendorError
from fleet.vendors.snapshot import Snapshot
from fleet.vendors.values import joined, listed, text

SECONDS = 10


def snapshots(link: Link, native_ids: Sequence[str]) -> dict[str, Snapshot]:
    try:
        with running_daemon(link, SECONDS) as server:
            found = _read(link, server, native_ids)
            # A turn that began or ended between two questions to the host looks like this too.
            doubtful = [key for key, each in found.items() if _is_doubtful(each)]
            return found | (_read(link, server, doubtful) if doubtful else {})
    except VendorError as error:
        return dict.fromkeys(native_ids, Snapshot("unknown", detail=str(error)))


def _is_doubtful(found: Snapshot) -> bool:
    unexplained = found.status == "failed" and not found.detail
    return unexplained or found.detail == CUT_OFF or (found.status, found.prompt) == ("waiting", "")


def _read(link: Link, server: Server | None, native_ids: Sequence[str]) -> dict[str, Snapshot]:
    loaded = server.loaded_threads() if server else {}
    found, now = {}, link.now()
    for key, rollouts in files.rollouts(link, native_ids).items():
        try:
            seen = snapshot(_evidence(link, server, loaded, key, rollouts), now)
            found[key] = _with_end_of_limit(link, seen, now)
        except OSError as error:
            found[key] = Snapshot("unknown", detail=f"Codex's rollout cannot be read: {error}")
    return found


def _evidence(
    link: Link, server: Server | None, loaded: dict[str, object], key: str, rollouts: list[FileInfo]
) -> Evidence:
    thread, helpers = loaded.get(key), subagents(loaded, key)
    whole_turn = status(thread) != "active"
    return Evidence(
        daemon_runs=server is not None,
        thread=thread,
        owned_elsewhere=thread is None and files.is_owned(link, key),
        rows=files.recent_rows(link, rollouts[-1], whole_turn) if rollouts else None,
        archived=bool(rollouts) and files.is_archived(rollouts[-1]),
        dialog=_dialog(server, {key: thread, **helpers}) if server else None,
        background=_background(server, key, thread, helpers) if server else "",
    )


def _with_end_of_limit(link: Link, found: Snapshot, now: float) -> Snapshot:
    if not found.rate_limited or found.resets_in is not None:
        return found
    end = limits.end_named_in(found.detail, found.moved_at or now, limits.zone_of(link))
    return found if end is None else replace(found, resets_in=max(end - now, 0))


def _background(server: Server, key: str, thread: object, helpers: dict[str, object]) -> str:
    running = commands(server, key) if status(thread) == "idle" else []
    active = ["a subagent" for helper in helpers.values() if status(helper) == "active"]
    return joined([*(text(each, "command") or "a command" for each in running), *active], "; ")


def _dialog(server: Server, family: dict[str, object]) -> Dialog | None:
    dialogs = (open_dialog(server, key) for key, thread in family.items() if is_waiting(thread))
    return next(filter(None, dialogs), None)


def commands(server: Server, native_id: str) -> list[object]:
    """The commands of a loaded thread that still run."""
    return listed(server.attempt("thread/backgroundTerminals/list", threadId=native_id), "data")
