"""A worker's plan for a todo."""

from control.client.cli.frame import Cli
from control.client.cli.queue import standing
from control.client.cli.terminal import indented, one_line, styled
from control.client.transport import Json


def plan(cli: Cli) -> None:
    action = cli.action(show="Show the parts of a todo's plan", approve="Queue a plan's parts")
    if action == "show":
        given = cli.request("todos/{id}/plan", "id")
        answer = cli.read("todos/{id}/plan", **given)
        cli.finish(answer, lambda: _plan_text(given["id"], answer))
        return
    answer = cli.call("plan.approve", "id", without=["result"])
    lines = [f"Queued #{entry['todo_id']}. {standing(entry)}" for entry in answer["items"]]
    cli.finish(answer, lambda: "\n".join([*lines, *answer["problems"]]) or answer["message"])


def _plan_text(todo_id: int, answer: Json) -> str:
    if not (parts := answer["items"]):
        return f"#{todo_id} has no plan. `coop run {todo_id} --plan` asks a worker for one."
    if not answer["result"]:
        done = sum(part["status"] == "done" for part in parts)
        return "\n".join([*map(_part_line, parts), f"{done} of {len(parts)} done."])
    ways_on = (
        f"Nothing starts until `coop plan approve {todo_id}`, which takes `--without ID`.\n"
        f"`coop edit` changes a part, and `coop review back {todo_id} TEXT` sends the plan back."
    )
    texts = [f"{styled(_part_line(p), 'bold')}\n{indented(p['body'])}".rstrip() for p in parts]
    return "\n\n".join([*texts, ways_on])


def _part_line(part: Json) -> str:
    after = ", ".join(f"#{each}" for each in part["after"])
    notes = filter(None, [part["standing"]["label"].lower(), after and f"after {after}"])
    return one_line(f"#{part['id']} {part['title']} ({', '.join(notes)})")
