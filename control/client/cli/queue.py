"""Running todos when they are ready, and steering the queue."""

import time

from control.client.cli.frame import Cli, Failed
from control.client.cli.terminal import local_time, one_line, styled, table
from control.client.transport import Json
from ledger.wire.run_options import ANY


def queue(cli: Cli) -> None:
    action = cli.action(
        list="See what runs from the queue, and what each entry waits for",
        pause="Start nothing more; or with IDs, not those todos",
        resume="Go on; or with IDs, with those todos",
        cancel="Take todos out of the queue",
        move="Put a waiting todo before another",
        limit="See or set how many workers may run at once, and each vendor's budget",
    )
    if action == "limit":
        _limit(cli)
    elif action == "move":
        cli.tell(cli.call("queue.move", "id"))
    elif action == "cancel":
        _cancel(cli)
    else:
        answer = cli.call("queue") if action == "list" else cli.call(f"queue.{action}", "ids")
        cli.finish(answer, lambda: _overview(answer))


def _overview(answer: Json) -> str:
    lines = []
    if answer["paused"]:
        lines.append(f"Nothing new starts. {answer['paused']} `coop queue resume` goes on.")
    for limit in answer["rate_limits"]:
        when = f"at {local_time(limit['retry_at'], '%a %H:%M')}" if limit["retry_at"] else "now"
        lines.append(f"{limit['vendor']} has hit a rate limit. Coop tries again {when}.")
    lines = [styled(one_line(line), "yellow") for line in lines]
    if not answer["items"]:
        return "\n".join([*lines, "The queue is empty. `coop run ID --when-ready` adds to it."])
    return "\n".join([*lines, *map(_entry_lines, answer["items"])])


def _entry_lines(entry: Json) -> str:
    vendor, host = (f"any {key}" if entry[key] == ANY else entry[key] for key in ("vendor", "host"))
    place = f"{vendor} on {host} in {entry['project']}, {entry['priority']}"
    heading = one_line(f"#{entry['todo_id']} {entry['title']}")
    return f"{heading} {styled(one_line(f'({place})'), 'dim')}\n  {standing(entry)}"


def standing(entry: Json) -> str:
    if wait := entry["waits_for"]:
        return (
            styled(one_line(wait["text"]), "yellow")
            if wait["needs_owner"]
            else one_line(wait["text"])
        )
    if entry["state"] == "started":
        return f"Started, as assignment {entry['assignment_id']}. {entry['standing']['label']}."
    return one_line(entry["reason"] or f"{entry['state'].capitalize()}.")


def _cancel(cli: Cli) -> None:
    given = cli.request("queue.cancel", "ids")
    if bool(given["all"]) == bool(given["ids"]):
        cli.refuse("name the todos, or say --all")
    answer = cli.command("queue.cancel", **given)
    taken = ", ".join(f"#{entry['todo_id']}" for entry in answer["items"])
    cli.finish(answer, lambda: f"Took {taken} out of the queue." if taken else "Nothing waits.")


def _limit(cli: Cli) -> None:
    given = cli.request("queue.limit", "workers")
    sets = any(value is not None for value in given.values())
    if sets and not (given["host"] or given["project"] or given["vendor"]):
        cli.refuse("say whose limit it is, as in --host office, --project NAME or --vendor V")
    limits = (cli.command("queue.limit", **given) if sets else cli.read("queue"))["limits"]
    cli.finish({"limits": limits}, lambda: _limit_tables(limits))


def _limit_tables(limits: Json) -> str:
    def cells(place: Json, *columns: str) -> list[str]:
        return ["none" if place[column] is None else str(place[column]) for column in columns]

    columns = ("name", "running", "workers")
    hosts = [cells(host, *columns) for host in limits["hosts"]]
    projects = [cells(project, *columns, "per_checkout") for project in limits["projects"]]
    return (
        f"{table(('HOST', 'RUNNING', 'LIMIT'), hosts)}\n\n"
        f"{table(('PROJECT', 'RUNNING', 'LIMIT', 'PER CHECKOUT'), projects)}\n\n"
    ) + "\n".join(map(budget_lines, limits["vendors"]))


def budget_lines(budget: Json) -> str:
    most = f" of {budget['tokens_per_day']:,}" if budget["tokens_per_day"] else ""
    share = f" The queue stops at {budget['stop_at']}% of a window." if budget["stop_at"] else ""
    windows = [window["text"] for window in budget["windows"]] or [budget["note"]]
    today = f"{budget['title']}: {budget['tokens_today']:,}{most} tokens today.{share}"
    return "\n  ".join([today, *windows])


def enqueue(cli: Cli, ids: list[int], **request: object) -> list[Json]:
    answer = cli.command("queue.add", ids=ids, **request)
    entries: list[Json] = answer["items"]
    for entry in entries:
        cli.say(f"Queued #{entry['todo_id']}. {standing(entry)}")
    said = {entry["waits_for"]["text"] for entry in entries if entry["waits_for"]}
    for problem in answer["problems"]:
        if problem not in said:
            cli.say(problem)
    return entries


def await_change(cli: Cli, entry: Json) -> Json:
    """The entry once it reads differently. A restart of Coop is waited out."""
    while True:
        try:
            present: Json = cli.read(f"queue/{entry['id']}")["entry"]
        except Failed as failure:
            if failure.error["code"] not in ("unreachable", "busy"):
                raise
        else:
            if (present["state"], standing(present)) != (entry["state"], standing(entry)):
                return present
        time.sleep(0.5)
