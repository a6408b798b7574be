"""Opening a thread in Codex's own interface, which joins the daemon that runs it."""

from contextlib import ExitStack, suppress

from fleet.host.channel import in_background
from fleet.links.link import Link
from fleet.vendors.codex.delivery import load
from fleet.vendors.codex.server import SECONDS, NoAnswer, Server, is_loaded, program, started_daemon
from fleet.vendors.interface import Command, VendorError
from fleet.vendors.values import text


def terminal_command(link: Link, native_id: str) -> Command:
    """`codex resume` loads an idle thread afresh, without its sandbox and hooks, unless another
    client follows it. So Coop loads it, and follows it for as long as the terminal is open."""
    with ExitStack() as following:
        server = following.enter_context(started_daemon(link))
        load(link, server, native_id)
        if not is_loaded(thread := server.threads([native_id]).get(native_id)):
            raise VendorError(
                f"The thread is open in another Codex process on {link.host}, which no second one "
                "can join. Use it there."
            )
        argv, folder = [program(link), "resume", native_id], text(thread, "cwd") or link.facts.home
        in_background(_discard_news, server)
        return Command(argv, folder, following.pop_all().close)


def _discard_news(server: Server) -> None:
    with suppress(NoAnswer):
        while True:
            server.listen(SECONDS)
            server.requests.clear()
