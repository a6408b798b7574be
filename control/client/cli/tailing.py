"""`coop tail`: what a todo's worker says and does."""

import json
import time

from control.client.cli.frame import Cli, Failed
from control.client.cli.terminal import indented, one_line, printable, styled
from control.client.transport import Json

READ = "todos/{id}/conversation"
PAUSE_SECONDS = 1
FAILURE_LINES = 6
MARKS = {"running": ("…", "yellow"), "ok": ("✓", "green"), "failed": ("✗", "red")}


def tail(cli: Cli) -> None:
    cli.argument("--follow", "-f", action="store_true", help="go on until the chat has let it go")
    cli.argument("--all", "-a", action="store_true", help="show Coop's own calls and all output")
    request = cli.request(READ, "id")
    follow, everything = request.pop("follow"), request.pop("all")
    if follow and request["before"]:
        cli.refuse("--follow starts at the newest part, so leave out --before")
    shown = cli.read(READ, **request)
    if not follow:
        cli.finish(shown, lambda: _stretch_text(request["id"], shown, everything))
        return
    _follow(cli, request["id"], shown, everything)


def _stretch_text(todo_id: int, shown: Json, everything: bool) -> str:
    lines = [_part_text(part, everything) for part in shown["parts"]]
    if shown["earlier"]:
        lines.insert(0, styled(f"Earlier: coop tail {todo_id} --before {shown['earlier']}", "dim"))
    if shown["files"]:
        lines.append(f"\nChanged in the checkout so far: {one_line(', '.join(shown['files']))}")
    return "\n".join(filter(None, lines)) or "The worker has said and done nothing yet."


def _part_text(part: Json, everything: bool) -> str:
    words = printable(part["words"])
    if part["kind"] == "coop" and not everything:
        return ""
    if not part["outcome"]:
        speaker = {"said": "Worker", "heard": "Message", "coop": "Coop", "error": "Error"}
        return f"{styled(speaker[part['kind']], 'bold')}\n{indented(words)}"
    mark = styled(*MARKS.get(part["outcome"], ("?", "dim")))
    line = f"{mark} {styled(one_line(part['tool']), 'bold')} {indented(words).lstrip()}"
    if not part["output"] or not (everything or part["outcome"] == "failed"):
        return line
    output = part["output"].split("\n")[0 if everything else -FAILURE_LINES :]
    return "\n".join([line, styled(indented("\n".join(output)), "dim")])


def _follow(cli: Cli, todo_id: int, shown: Json, everything: bool) -> None:
    """A call is printed again when it gets its outcome. With --json each part is a line."""
    told: dict[str, str | None] = {}
    while True:
        for part in shown["parts"]:
            if part["id"] not in told or told[part["id"]] == "running" != part["outcome"]:
                told[part["id"]] = part["outcome"]
                if line := json.dumps(part) if cli.json else _part_text(part, everything):
                    print(line, flush=True)
        if not shown["live"]:
            return
        chat, shown = shown["session_id"], _await_more(cli, todo_id, shown["session_id"], told)
        if shown["session_id"] != chat:
            cli.say(f"#{todo_id} has gone to another chat, on {one_line(shown['host'])}.")
            told = {}


def _await_more(cli: Cli, todo_id: int, chat: int, told: dict[str, str | None]) -> Json:
    """The newest parts, back to one that was printed. A host or a Coop that is away is awaited."""
    is_away = False
    while True:
        time.sleep(PAUSE_SECONDS)
        try:
            shown: Json = cli.read(READ, id=todo_id, files=False)
            known = told if shown["session_id"] == chat else {}
            while known and shown["earlier"] and not any(p["id"] in known for p in shown["parts"]):
                earlier = cli.read(READ, id=todo_id, files=False, before=shown["earlier"])
                shown.update(parts=earlier["parts"] + shown["parts"], earlier=earlier["earlier"])
        except Failed as failure:
            if failure.error["code"] not in ("unreachable", "busy"):
                raise
            if not is_away:
                cli.say(f"{one_line(failure)} Still following; Ctrl-C stops that.")
            is_away = True
        else:
            return shown
