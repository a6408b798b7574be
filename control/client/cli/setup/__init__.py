"""`coop setup`: each set-up shows what it will change, and asks."""

import os
from argparse import Namespace
from importlib import import_module

from control.client.cli.frame import WORKER_REFUSAL, Cli, Failed
from control.client.cli.setup.asking import agree
from control.client.cli.terminal import one_line
from ledger.wire.terms import OFFICE
from ledger.wire.vendors import ANY_TITLE, SET_UP

SET_UPS = {
    **{name: f"give {each.title} on a host the worker's tools" for name, each in SET_UP.items()},
    "telegram": "connect your Telegram bot",
    "assistant": f"let your own {ANY_TITLE} chats add and run todos",
}


def setup(cli: Cli) -> None:
    choices = "; ".join(f"{name}: {about}" for name, about in SET_UPS.items())
    cli.argument("what", type=str.lower, choices=SET_UPS, help=choices)
    cli.argument("--host", default=OFFICE, help="for a vendor; office by default")
    cli.argument("--yes", action="store_true", help="make the changes without asking")
    arguments = cli.parse()
    if arguments.what not in SET_UP and arguments.host.strip().lower() != OFFICE:
        cli.refuse(f"{arguments.what} is set up on office only")
    if os.environ.get("COOP_WORKER"):
        raise Failed(WORKER_REFUSAL, "forbidden")
    if arguments.what in SET_UP:
        return _set_vendor_up(cli, arguments)
    try:
        import_module(f"{__name__}.{arguments.what}").set_up(cli, arguments)
    except OSError as error:
        raise Failed(str(error)) from None


def _set_vendor_up(cli: Cli, arguments: Namespace) -> None:
    vendor = SET_UP[arguments.what]
    answer = cli.read(f"setup/{vendor.name}", host=arguments.host)
    agree(cli, answer["changes"], arguments.yes)
    if answer["changes"]:
        answer = cli.command(f"setup.{vendor.name}", host=arguments.host)
    has = f"{'now' if answer['changes'] else 'already'} has the worker's tools"
    cli.finish(answer, lambda: one_line(f"{vendor.title} on {answer['host']} {has}."))
