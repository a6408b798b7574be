"""Writing and closing todos."""

from control.client.cli.frame import Cli, number, words_or_stdin
from control.client.cli.queue import enqueue
from control.client.cli.terminal import one_line
from control.client.transport import Json


def headline(todo: Json) -> str:
    return f"#{todo['id']} {one_line(todo['title'])}"


def numbers(written: str) -> list[int]:
    return [number(each) for each in written.replace(",", " ").split() or [written]]


def _text_arguments(cli: Cli) -> None:
    cli.argument("--body", "-b", help="the details, in Markdown; - reads standard input")
    cli.argument("--scope", "-s", help="a label that groups todos")
    cli.argument("--priority", help="low, normal, high or urgent")
    cli.argument("--project", "-p", help="where it is run unless you say otherwise")
    _todos_argument(cli, "--after", "a todo that must be completed first; may be repeated")


def _todos_argument(cli: Cli, option: str, help: str) -> None:
    cli.argument(option, type=numbers, action="extend", metavar="ID", help=help)


def add(cli: Cli) -> None:
    cli.argument("title", nargs="+", metavar="TITLE")
    _text_arguments(cli)
    cli.argument(
        "--run", action="store_true", help="run it in its project: at once, or when it is ready"
    )
    given = cli.parse()
    if given.run and not given.project:
        cli.refuse("--run needs --project: choose one from `coop options`, or :none")
    answer = cli.command(
        "add",
        title=" ".join(given.title),
        body=words_or_stdin(given.body),
        scope=given.scope,
        priority=given.priority,
        project=given.project,
        after=given.after,
    )
    cli.say(f"Added {headline(answer['todo'])}")
    if given.run and given.after:
        [answer["entry"]] = enqueue(cli, [answer["todo"]["id"]])
    elif given.run:
        answer |= cli.command("run", id=answer["todo"]["id"])
        cli.say(one_line(answer["message"]))
    cli.finish(answer)


def edit(cli: Cli) -> None:
    cli.todo_argument()
    cli.argument("--title", "-t")
    _text_arguments(cli)
    _todos_argument(cli, "--not-after", "a todo that it no longer comes after")
    cli.argument("--revision", type=int, help="refuse if the text has changed since this revision")
    given = vars(cli.parse())
    if all(value is None for name, value in given.items() if name not in ("id", "revision")):
        cli.refuse("say what to change: --title, --body, --scope, --priority, --project or --after")
    if given["title"] is not None and not given["title"].strip():
        cli.refuse("a title cannot be empty")
    given |= {"body": words_or_stdin(given["body"]), "clear_project": given["project"] == ""}
    answer = cli.command("edit", **given)
    cli.finish(answer, lambda: f"Saved {headline(answer['todo'])}")


def close(cli: Cli) -> None:
    cli.todo_argument()
    cli.argument("--reason", "-r", required=True)
    cli.argument("--dropped", action="store_true", help="it was given up, and not completed")
    answer = cli.command("close", **vars(cli.parse()))
    cli.finish(answer, lambda: f"Closed as {answer['todo']['outcome']}: {headline(answer['todo'])}")


def reopen(cli: Cli) -> None:
    cli.todo_argument()
    cli.argument("--reason", "-r")
    answer = cli.command("reopen", **vars(cli.parse()))
    cli.finish(answer, lambda: f"Reopened {headline(answer['todo'])}")
