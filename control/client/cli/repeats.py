"""Todos that come back at set times."""

from control.client.cli.frame import Cli
from control.client.cli.terminal import one_line, styled
from control.client.transport import Json


def repeat(cli: Cli) -> None:
    action = cli.action(
        list="See the repeats and their next times",
        add='Queue a copy of a todo at set times, such as "mon 03:00" or "every day 7am"',
        remove="End a todo's repeat",
    )
    if action == "add":
        cli.tell(cli.call("repeat.add", "id", "when..."))
    elif action == "remove":
        cli.tell(cli.call("repeat.remove", "id"))
    else:
        answer = cli.call("repeats")
        none = "Nothing repeats. `coop repeat add ID WHEN` makes a todo do so."
        cli.finish(answer, lambda: "\n".join(map(_lines, answer["items"])) or none)


def _lines(repeat: Json) -> str:
    place = one_line(f"({repeat['vendor']} on {repeat['host']} in {repeat['project']})")
    lines = [
        f"#{repeat['todo_id']} {one_line(repeat['title'])} {styled(place, 'dim')}",
        one_line(f"{repeat['when']}. Next: {repeat['next_in_words']}."),
    ]
    if repeat["skipped"]:
        lines.append(styled(one_line(f"The last time was skipped. {repeat['skipped']}"), "yellow"))
    return "\n  ".join(lines)
