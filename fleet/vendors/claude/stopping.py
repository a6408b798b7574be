"""Ending a background chat and the commands that it runs."""

from fleet.links.link import Link
from fleet.links.shapes import Process
from fleet.vendors.claude.program import claude, words_of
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
    left = {process.pid: process for process in link.end(family) + _strays(link, chat.native_id)}
    listing = "; ".join(f"{pid} ({process.command})" for pid, process in left.items())
    return f"Still running on {link.host}: {listing}" if left else ""


def _family(link: Link, pid: int) -> list[Process]:
    return link.processes([pid]) + link.children(pid)


def _strays(link: Link, native_id: str) -> list[Process]:
    """Reported and not ended: an ssh master or a build daemon may serve others by now."""
    pids = [int(pid) for pid in link.run(["sh", "-c", STRAYS, "sh", native_id]).out.split()]
    return link.processes(pids) if pids else []
