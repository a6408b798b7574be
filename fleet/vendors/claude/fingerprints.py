"""Whether anything about a chat has changed: a few round trips for a whole host, and no `ps`."""

from collections.abc import Sequence

from fleet.links.link import Link
from fleet.links.shapes import FileInfo
from fleet.vendors.claude.hand_opened import saved_request_pattern
from fleet.vendors.claude.records import (
    CLEARS_FILE,
    DIALOG_FILE,
    START_SECONDS,
    STATUS_FILE,
    Entry,
    read_registry,
    under_home,
)
from fleet.vendors.claude.transcripts import subagents_pattern, transcript_pattern
from fleet.vendors.snapshot import mark_of
from fleet.vendors.values import chat_id


def fingerprints(link: Link, native_ids: Sequence[str]) -> dict[str, str]:
    valid = {each for each in native_ids if chat_id(each)}
    registry = read_registry(link)
    entries = [entry for entry in registry if entry.may_be_among(valid)]
    pids = link.living(entry.pid for entry in entries) if entries else set()
    living = [entry for entry in entries if entry.pid in pids]
    processless = valid - {entry.native_id for entry in living if entry.status}
    clears = _clears(link, processless, registry) if processless else []
    files = link.glob(*_patterns(link, valid, living), *clears)
    now = link.now() if processless else 0
    return {
        each: _fingerprint(each, living, files, now if each in processless else 0)
        for each in native_ids
    }


def _clears(link: Link, processless: set[str], registry: list[Entry]) -> list[str]:
    """After a /clear, an id no longer tells its job. But only a job with a process can clear."""
    jobs = {each[:8] for each in processless} | {entry.job_id for entry in registry if entry.job_id}
    return [under_home(link, f"jobs/{job}/{CLEARS_FILE}") for job in jobs]


def _patterns(link: Link, native_ids: set[str], living: list[Entry]) -> list[str]:
    jobs = {each[:8] for each in native_ids} | {entry.job_id for entry in living if entry.job_id}
    files = ("state.json", DIALOG_FILE, STATUS_FILE)
    names = [f"jobs/{job}/{name}" for job in jobs for name in files]
    transcripts = [transcript_pattern(link, each) for each in native_ids]
    # Without a job, only these tell one dialog from the next.
    asking = [each.native_id for each in living if each.status == "waiting" and not each.job_id]
    patterns = (subagents_pattern, saved_request_pattern)
    dialogs = [pattern(link, each) for each in filter(None, asking) for pattern in patterns]
    return transcripts + dialogs + [under_home(link, name) for name in names]


def _fingerprint(native_id: str, living: list[Entry], files: list[FileInfo], now: float) -> str:
    """`now` is given for a chat that has no status, whose reading changes with time alone."""
    entries = [entry for entry in living if entry.native_id == native_id]
    names = [f"/{native_id}.json", f"/{native_id}/", f"/jobs/{native_id[:8]}/"]
    names += [f"/jobs/{entry.job_id}/" for entry in entries]
    if now:
        names.append(CLEARS_FILE)
        entries += [entry for entry in living if not entry.native_id]
    own = [file for file in files if any(name in file.path for name in names)]
    times = [file.modified for file in own] + [entry.started_at for entry in entries]
    may_be_starting = bool(now) and any(now - each < START_SECONDS for each in times)
    return mark_of(entries, own, may_be_starting)
