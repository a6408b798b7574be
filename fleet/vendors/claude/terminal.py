"""Opening a background chat in Claude Code's own interface."""

from fleet.links.link import Link
from fleet.vendors.claude.delivery import listening
from fleet.vendors.claude.whereabouts import follow
from fleet.vendors.interface import Command, VendorError


def terminal_command(link: Link, native_id: str) -> Command:
    chat = follow(link, native_id)
    # One that stands at a dialog before it starts has no process on record, and needs no waking.
    if not (chat.entry or (chat.job and chat.job.state == "blocked" and not chat.transcript)):
        listening(link, chat, wake=True)
    if chat.job is None:
        raise VendorError(
            f"The chat is open in an app or a terminal on {link.host}, and Claude Code lets no "
            "second one join it. Use it there."
        )
    return Command(["claude", "attach", chat.job.id], chat.job.folder or link.facts.home)
