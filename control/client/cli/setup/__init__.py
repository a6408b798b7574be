"""`coop setup`: each set-up shows what it will change, and asks."""

import os
from importlib import import_module

from control.client.cli.frame import WORKER_REFUSAL, Cli, Failed
from ledger.wire.terms import OFFICE

SET_UPS = {
    "codex": "give Codex on a host the worker's tools",
    "telegram": "connect your Telegram bot",
    "assistant": "let your own Claude Code and Codex chats add and run todos",
}


def setup(cli: Cli) -> None:
    choices = "; ".join(f"{name}: {about}" for name, about in SET_UPS.items())
    cli.argument("what", type=str.lower, choices=SET_UPS, help=choices)
    cli.argument("--host", default=OFFICE, help="for codex; office by default")
    cli.argument("--yes", action="store_true", help="make the changes without asking")
    arguments = cli.parse()
    if arguments.what != "codex" and arguments.host.strip().lower() != OFFICE:
        cli.refuse(f"{arguments.what} is set up on office only")
    if os.environ.get("COOP_WORKER"):
        raise Failed(WORKER_REFUSAL, "forbidden")
    try:
        import_module(f"{__name__}.{arguments.what}").set_up(cli, arguments)
    except OSError as error:
        raise Failed(str(error)) from None
