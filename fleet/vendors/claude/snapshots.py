"""What the registry, the job and the transcript together say of a chat."""

import re
from collections.abc import Sequence
from dataclasses import replace

from fleet.links.link import Link
from fleet.vendors.claude import hand_opened
from fleet.vendors.claude.dialogs import MAX_WORDS, asking, doing, open_dialog
from fleet.vendors.claude.events import Event
from fleet.vendors.claude.program import how_to_sign_in
from fleet.vendors.claude.records import START_SECONDS, Entry, Job
from fleet.vendors.claude.shells import Shells
from fleet.vendors.claude.transcripts import MOVES, Tail, read_tail
from fleet.vendors.claude.whereabouts import Whereabouts, locate_all
from fleet.vendors.snapshot import RECENT_STEPS, PendingCall, Snapshot, Step, Window, known
from fleet.vendors.values import joined, number

ENDINGS = {
    "stopped": "The chat was stopped.",
    "crashed": "The chat's process died: {}",
    "failed": "The chat failed: {}",
}
WINDOW_MINUTES = {"five_hour": 5 * 60, "seven_day": 7 * 24 * 60}


def snapshots(link: Link, native_ids: Sequence[str]) -> dict[str, Snapshot]:
    return {chat.native_id: _snapshot(link, chat) for chat in locate_all(link, native_ids)}


def _snapshot(link: Link, chat: Whereabouts) -> Snapshot:
    is_busy = chat.entry is not None and chat.entry.status == "busy"
    try:
        tail = read_tail(link, chat.transcript, needs_words=not is_busy)
    except OSError as error:
        return Snapshot("unknown", detail=f"The chat's transcript cannot be read: {error}")
    if chat.entry is None:
        return _without_process(link, chat, tail)
    return replace(
        _with_process(link, chat.entry, chat.job, tail),
        status_at=chat.entry.status_at or None,
        link=_remote_control_link(chat.entry),
        windows=_windows(chat.job.rate_limits if chat.job else {}),
        windows_at=reply.at if (reply := tail.newest("said", "called")) else 0,
    )


def _windows(limits: object) -> tuple[Window, ...]:
    def window(name: str, minutes: int) -> Window:
        used, resets_at = (number(limits, name, key) for key in ("used_percentage", "resets_at"))
        return Window(minutes, used, resets_at)

    return known(*(window(*each) for each in WINDOW_MINUTES.items()))


def _transcribed(tail: Tail) -> Snapshot:
    moves, said = tail.of(*MOVES), tail.newest("said")
    return Snapshot(
        "busy",
        moved_at=max((event.at for event in moves), default=0) or None,
        turn_ended=bool(moves) and moves[-1].kind in ("ended", "error"),
        last_words=_shortened(said.words) if said else "",
        model=reply.model if (reply := tail.newest("said", "called")) else "",
        recent=tuple(map(_step, tail.of("said", "called")[-RECENT_STEPS:])),
    )


def _shortened(words: str) -> str:
    """The end is kept too, since that is where a question stands."""
    if len(words) <= 2 * MAX_WORDS:
        return words
    return f"{words[:MAX_WORDS]}\n…\n{words[-MAX_WORDS:]}"


def _step(event: Event) -> Step:
    if event.kind == "said":
        return Step("said", event.words[:MAX_WORDS])
    return Step("called", doing(event))


def _remote_control_link(entry: Entry) -> str:
    is_id = re.fullmatch(r"[\w-]+", entry.bridge, re.ASCII)
    return f"https://claude.ai/code/{entry.bridge}" if is_id else ""


def _without_process(link: Link, chat: Whereabouts, tail: Tail) -> Snapshot:
    seen, job = _transcribed(tail), chat.job
    if chat.in_doubt:
        return replace(seen, status="unknown", detail="Claude Code's records are not understood.")
    if job is None:
        moved_to = chat.continued_as(tail)
        detail = "The chat was closed, cleared or left for another."
        return replace(
            seen, status="gone", detail=detail, continued_as=moved_to, wakeable=bool(moved_to)
        )
    if job.state == "blocked" and chat.transcript is None:  # it registers only after this dialog
        return replace(
            seen, status="waiting", prompt=f"Before it starts: {job.needs or job.detail}"
        )
    if job.is_starting(link.now()):
        return seen
    detail = ENDINGS.get(job.state, "The chat's process has exited.").format(job.detail)
    return replace(seen, status="gone", detail=detail)


def _with_process(link: Link, entry: Entry, job: Job | None, tail: Tail) -> Snapshot:
    # A scheduled prompt may be a day away, so it is no work in progress.
    has_tasks = job is not None and any(kind != "session_cron" for kind in job.in_flight)
    seen = _transcribed(tail)
    if has_tasks or entry.status == "shell":
        named = joined(job.task_labels if job else [], "; ")
        seen = replace(seen, background=named or "a background job")
    if entry.status == "waiting":
        return _waiting(link, entry, job, tail, seen)
    if entry.status in ("idle", "shell"):
        return _idle(link, tail, seen)
    if entry.status == "busy" or (
        not entry.status and link.now() - entry.started_at < START_SECONDS
    ):
        return seen
    detail = f"Claude Code gives the chat a status that Coop does not know: {entry.status!r}."
    return replace(seen, status="unknown", detail=detail)


def _idle(link: Link, tail: Tail, seen: Snapshot) -> Snapshot:
    newest = tail.newest("prompt", "said", "called", "error")
    if newest and newest.kind == "error":
        advice = f"\n{how_to_sign_in(link)}" if "/login" in newest.words else ""
        detail = newest.words[:MAX_WORDS] + advice
        resets_in = max(newest.resets_at - link.now(), 0) if newest.resets_at else None
        failed = replace(seen, status="failed", detail=detail)
        return replace(failed, rate_limited=newest.rate_limited, resets_in=resets_in)
    # After an interruption the newest words belong to an earlier question, which was answered.
    spoke_last = newest is not None and newest.kind == "said"
    return replace(seen, status="idle", last_words=seen.last_words if spoke_last else "")


def _waiting(link: Link, entry: Entry, job: Job | None, tail: Tail, seen: Snapshot) -> Snapshot:
    calls, shells = tail.pending(), Shells(link, entry.pid)
    running = [call for call in calls if shells.of(call)]
    if job:
        # The job is written after the registry, so at first it names no dialog, or the last one.
        prompt = open_dialog(job, tail, entry.status_at, running)
        which = job.needs if prompt else ""
    else:
        prompt, which = hand_opened.dialog(link, entry, tail, shells)
    return replace(
        seen,
        status="waiting",
        detail=entry.waiting_for,
        pending=tuple(PendingCall(asking(call), call.at, call in running) for call in calls),
        prompt=prompt,
        prompt_id=which,
    )
