"""From the daemon's status and the rollout's rows to a snapshot. No I/O."""

from dataclasses import dataclass, replace

from fleet.vendors.codex import limits
from fleet.vendors.codex.dialogs import Dialog
from fleet.vendors.codex.rollout import Row, Turn, newest_turn
from fleet.vendors.codex.server import is_loaded, is_waiting, status
from fleet.vendors.snapshot import RECENT_STEPS, Snapshot, Status
from fleet.vendors.values import number, part, text

RATE_LIMITS = (limits.USAGE_LIMIT, "rate_limit_exceeded")
NO_DAEMON = "The chat stopped, and the Codex daemon is not running."
CUT_OFF = "The turn was cut off: the Codex process that ran it has ended."
UNREADABLE = "Coop does not understand this Codex thread's records. Run `coop doctor`."


@dataclass(frozen=True)
class Evidence:
    daemon_runs: bool
    thread: object  # as the daemon gives it; None unless it has the thread loaded
    rows: list[Row] | None  # None when there is no rollout
    owned_elsewhere: bool = False  # open in a Codex process that is not the daemon
    archived: bool = False
    dialog: Dialog | None = None  # a subagent's too
    background: str = ""  # the subagents and commands that still run


def snapshot(evidence: Evidence, now: float) -> Snapshot:
    turn = newest_turn(evidence.rows or [])
    state, detail = _state(evidence, turn)
    dialog = _dialog(evidence, turn)
    found = Snapshot(
        "waiting" if dialog else state,
        detail=detail,
        prompt=dialog.words if dialog else "",
        prompt_id=dialog.id if dialog else "",
        moved_at=turn.moved_at,
        turn_ended=turn.outcome not in ("", "open"),
        last_words=turn.last_words,
        model=turn.model,
        windows=turn.windows,
        windows_at=turn.windows_at,
        questions=tuple(turn.questions) if state == "idle" else (),
        background=evidence.background,
        wakeable=not evidence.archived and (evidence.rows is not None or state != "gone"),
        recent=tuple(turn.steps[-RECENT_STEPS:]),
    )
    if found.status != "failed" or not _is_rate_limit(turn.error):
        return found
    resets_in = max(turn.limit_ends_at - now, 0) if turn.limit_ends_at else None
    return replace(found, rate_limited=True, resets_in=resets_in)


def _dialog(evidence: Evidence, turn: Turn) -> Dialog | None:
    if evidence.dialog:
        return evidence.dialog
    # Another process raises no flag, but its question is in the rollout.
    if evidence.owned_elsewhere and turn.outcome == "open" and turn.blocking:
        return Dialog(*next(iter(turn.blocking.items())))
    return None


def _state(evidence: Evidence, turn: Turn) -> tuple[Status, str]:
    if not is_loaded(evidence.thread):
        return _unloaded_state(evidence, turn)
    match status(evidence.thread):
        case "active":
            return ("waiting" if is_waiting(evidence.thread) else "busy"), ""
        case "systemError":
            return "failed", _failure(turn.error)
        case "idle":
            return ("idle", "") if evidence.rows is None else _state_by_rollout(evidence, turn)
    return "unknown", UNREADABLE


def _unloaded_state(evidence: Evidence, turn: Turn) -> tuple[Status, str]:
    if evidence.archived:
        return "gone", "The thread is archived. `codex unarchive` brings it back."
    if not evidence.daemon_runs and not evidence.owned_elsewhere:
        return "gone", NO_DAEMON
    if evidence.rows is None:
        return "gone", "Codex has no rollout of this thread."
    return _state_by_rollout(evidence, turn)


def _state_by_rollout(evidence: Evidence, turn: Turn) -> tuple[Status, str]:
    match turn.outcome:
        case "completed":
            return "idle", ""
        case "failed":
            return "failed", _failure(turn.error)
        case "interrupted":
            return "gone", "The turn was interrupted."
        case "open":
            # The daemon calls such a turn `interrupted`, whether or not another process runs it.
            return ("busy", "") if evidence.owned_elsewhere else ("gone", CUT_OFF)
    kinds = {row.kind for row in evidence.rows or []} - {"thread_settings_applied"}
    return ("idle", "") if kinds == {"session_meta"} else ("unknown", UNREADABLE)


def _failure(error: object) -> str:
    words = text(error, "message")
    if _http_status(error) == 401 or text(error, "codex_error_info") == "unauthorized":
        return f"{words}\nCodex seems to be signed out: run `codex login` on its host."
    return f"{words}\nWaiting will not end this." if _is_spent(error) else words


def _is_spent(error: object) -> bool:
    is_limit = text(error, "codex_error_info") == limits.USAGE_LIMIT
    return is_limit and limits.never_ends(text(error, "message"))


def _is_rate_limit(error: object) -> bool:
    if _is_spent(error):
        return False
    return _http_status(error) == 429 or text(error, "codex_error_info") in RATE_LIMITS


def _http_status(error: object) -> int:
    causes = part(error, "codex_error_info").values()
    return max((number(cause, "http_status_code") for cause in causes), default=0)
