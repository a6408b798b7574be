"""Reading todos."""

from control.client.cli.frame import Cli
from control.client.cli.queue import standing
from control.client.cli.terminal import indented, local_time, one_line, printable, styled, table
from control.client.cli.todos import headline
from control.client.transport import Json
from ledger.wire.fields import fold
from ledger.wire.wording import other_matches

INBOX_HINTS = (
    (("question", "escalation"), "`coop reply ID TEXT` answers a worker."),
    (("result", "failure"), "`coop inbox seen ID`, or `--all`, puts results and failures away."),
)


def list_(cli: Cli) -> None:
    cli.argument("words", nargs="*", metavar="WORDS", help="words that must all occur in the todo")
    cli.argument("-q", nargs="+", metavar="WORDS", help="the same as WORDS")
    cli.argument("--all", "-a", action="store_true", help="every match, and not the first 40")
    filters = cli.request("todos", without=["limit", "cursor"])
    filters["q"] = " ".join(filters.pop("words") + (filters["q"] or [])) or None
    every = filters.pop("all")
    answer = cli.read("todos", **filters, limit=1000 if every else None)
    while every and answer["more"]:
        page = cli.read("todos", **filters, limit=1000, cursor=answer["next"])
        answer = {**page, "items": answer["items"] + page["items"]}
    cli.finish(
        answer,
        lambda: _todo_table(answer) if answer["items"] else _no_match(cli, answer, **filters),
    )


def _no_match(cli: Cli, answer: Json, status: str | None, scope: str | None, **_: object) -> str:
    if counts := answer["elsewhere"]:
        return f"{other_matches(counts)}. `--status any` lists every match."
    if scope and not _is_a_scope(cli, scope):
        return one_line(f"There is no scope {scope}. `coop scope` lists them.")
    if status:
        return "No todo matches."
    return "No unfinished todo matches. `--status done` lists the others; `coop add` writes one."


def _is_a_scope(cli: Cli, name: str) -> bool:
    return any(fold(scope["name"]) == fold(one_line(name)) for scope in cli.read("scopes")["items"])


def _todo_table(answer: Json) -> str:
    rows = []
    for todo in answer["items"]:
        number = f"#{todo['id']}"
        rows.append((number, _standing(todo), todo["priority"], todo["scope"], todo["title"]))
        if todo["match"]:
            rows.append(("", "", "", "", f"↳ {todo['match']}"))
    more = "\nThere are more. --all lists them." if answer["more"] else ""
    return table(("ID", "STATUS", "PRIORITY", "SCOPE", "TITLE"), rows) + more


def _standing(todo: Json) -> str:
    name, label = todo["standing"]["name"], str(todo["standing"]["label"]).lower()
    if name in ("open", "blocked"):
        first = [f"#{todo_id}" for todo_id in todo["blocked_by"][:2]]
        after = f", after {' '.join(first)}{'…' * (len(todo['blocked_by']) > 2)}" if first else ""
        return ("queued" if todo["queued"] else "open") + after
    return f"taken, {label}" if todo["status"] == "taken" else label


def show(cli: Cli) -> None:
    answer = cli.call("todos/{id}", "id")
    cli.finish(
        answer, lambda: "\n\n".join(filter(None, _sections(answer) + _evidence(cli, answer)))
    )


def _evidence(cli: Cli, answer: Json) -> list[str]:
    if not answer["session"]:
        return []
    from control.client.cli import review

    return review.sections(cli.read(f"todos/{answer['todo']['id']}/evidence"))


def _sections(answer: Json) -> list[str]:
    todo = answer["todo"]
    about = [
        answer["standing"]["label"].lower(),
        f"{todo['priority']} priority",
        todo["scope"],
        todo["project"],
    ]
    added = f"added {local_time(todo['created_at'])} by {todo['source'].get('actor', 'import')}"
    return [
        f"{styled(headline(todo), 'bold')}\n{one_line(' · '.join(filter(None, [*about, added])))}",
        printable(todo["body"]).strip("\n"),
        "\n".join(_order_lines(answer)),
        "\n".join(_worker_lines(answer)),
        *map(entry_text, answer["thread"]),
    ]


def _order_lines(answer: Json) -> list[str]:
    lines = [
        f"{side.capitalize()} {headline(other)} ({other['outcome'] or other['status']})"
        for side in ("after", "before")
        for other in answer[side]
    ]
    if entry := answer["queue_entry"]:
        lines.append(f"In the queue: {standing(entry)}")
    return lines


