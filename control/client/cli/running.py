"""Handing todos to chats, and taking them back."""

from control.client.cli.arguments import number
from control.client.cli.following import follow
from control.client.cli.frame import Cli, Failed
from control.client.cli.queue import await_change, enqueue, standing
from control.client.cli.terminal import one_line, printable, table
from control.client.cli.todos import headline
from control.client.transport import Json


def options(cli: Cli) -> None:
    answer = cli.call("options", without=["scope"])
    cli.finish(answer, lambda: _option_tables(answer))


def _option_tables(answer: Json) -> str:
    projects = [(project["name"], ", ".join(project["hosts"])) for project in answer["projects"]]
    hosts = [
        (host["name"], ", ".join(host["vendors"]) or "none", host["problem"] or "reachable")
        for host in answer["hosts"]
    ]
    columns = ("key", "host", "activity", "folder", "title")
    chats = [[chat[column] for column in columns] for chat in answer["candidates"]]
    return "\n\n".join(
        [
            table(("PROJECT", "HOSTS"), projects),
            table(("HOST", "VENDORS", "STATE"), hosts),
            table(["CANDIDATE", *map(str.upper, columns[1:])], chats)
            if chats
            else "No open chats.",
        ]
    )


def _run_request(cli: Cli, name: str, *words: str) -> Json:
    cli.argument(
        "--no-changes", dest="changes", action="store_false", default=None, help="only investigate"
    )
    cli.argument("--wait", "-w", action="store_true", help="show each step until it has ended")
    return cli.request(name, *words, without=["id"])


def run(cli: Cli) -> int:
    cli.argument("ids", type=number, nargs="+", metavar="ID")
    cli.argument("--when-ready", action="store_true", help="queue them; see `coop queue`")
    request = _run_request(cli, "run")
    ids = list(dict.fromkeys(request.pop("ids")))
    return (
        _queue(cli, ids, request) if request.pop("when_ready") else _start(cli, "run", ids, request)
    )


def _queue(cli: Cli, ids: list[int], request: Json) -> int:
    if request.pop("candidate") or (request.pop("mode") or "remote").lower() != "remote":
        cli.refuse("--when-ready starts new chats by itself: leave out --mode and --candidate")
    wait = request.pop("wait")
    entries = enqueue(cli, ids, **request)
    answers = [_follow_entry(cli, entry) if wait else {"entry": entry} for entry in entries]
    cli.finish(answers[0] if len(ids) == 1 else {"items": answers})
    return int(wait and any(answer["entry"]["state"] != "completed" for answer in answers))


def _follow_entry(cli: Cli, entry: Json) -> Json:
    """An entry whose host leaves before a chat accepts waits again, so it may start twice."""
    ended: Json = {"assignment": None}
    while entry["state"] in ("waiting", "started"):
        entry = await_change(cli, entry)
        cli.say(f"#{entry['todo_id']}: {standing(entry)}")
        if entry["assignment_id"] not in (None, (ended["assignment"] or {}).get("id")):
            ended = follow(cli, cli.read(f"assignments/{entry['assignment_id']}")["assignment"])
    return {"entry": entry, **ended}


def handover(cli: Cli) -> int:
    request = _run_request(cli, "handover", "id")
    return _start(cli, "handover", [request.pop("id")], request)


def _start(cli: Cli, command: str, ids: list[int], request: Json) -> int:
    """Of several todos, one that is refused does not hold up the others."""
    wait = request.pop("wait")
    answers = []
    for todo_id in ids:
        try:
            answers.append(answer := cli.command(command, id=todo_id, **request))
        except Failed as failure:
            if len(ids) == 1:
                raise
            answers.append({"todo_id": todo_id, "error": failure.error})
            cli.say(one_line(f"#{todo_id} was not started. {failure}"))
            continue
        cli.say(one_line(answer["message"]))
        if brief := answer["assignment"].get("brief"):
            cli.say(f"\n{printable(brief)}\n")
    if wait:
        answers = [follow(cli, a["assignment"]) if "assignment" in a else a for a in answers]
    cli.finish(answers[0] if len(ids) == 1 else {"items": answers})
    fine = [
        "error" not in a and (not wait or a["assignment"]["state"] == "resolved") for a in answers
    ]
    return 0 if all(fine) else 1


def cancel(cli: Cli) -> None:
    answer = cli.call("cancel", "assignment_id", without=["reason"])
    ended = answer["assignment"]
    cli.finish(answer, lambda: f"Cancelled assignment {ended['id']}. #{ended['todo_id']} is open.")


def steal(cli: Cli) -> None:
    answer = cli.call("steal", "id")
    cli.finish(answer, lambda: f"Took back {headline(answer['todo'])}")


def stop(cli: Cli) -> None:
    cli.tell(cli.call("stop", "id"))
