"""Whether Claude Code can work on a host, and whether Coop still understands its records."""

import shlex

from fleet.links.link import Link
from fleet.links.shapes import Ran
from fleet.vendors.claude.identity import ACTIVITIES
from fleet.vendors.claude.program import claude, how_to_sign_in, missing, words_of
from fleet.vendors.claude.records import START_SECONDS, Entry, newest_job, read_registry, running
from fleet.vendors.claude.settings import hooks_problem
from fleet.vendors.claude.transcripts import CONVERSATION, search, transcripts_of
from fleet.vendors.interface import Program
from fleet.vendors.values import parsed, pick, text
from ledger.wire.vendors import CLAUDE

TESTED_VERSION = "2.1.358"


def inspect(link: Link) -> Program:
    if link.which("claude") is None:
        return Program("", missing(link))
    ran = claude(link, "--version")
    if ran.code or not ran.out.split():
        return Program("", f"`claude` does not run on {link.host}: {words_of(ran)} Reinstall it.")
    version = ran.out.split()[0]
    problem = _sign_in_problem(link) or hooks_problem(link) or _format_problem(link, version)
    return Program(version, problem)


def wrapper_problem(link: Link) -> str:
    """Only a script is asked, since asking adds a tenth of a second to a launch."""
    is_script = link.read(link.which("claude") or "", length=2) == b"#!"
    return _home_problem(link, claude(link, "auth", "status")) if is_script else ""


def _home_problem(link: Link, status: Ran) -> str:
    home = text(parsed(status.out), "configDirectory")
    if (
        home in ("", link.facts.homes[CLAUDE.name])
        or not link.run(["test", home, "-ef", link.facts.homes[CLAUDE.name]]).code
    ):
        return ""
    return (
        f"`{link.which('claude')}` on {link.host} keeps its chats in {home}, and Coop looks in "
        f"{link.facts.homes[CLAUDE.name]}. Put `export CLAUDE_CONFIG_DIR={shlex.quote(home)}` "
        "into the login shell's profile there, and restart Coop from a new shell."
    )


def _sign_in_problem(link: Link) -> str:
    ran = claude(link, "auth", "status")
    signed_in = pick(parsed(ran.out), "loggedIn")
    if signed_in is None:
        return f"`claude auth status` failed on {link.host}: {words_of(ran)} Run `claude update`."
    if moved := _home_problem(link, ran):
        return moved
    return "" if signed_in else f"Claude Code is signed out. {how_to_sign_in(link)}"


def _format_problem(link: Link, version: str) -> str:
    settled = link.now() - START_SECONDS
    entries = [each for each in running(link, read_registry(link)) if each.started_at < settled]
    job = newest_job(link)
    understood = {
        "registry": all(map(_is_understood, entries)),
        "jobs": job is None or bool(job.current_id and job.state),
        "transcripts": _reads_replies(link, entries),
    }
    if all(understood.values()):
        return ""
    moved = " and ".join(name for name, is_understood in understood.items() if not is_understood)
    return (
        f"Coop does not understand the {moved} of Claude Code {version} on {link.host}. "
        f"Update Coop, or run `claude install {TESTED_VERSION}` there."
    )


def _is_understood(entry: Entry) -> bool:
    return bool(entry.native_id) and (not entry.status or entry.status in ACTIVITIES)


def _reads_replies(link: Link, entries: list[Entry]) -> bool:
    """A transcript that counts tokens must show what they were spent on."""
    files = transcripts_of(link, [entry.native_id for entry in entries[-1:]]).values()
    return all(
        search(link, file.path, CONVERSATION, '"output_tokens"', last=10)
        for file in files
        if link.lines_with(file.path, ['"output_tokens"'], last=1)
    )
