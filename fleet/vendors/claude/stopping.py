"""Ending a background chat and the commands that it runs."""

from fleet.links.link import Link
from fleet.links.shapes import Process
from fleet.vendors.claude.program import claude, words_of
from fleet.vendors.claude.transcripts import read_tail
from fleet.vendors.claude.whereabouts import follow
from fleet.vendors.interface import VendorError
from fleet.vendors.patience import awaited

EXIT_SECONDS = 5
# A command that detached itself is nobody's child, but its environment still names the chat.
# Only pids leave the host.
STRAYS = (
    "ps axeww -o pid= -o command= | "
    'awk -v id="$1" \'index($0, "CLAUDE_CODE_SESSION_ID=" id) { print $1 }\''
)


def stop(link: Link, native_id: str) -> str:
    chat = follow(link, native_id)
    if chat.job is None and chat.entry:
        return f"The chat is open in an app or a terminal on {link.host}. Close it there."
    if chat.job is None:
        return ""
    family = _family(link, chat.entry.pid) if chat.entry else []
    if (ran := claude(link, "stop", chat.job.id)).code:
        raise VendorError(f"Claude Code did not stop the chat on {link.host}: {words_of(ran)}")
    if entry := chat.entry:  # its process writes its last rows on the way out
        awaited(lambda: not link.living([entry.pid]), EXIT_SECONDS)
    survivors = link.end(family) + _end_strays(link, chat.native_id)
    left = {process.pid: process for process in survivors}
    listing = "; ".join(f"{pid} ({process.command})" for pid, process in left.items())
    return f"Still running on {link.host}: {listing}" if left else ""


def is_attended(link: Link, native_id: str, typed_since: float) -> bool:
    chat = follow(link, native_id)
    if chat.job is None:
        return chat.entry is not None  # it is open in an app or a terminal
    if any(f"attach {chat.job.id}" in process.command for process in link.processes()):
        return True
    prompts = read_tail(link, chat.transcript, needs_words=False).of("prompt", "absorbed")
    return any(event.by == "person" and event.at > typed_since for event in prompts)


def shut_down(link: Link) -> None:
    """Claude Code's daemon and its spare worker exit by themselves after the last chat."""


def _family(link: Link, pid: int) -> list[Process]:
    return link.processes([pid]) + link.children(pid)


def _end_strays(link: Link, native_id: str) -> list[Process]:
    """End what was only put behind an `&`, and give the rest. A process that leads a group of its
    own, as an ssh master or a build daemon does, may serve others by now."""
    pids = [int(pid) for pid in link.run(["sh", "-c", STRAYS, "sh", native_id]).out.split()]
    strays = link.processes(pids) if pids else []
    daemons = [each for each in strays if each.group in pids]
    return daemons + link.end(each for each in strays if each not in daemons)
