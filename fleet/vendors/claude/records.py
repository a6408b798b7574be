"""Claude Code's registry of running chats, and the jobs of its background ones."""

import glob
import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from fleet.links.link import Link
from fleet.vendors.values import Record, chat_id, listed, moment, parsed, part, text
from ledger.wire.vendors import CLAUDE

# Coop's hooks and status line write these beside a job's state, so they go when the job goes.
DIALOG_FILE = "coop-dialog.json"
CLEARS_FILE = "coop-clears"
STATUS_FILE = "coop-status.json"
START_SECONDS = 30  # from a launch or a wake until the process has registered
CLOCK_SLACK = 5


@dataclass(frozen=True)
class Entry:
    """One process in the registry. A killed process leaves its entry behind."""

    pid: int
    native_id: str  # empty when the file is being written, or is not understood
    folder: str
    name: str
    job_id: str
    status: str
    status_at: float
    waiting_for: str
    started_at: float
    process_start: str
    socket: str
    bridge: str

    def may_be_among(self, chats_and_jobs: set[str]) -> bool:
        return not self.native_id or bool({self.native_id, self.job_id} & chats_and_jobs)


@dataclass(frozen=True)
class Job:
    id: str
    ids: tuple[str, ...]  # the chat's first id, then the one that each /clear gave it
    current_id: str  # /branch and /resume put another chat into the same job
    moved_from: str  # the hand-opened chat that was sent to the background
    is_copy: bool
    intent: str
    flags: str
    folder: str
    name: str
    state: str
    detail: str
    needs: str
    questions: list[object]
    dialog: Record  # the newest permission request, answered or not
    rate_limits: Record  # as its status line was last given them
    in_flight: list[object]
    task_labels: list[str]  # of what is in flight
    created_at: float
    updated_at: float

    def is_starting(self, now: float) -> bool:
        """For a job with no process: whether one is on its way."""
        on_its_way = self.state == "starting" or self.detail.startswith("starting")
        return on_its_way and now - self.updated_at < START_SECONDS


def under_home(link: Link, pattern: str) -> str:
    return f"{glob.escape(link.facts.homes[CLAUDE.name])}/{pattern}"


def read_registry(link: Link) -> list[Entry]:
    """Oldest first, the dead included."""
    files = link.read_all(under_home(link, "sessions/*.json"))
    named = {PurePosixPath(path).stem: data for path, data in files.items()}
    entries = [_entry(int(pid), parsed(data)) for pid, data in named.items() if pid.isdecimal()]
    return sorted(entries, key=lambda entry: entry.started_at)


def _entry(pid: int, record: object) -> Entry:
    job_id = text(record, "jobId")
    return Entry(
        pid=pid,
        native_id=chat_id(record, "sessionId"),
        folder=text(record, "cwd"),
        name=text(record, "name"),
        job_id=job_id if re.fullmatch(r"\w+", job_id, re.ASCII) else "",
        status=text(record, "status"),
        status_at=moment(record, "statusUpdatedAt"),
        waiting_for=text(record, "waitingFor"),
        started_at=moment(record, "startedAt"),
        process_start=text(record, "procStart"),
        socket=text(record, "messagingSocketPath"),
        bridge=text(record, "bridgeSessionId"),
    )


def running(link: Link, entries: list[Entry]) -> list[Entry]:
    """Those whose process lives, and is not another that was given the same pid."""
    pids = link.living(entry.pid for entry in entries) if entries else set()
    living = [entry for entry in entries if entry.pid in pids]
    if not living:
        return []
    check = _same_ticks if link.facts.platform == "linux" else _older_than_entry
    return check(link, living)


def _same_ticks(link: Link, entries: list[Entry]) -> list[Entry]:
    """On Linux an entry holds its process's start in clock ticks, which no clock change moves."""
    stats = link.read_all(*(f"/proc/{entry.pid}/stat" for entry in entries))

    def ticks(pid: int) -> str:
        after_name = stats.get(f"/proc/{pid}/stat", b"").rpartition(b")")[2]
        return "".join(after_name.decode().split()[19:20])

    return [entry for entry in entries if entry.process_start in ("", ticks(entry.pid))]


def _older_than_entry(link: Link, entries: list[Entry]) -> list[Entry]:
    started = {each.pid: each.started for each in link.processes(entry.pid for entry in entries)}
    return [
        entry
        for entry in entries
        if entry.pid in started
        and (not entry.started_at or started[entry.pid] <= entry.started_at + CLOCK_SLACK)
    ]


def read_jobs(link: Link, *job_ids: str) -> list[Job]:
    """Oldest first. An id may be `*`."""
    names = ("state.json", DIALOG_FILE, CLEARS_FILE, STATUS_FILE)
    files = link.read_all(*(under_home(link, f"jobs/{id}/{n}") for id in job_ids for n in names))
    folders = {path.rpartition("/")[0] for path in files if path.endswith("/state.json")}
    jobs = [_job(each, *(files.get(f"{each}/{name}", b"") for name in names)) for each in folders]
    return sorted(jobs, key=lambda job: (job.created_at, job.id))


def newest_job(link: Link) -> Job | None:
    """The one that the vendor wrote to last."""
    states = sorted(link.glob(under_home(link, "jobs/*/state.json")), key=lambda f: f.modified)
    ids = [glob.escape(PurePosixPath(file.path).parent.name) for file in states[-1:]]
    return next(iter(read_jobs(link, *ids)), None)


def cleared_jobs(link: Link, native_ids: list[str]) -> list[str]:
    """The jobs in which a /clear made one of these ids."""
    files = link.read_all(under_home(link, f"jobs/*/{CLEARS_FILE}"))
    return [
        glob.escape(PurePosixPath(path).parent.name)
        for path, clears in files.items()
        if any(native_id.encode() in clears for native_id in native_ids)
    ]


def _job(folder: str, state: bytes, dialog: bytes, clears: bytes, status: bytes) -> Job:
    record = part(parsed(state))
    first_id = chat_id(record, "sessionId")
    return Job(
        id=folder.rpartition("/")[2],
        ids=(first_id, *filter(chat_id, clears.decode(errors="replace").split())),
        current_id=chat_id(record, "resumeSessionId") or first_id,
        moved_from=chat_id(record, "movedFromSessionId"),
        is_copy="copiedFromSessionId" in record,
        intent=text(record, "intent"),
        flags=" ".join(map(text, listed(record, "respawnFlags"))),
        folder=text(record, "cwd"),
        name=text(record, "name"),
        state=text(record, "state"),
        detail=text(record, "detail"),
        needs=text(record, "needs"),
        questions=listed(record, "block", "questions"),
        dialog=part(parsed(dialog)),
        rate_limits=part(parsed(status), "rate_limits"),
        in_flight=listed(record, "inFlight", "kinds"),
        task_labels=[text(t, "label") for t in listed(record, "fan") if not moment(t, "doneAt")],
        created_at=moment(record, "createdAt"),
        updated_at=moment(record, "updatedAt"),
    )
