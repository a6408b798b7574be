"""Opening a thread in Codex's own interface, which joins the daemon that runs it."""

from fleet.links.link import Link
from fleet.vendors.codex.delivery import load
from fleet.vendors.codex.server import is_loaded, program, started_daemon
from fleet.vendors.interface import Command, VendorError
from fleet.vendors.values import text


def terminal_command(link: Link, native_id: str) -> Command:
    with started_daemon(link) as server:
        load(link, server, native_id)  # `codex resume` would load it without its sandbox
        thread = server.threads([native_id]).get(native_id)
    if not is_loaded(thread):
        raise VendorError(
            f"The thread is open in another Codex process on {link.host}, which no second one can "
            "join. Use it there."
        )
    return Command([program(link), "resume", native_id], text(thread, "cwd") or link.facts.home)
