"""Starting a chat, and finding the one that a launch made."""

import re
import shlex
from urllib.parse import quote, urlencode

from fleet.links.link import Link
from fleet.links.shapes import HostAway, LinkError, Uncertain
from fleet.vendors.claude.flags import effort_of, key_file, launch_flags
from fleet.vendors.claude.inspection import wrapper_problem
from fleet.vendors.claude.permissions import PERMISSIONS
from fleet.vendors.claude.program import missing, words_of
from fleet.vendors.claude.records import Job, read_jobs, read_registry
from fleet.vendors.claude.sandbox import require_strict_sandbox
from fleet.vendors.claude.settings import hooks_problem
from fleet.vendors.claude.transcripts import first_prompt, transcripts_of
from fleet.vendors.interface import Launch, NotStarted
from fleet.vendors.note import Note
from fleet.vendors.values import text
from ledger.wire.terms import SANDBOX

OPENER_SECONDS = 10


def prepare(link: Link, launch: Launch) -> str | None:
    if launch.in_app:
        return None
    if launch.permission and launch.permission not in PERMISSIONS:
        raise NotStarted(
            f"Claude Code has no permission mode {launch.permission!r}. Add the project again "
            f"with one of: {', '.join(PERMISSIONS)}."
        )
    if link.which("claude") is None:
        raise NotStarted(missing(link))
    if problem := hooks_problem(link, launch.folder) or wrapper_problem(link):
        raise NotStarted(problem)
    if launch.permission == SANDBOX:
        require_strict_sandbox(link, launch)
    return effort_of(launch)


def launch(link: Link, launch: Launch) -> str | None:
    """Gives no id: the program succeeds before it knows that the chat will start."""
    if launch.in_app:
        _open_app(link, launch)
    else:
        _start_in_background(link, launch)
    return None


def find(link: Link, launch: Launch) -> str | None:
    if launch.in_app:
        return _find_by_first_prompt(link, launch.prompt)
    job = _job_of(link, launch)
    if job is None:
        return None
    if any(entry.job_id == job.id for entry in read_registry(link)):
        return job.ids[0]
    if transcripts_of(link, [job.ids[0]]) or job.state in ("stopped", "blocked"):
        return job.ids[0]
    if job.state == "failed":
        raise NotStarted(
            f"Claude Code could not start on {link.host}: {job.detail} "
            "Run `claude update` and `claude doctor` there, then try again."
        )
    return None


def _start_in_background(link: Link, launch: Launch) -> None:
    try:
        argv = ["claude", *launch_flags(link, launch)]
    except (LinkError, OSError) as trouble:
        raise NotStarted(f"{trouble} Run the todo again when that is mended.") from trouble
    try:
        ran = link.run(argv, cwd=launch.folder, stdin=launch.prompt)
    except HostAway as away:
        raise NotStarted(f"{away} Run the todo again when {link.host} is back.") from away
    except (FileNotFoundError, NotADirectoryError, PermissionError) as error:
        raise NotStarted(
            f"`claude` cannot run in {launch.folder} on {link.host}: {error}. "
            "Check the program and the folder there."
        ) from error
    if printed := re.search(r"backgrounded · ([0-9a-f]{8})\b", ran.out):
        _launch_note(link, launch).write(job=printed[1])
    if ran.code and _job_of(link, launch) is None:
        raise NotStarted(_refusal(link, launch, words_of(ran)))


def _refusal(link: Link, launch: Launch, words: str) -> str:
    refusal = f"Claude Code did not start on {link.host}: {words}"
    if "not trusted" not in words:
        return refusal
    return f"{refusal}\nOn {link.host}: cd {shlex.quote(launch.folder)} && claude"


def _job_of(link: Link, launch: Launch) -> Job | None:
    """A marker can turn up in any prompt, but only this launch has it in its lock."""
    # Every job is read only when the note is missing, as after a crash in the launch.
    job_id = text(_launch_note(link, launch).read(), "job") or "*"
    jobs = (job for job in read_jobs(link, job_id) if job.ids[0] and not job.is_copy)
    return next((job for job in jobs if key_file(launch.marker) in job.flags), None)


def _launch_note(link: Link, launch: Launch) -> Note:
    return Note(link, "claude/launch", launch.marker)


def _open_app(link: Link, launch: Launch) -> None:
    opener = "open" if link.facts.platform == "darwin" else "xdg-open"
    query = urlencode({"q": launch.prompt, "folder": launch.folder}, quote_via=quote)
    try:
        ran = link.run([opener, f"claude://code/new?{query}"], seconds=OPENER_SECONDS)
    except (OSError, HostAway, Uncertain) as error:
        raise _not_opened(link, str(error)) from error
    if ran.code:
        raise _not_opened(link, words_of(ran))


def _not_opened(link: Link, cause: str) -> NotStarted:
    return NotStarted(
        f"The Claude app could not be opened ({cause}). Open the app on {link.host} and try again."
    )


def _find_by_first_prompt(link: Link, prompt: str) -> str | None:
    open_ids = [entry.native_id for entry in read_registry(link)]
    for native_id, file in transcripts_of(link, open_ids).items():
        if (first_prompt(link, file) or "").split() == prompt.split():
            return native_id
    return None
