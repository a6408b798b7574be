"""Writing todos, replying to them, and closing them."""

from control.client.cli.frame import Cli
from control.client.cli.terminal import one_line
from control.client.transport import Json


def headline(todo: Json) -> str:
    return f"#{todo['id']} {one_line(todo['title'])}"


def edit(cli: Cli) -> None:
    given = cli.request("edit", "id", without=["clear_project", "reason"])
    if all(value is None for name, value in given.items() if name not in ("id", "revision")):
        cli.refuse("say what to change: --title, --body, --scope, --priority, --project or --after")
    answer = cli.command("edit", **given, clear_project=given["project"] == "")
    cli.finish(answer, lambda: f"Saved {headline(answer['todo'])}")


def close(cli: Cli) -> None:
    answer = cli.call("close", "id")
    cli.finish(answer, lambda: f"Closed as {answer['todo']['outcome']}: {headline(answer['todo'])}")


def reopen(cli: Cli) -> None:
    answer = cli.call("reopen", "id")
    cli.finish(answer, lambda: f"Reopened {headline(answer['todo'])}")


def reply(cli: Cli) -> None:
    cli.tell(cli.call("reply", "id", "body..."))
