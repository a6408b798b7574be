"""Where a chat is now: its process, its job and its transcript, for many chats at once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from fleet.links.link import Link
from fleet.links.shapes import FileInfo
from fleet.vendors.claude.records import (
    Entry,
    Job,
    cleared_jobs,
    read_jobs,
    read_registry,
    running,
)
from fleet.vendors.claude.transcripts import Tail, read_tail, transcripts_of
from fleet.vendors.values import chat_id


@dataclass(frozen=True)
class Whereabouts:
    native_id: str
    entry: Entry | None  # of a living process
    origin: Job | None  # the job that runs this chat, or once did
    transcript: FileInfo | None
    in_doubt: bool  # a record that may be this chat's cannot be read

    @property
    def job(self) -> Job | None:
        """The job that would wake or stop this very chat."""
        if self.origin is None or (self.entry and self.entry.job_id != self.origin.id):
            return None
        return self.origin if self.entry or self.origin.current_id == self.native_id else None

    def continued_as(self, tail: Tail) -> str:
        """The id that /clear or /background gave this same chat."""
        if self.entry or self.job:
            return ""
        if self.origin and self.origin.current_id in self.origin.ids:
            return self.origin.current_id
        newest = tail.newest("moved", "prompt")
        return newest.words if newest and newest.kind == "moved" else ""

    @property
    def other_ids(self) -> tuple[str, ...]:
        """The ids that this same chat has had, newest first."""
        ids = (self.origin.moved_from, *self.origin.ids) if self.origin else ()
        return tuple(each for each in reversed(ids) if each and each != self.native_id)


def locate(link: Link, native_id: str) -> Whereabouts:
    return locate_all(link, [native_id])[0]


def follow(link: Link, native_id: str) -> Whereabouts:
    """The chat under its present id, for a caller who has not yet heard of the change."""
    chat = locate(link, native_id)
    if chat.entry or chat.job:
        return chat
    new_id = chat.continued_as(read_tail(link, chat.transcript, needs_words=False))
    return locate(link, new_id) if new_id else chat


def locate_all(link: Link, native_ids: Sequence[str]) -> list[Whereabouts]:
    valid = [each for each in native_ids if chat_id(each)]
    jobs = _jobs_of(link, valid)
    names = {*valid, *(job.id for job in jobs)}
    entries = running(link, [entry for entry in read_registry(link) if entry.may_be_among(names)])
    jobs = [_as_occupied(job, entries) for job in jobs]
    transcripts = transcripts_of(link, valid)
    return [_whereabouts(each, entries, jobs, transcripts.get(each)) for each in native_ids]


def _as_occupied(job: Job, entries: list[Entry]) -> Job:
    """After /branch the job still names the original, and waking that would end the branch."""
    occupant = next((entry for entry in reversed(entries) if entry.job_id == job.id), None)
    return replace(job, current_id=occupant.native_id) if occupant else job


def _jobs_of(link: Link, native_ids: list[str]) -> list[Job]:
    """A job is named after its chat's first id."""
    jobs = read_jobs(link, *(each[:8] for each in native_ids))
    known = {each for job in jobs for each in job.ids}
    others = [each for each in native_ids if each not in known]
    cleared = cleared_jobs(link, others) if others else []
    return jobs + read_jobs(link, *cleared) if cleared else jobs


def _whereabouts(
    native_id: str, entries: list[Entry], jobs: list[Job], transcript: FileInfo | None
) -> Whereabouts:
    if not chat_id(native_id):
        return Whereabouts(native_id, None, None, None, in_doubt=False)
    entry = next((each for each in reversed(entries) if each.native_id == native_id), None)
    origin = next((job for job in reversed(jobs) if native_id in job.ids), None)
    unread = any(not each.native_id for each in entries) or any(
        job.id == native_id[:8] and not job.current_id for job in jobs
    )
    return Whereabouts(native_id, entry, origin, transcript, in_doubt=unread and entry is None)
