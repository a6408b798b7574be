from argparse import Namespace

from control.client.cli.frame import Cli
from control.client.cli.setup.asking import agree
from control.client.cli.terminal import one_line


def set_up(cli: Cli, arguments: Namespace) -> None:
    answer = cli.read("setup/codex", host=arguments.host)
    agree(cli, answer["changes"], arguments.yes)
    if answer["changes"]:
        answer = cli.command("setup.codex", host=arguments.host)
    when = "now" if answer["changes"] else "already"
    cli.finish(
        answer, lambda: one_line(f"Codex on {answer['host']} {when} has the worker's tools.")
    )
