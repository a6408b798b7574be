"""Talking to a worker, and taking work away from it."""

from control.client.cli.frame import Cli, number, words_or_stdin
from control.client.cli.terminal import one_line
from control.client.cli.todos import headline


def reply(cli: Cli) -> None:
    cli.todo_argument()
    cli.argument("body", nargs="+", metavar="BODY", help="- reads standard input")
    given = cli.parse()
    answer = cli.command("reply", id=given.id, body=words_or_stdin(" ".join(given.body)))
    cli.finish(answer, lambda: one_line(answer["message"]))


def cancel(cli: Cli) -> None:
    which = "not the todo's number; `coop show ID` has it"
    cli.argument("assignment_id", type=number, metavar="ASSIGNMENT_ID", help=which)
    answer = cli.command("cancel", **vars(cli.parse()))
    ended = answer["assignment"]
    cli.finish(answer, lambda: f"Cancelled assignment {ended['id']}. #{ended['todo_id']} is open.")


def steal(cli: Cli) -> None:
    cli.todo_argument()
    cli.argument("--reason", "-r", required=True, help="the worker is told it")
    answer = cli.command("steal", **vars(cli.parse()))
    cli.finish(answer, lambda: f"Took back {headline(answer['todo'])}")


def stop(cli: Cli) -> None:
    cli.todo_argument()
    answer = cli.command("stop", **vars(cli.parse()))
    cli.finish(answer, lambda: one_line(answer["message"]))
