"""Handing todos to chats, and taking them back."""

from control.client.cli.arguments import number
from control.client.cli.following import follow
from control.client.cli.frame import Cli, Failed
from control.client.cli.queue import await_change, enqueue, standing
from control.client.cli.terminal import one_line, printable, table
from control.client.cli.todos import headline
from control.client.transport import Json
from ledger.wire.operations import OPERATIONS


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


def _declare_flags(cli: Cli) -> None:
    cli.argument(
        "--no-changes", dest="changes", action="store_false", default=None, help="only investigate"
    )
    cli.argument("--wait", "-w", action="store_true", help="show each step until it has ended")


def _declare_run_flags(cli: Cli) -> None:
    _declare_flags(cli)
    cli.argument(
        "--when-ready", action="store_true", default=None, help="queue it; see `coop queue`"
    )
    cli.argument("--now", action="store_true", help="start at once, whatever else runs there")


def run(cli: Cli) -> int:
    cli.argument("ids", type=number, nargs="+", metavar="ID")
    _declare_run_flags(cli)
    request = cli.request("run", without=["id"])
    ids = list(dict.fromkeys(request.pop("ids")))
    _settle_timing(cli, request, queues=len(ids) > 1)
    return _finish(cli, _run_todos(cli, ids, request), request["wait"])


def add(cli: Cli) -> int:
    cli.argument(
        "--run", action="store_true", help="run it in its project; it takes the options of run"
    )
    own = {*OPERATIONS["add"].fields, *(each.dest for each in cli.arguments.declared)}
    before = len(cli.arguments.declared)
    _declare_run_flags(cli)
    cli.arguments.declare_fields(OPERATIONS["run"].fields, (), {"id", "seen", *own})
    of_run = cli.arguments.declared[before:]
    given = cli.request("add", "title...")
    said = [each.option_strings[0] for each in of_run if given[each.dest] != each.default]
    request = {each.dest: given.pop(each.dest) for each in of_run}
    if not (runs := given.pop("run")) and said:
        cli.refuse(f"{said[0]} is an option of a run, so it needs --run")
    if runs and not given["project"]:
        cli.refuse("--run needs --project: choose one from `coop options`, or :none")
    _settle_timing(cli, request, queues=bool(given["after"]))
    answer = cli.command("add", **given)
    cli.say(f"Added {headline(todo := answer['todo'])}")
    try:
        ran = _run_todos(cli, [todo["id"]], request) if runs else [{}]
    except Failed as failure:
        told = f"#{todo['id']} is added, and was not run. {failure}"
        raise Failed(**{**failure.error, "message": told, "todo_id": todo["id"]}) from None
    return _finish(cli, ran, request["wait"], beside=answer)


def _settle_timing(cli: Cli, request: Json, queues: bool) -> None:
    """`queues` is what new background chats do unless the owner says."""
    is_remote = not request["candidate"] and (request["mode"] or "remote").lower() == "remote"
    now = request.pop("now")
    later = "--at" if request["at"] is not None else "--when-ready" if request["when_ready"] else ""
    if request["at"] is not None and not request["at"].strip():
        cli.refuse("--at needs a time, such as 2am")
    if later and now:
        cli.refuse(f"say --now or {later}, and not both")
    if later and not is_remote:
        cli.refuse(f"{later} starts new chats by itself: leave out --mode and --candidate")
    if now or later or (queues and is_remote):
        request["when_ready"] = not now


def _run_todos(cli: Cli, ids: list[int], request: Json) -> list[Json]:
    fields = {name: value for name, value in request.items() if name != "wait"}
    if not request["when_ready"]:
        return _start(cli, "run", ids, fields)
    fields = {name: fields[name] for name in fields.keys() & OPERATIONS["queue.add"].fields}
    return [{"entry": entry} for entry in enqueue(cli, ids, **fields)]


def _finish(cli: Cli, answers: list[Json], wait: bool, beside: Json | None = None) -> int:
    if wait:
        answers = [_follow(cli, answer) for answer in answers]
    cli.finish({**(beside or {}), **answers[0]} if len(answers) == 1 else {"items": answers})
    return int(any("error" in answer or (wait and not _is_completed(answer)) for answer in answers))


def _follow(cli: Cli, answer: Json) -> Json:
    if "entry" in answer:
        return _follow_entry(cli, answer["entry"])
    return follow(cli, answer["assignment"]) if "assignment" in answer else answer


def _is_completed(answer: Json) -> bool:
    return (answer.get("entry") or answer["assignment"])["state"] in ("completed", "resolved")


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
    _declare_flags(cli)
    request = cli.request("handover", "id")
    wait = request.pop("wait")
    return _finish(cli, _start(cli, "handover", [request.pop("id")], request), wait)


def _start(cli: Cli, command: str, ids: list[int], request: Json) -> list[Json]:
    """Of several todos, one that is refused does not hold up the others."""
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
        if brief := answer.get("assignment", {}).get("brief"):
            cli.say(f"\n{printable(brief)}\n")
    return answers


def cancel(cli: Cli) -> None:
    answer = cli.call("cancel", "assignment_id", without=["reason"])
    ended = answer["assignment"]
    cli.finish(answer, lambda: f"Cancelled assignment {ended['id']}. #{ended['todo_id']} is open.")


def steal(cli: Cli) -> None:
    answer = cli.call("steal", "id")
    cli.finish(answer, lambda: f"Took back {headline(answer['todo'])}")


def stop(cli: Cli) -> None:
    cli.tell(cli.call("stop", "id"))


def make_way(cli: Cli) -> None:
    cli.tell(cli.call("make_way", "id"))