def _worker_lines(answer: Json) -> list[str]:
    lines = [assignment_text(assignment)] if (assignment := answer["assignment"]) else []
    if assignment and assignment["chosen_because"]:
        lines.append(one_line(f"Checkout: {assignment['folder']}. {assignment['chosen_because']}"))
    if session := answer["session"]:
        chat = f"{session['vendor']} {session['native_id']} on {session['host']}"
        lines.append(one_line(f"Chat: {chat} {session['link'] or ''}"))
        if "attach" in answer["standing"]["actions"]:
            lines.append(runtime_text(session["runtime"]))
        if answer["standing"]["name"] in ("at_prompt", "error"):
            lines.append(f"Its terminal: `coop attach {answer['todo']['id']}`")
    lines += map(one_line, filter(None, [answer["standing"]["note"], *answer["warnings"]]))
    if owed := answer["obligation"]:
        lines.append(f"A result is owed. The next look at it is at {local_time(owed['due_at'])}.")
    return lines


def assignment_text(assignment: Json) -> str:
    state = assignment["state"]
    if state == "dispatched":
        state = "accepted" if assignment["accepted_at"] else "invited, not accepted yet"
    known = ("branch", "model", "effort")
    how = "".join(f", {key} {assignment[key]}" for key in known if assignment.get(key))
    place = f"{assignment['vendor']} on {assignment['host']} in {assignment['project']}{how}"
    place += ", sandboxed" if assignment["sandboxed"] else ", not sandboxed"
    text = one_line(f"Assignment {assignment['id']}: {state.replace('_', ' ')} ({place})")
    if assignment["reason"]:
        text += f"\n{indented(assignment['reason'])}"
    if "brief" in assignment and state in ("prepared", "awaiting_session"):
        text += f"\nThe brief to paste:\n{printable(assignment['brief'])}"
    return text


def runtime_text(runtime: Json) -> str:
    activity = runtime["activity"].replace("_", " ")
    text = f"Activity: {activity} since {local_time(runtime['since'], '%H:%M')}"
    if runtime["waiting_on"]:
        text = f"{styled(text, 'yellow')}\n{indented(runtime['waiting_on'])}"
    if runtime["answer_at"] and runtime["activity"] in ("needs_input", "error"):
        text += f"\nAnswer it: {one_line(runtime['answer_at'])}"
    return text


def entry_text(entry: Json) -> str:
    heading = f"{entry['type']} from {entry['author']}, {local_time(entry['created_at'])}"
    if entry["type"] == "reply":
        heading += ", delivered" if entry["delivered_at"] else ", not delivered"
    return f"{styled(one_line(heading), 'dim')}\n{indented(_with_options(entry['body'], entry))}"


def _with_options(words: str, question: Json) -> str:
    return "\n".join([words, *(f"- {option}" for option in question.get("options", ()))])


def inbox(cli: Cli) -> None:
    action = cli.action(
        list="See what needs you now", seen="Put a todo's results and failures away, or all"
    )
    if action == "seen":
        _mark_seen(cli)
        return
    answer = cli.call("inbox")
    cli.finish(answer, lambda: _inbox_text(answer["items"]))


def _mark_seen(cli: Cli) -> None:
    given = cli.request("inbox.seen", "todo", without=["ids"])
    if bool(given["all"]) == (given["todo"] is not None):
        cli.refuse("give a todo's number, or --all")
    answer = cli.command("inbox.seen", **given)
    cli.finish(answer, lambda: f"Marked {answer['seen']} as seen.")


def _inbox_text(items: list[Json]) -> str:
    if not items:
        return "Nothing needs you."
    hints = [hint for types, hint in INBOX_HINTS if any(item["type"] in types for item in items)]
    return "\n\n".join([*map(_inbox_item, items), "\n".join(hints)]).rstrip()


def _inbox_item(item: Json) -> str:
    heading = one_line(item["title"])
    todo = styled(heading if item["about"] == "queue" else f"#{item['todo_id']} {heading}", "bold")
    about = one_line(f"({item['type']}, {item['host']}, {local_time(item['since'])})")
    words = _with_options(item["text"], item)
    words += f"\n{item['holds_up']['text']}" if item["holds_up"] else ""
    return f"{todo} {styled(about, 'dim')}\n{indented(words)}"
