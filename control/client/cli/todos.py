"""Writing todos, replying to them, and closing them."""

from control.client.cli.frame import Cli
from control.client.cli.queue import enqueue
from control.client.cli.terminal import one_line
from control.client.transport import Json


def headline(todo: Json) -> str:
    return f"#{todo['id']} {one_line(todo['title'])}"


def add(cli: Cli) -> None:
    cli.argument(
        "--run", action="store_true", help="run it in its project: at once, or when it is ready"
    )
    given = cli.request("add", "title...")
    if (run := given.pop("run")) and not given["project"]:
        cli.refuse("--run needs --project: choose one from `coop options`, or :none")
    answer = cli.command("add", **given)
    cli.say(f"Added {headline(answer['todo'])}")
    if run and given["after"]:
        [answer["entry"]] = enqueue(cli, [answer["todo"]["id"]])
    elif run:
        answer |= cli.command("run", id=answer["todo"]["id"])
        cli.say(one_line(answer["message"]))
    cli.finish(answer)


def edit(cli: Cli) -> None:
    given = cli.request("edit", "id", without=["clear_project", "reason"])
    if all(value is None for name, value in given.items() if name not in ("id", "revision")):
        cli.refuse("say what to change: --title, --body, --scope, --priority, --project or --after")
    if given["title"] is not None and not given["title"].strip():
        cli.refuse("a title cannot be empty")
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
